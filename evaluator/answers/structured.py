"""Answers and gold that are JSON, or JSON inside a string."""

import ast
import json
import re
from typing import Any

_CODE_FENCE = re.compile(r"```\w*+(.*)```", re.DOTALL)
_DEEPEST = 8
_LONGEST_LITERAL = 100_000  # Python's parser takes far more memory than its input


def decode(value: Any) -> Any:
    """The list or object that a string spells in JSON or Python; any other value as it is."""
    if not isinstance(value, str):
        return value
    text = value.strip()
    if fenced := _CODE_FENCE.fullmatch(text):
        text = fenced[1].strip()
    if not (text.startswith(("[", "{")) and text.endswith(("]", "}"))):
        return value
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return _python_literal(text) or value


def as_text(value: Any) -> str:
    """Markdown for any JSON value, so that one set of rules reads every answer."""
    return value if isinstance(value, str) else "\n".join(_lines(value, 0))


def _python_literal(text: str) -> Any:
    if len(text) > _LONGEST_LITERAL or "\\" in text.replace("\\'", ""):
        return None  # an unknown escape would print a warning
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None


def _lines(value: Any, depth: int) -> list[str]:
    if isinstance(value, list | tuple | set):
        if len(value) == 1 and depth < _DEEPEST:
            return _lines(next(iter(value)), depth + 1)
        return [f"- {_inline(item, depth + 1)}" for item in value]
    if not isinstance(value, dict) or depth >= _DEEPEST:
        return [_inline(value, depth)]
    lines = []
    for key, item in value.items():
        inner = _lines(item, depth + 1)
        lines += [f"{key}: {inner[0]}"] if len(inner) == 1 else [f"{key}:", *inner]
    return lines


def _inline(value: Any, depth: int) -> str:
    if not isinstance(value, dict | list | tuple | set):
        return "null" if value is None else " ".join(str(value).split())
    if depth >= _DEEPEST:
        return "..."
    if isinstance(value, dict):
        return "; ".join(f"{key}: {_inline(item, depth + 1)}" for key, item in value.items())
    return "; ".join(_inline(item, depth + 1) for item in value)
