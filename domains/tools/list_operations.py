"""The SLOT and SEL operations that take plain values instead of a handle."""

import math
import operator
from collections.abc import Callable
from typing import Any

from domains.errors import invalid_value

ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
}

Operand = float | list[float | None]


def calculate(input_1: Operand, input_2: Operand, operation: str) -> Any:
    """Lists work by position, and a single number is repeated. An undefined result is null."""
    if not isinstance(input_1, list) and not isinstance(input_2, list):
        return _apply(operation, input_1, input_2)
    left = input_1 if isinstance(input_1, list) else [input_1]
    right = input_2 if isinstance(input_2, list) else [input_2]
    if len(left) == 1:
        left = left * len(right)
    elif len(right) == 1:
        right = right * len(left)
    elif len(left) != len(right):
        raise invalid_value(
            f"the lists have {len(left)} and {len(right)} items.",
            "Give lists of one length, or a single number.",
        )
    results = [_apply(operation, a, b) for a, b in zip(left, right, strict=True)]
    if all(isinstance(result, int) for result in results):
        return results
    return [None if result is None else float(result) for result in results]


def unique_values(unique_array: list[Any]) -> list[Any]:
    if any(isinstance(item, list | dict) for item in unique_array):
        raise invalid_value("unique_array holds a list or an object.", "Give a flat list.")
    return list(dict.fromkeys(unique_array))


def truncate(truncate_array: list[Any] | dict[str, list[Any]], n: int) -> Any:
    if isinstance(truncate_array, dict):
        return {name: values[:n] for name, values in truncate_array.items()}
    return truncate_array[:n]


def _apply(operation: str, left: float | None, right: float | None) -> Any:
    if left is None or right is None:
        return None
    try:
        result = ARITHMETIC[operation](left, right)
        return result if math.isfinite(result) else None
    except (ZeroDivisionError, OverflowError):
        return None
