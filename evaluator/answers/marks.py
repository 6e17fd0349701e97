"""Find the part of a reply that is its answer, and the data that it spells, if any."""

import ast
import json
import re
from typing import Any

from vakra_common.replies import without_reasoning

_MARK = re.compile(
    r"""(?:^[\s>#*_`+-]{0,12}(?:final\ )?answer | (?<=[.!*]\ )(?-i:ANSWER))
        [*_`\ ]{0,4}[:\uff1a][*_]{0,3}
    | <answer>(?P<tagged>(?:(?!<answer>).)*?)</answer>
    | \\boxed\{(?P<boxed>(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}""",
    re.IGNORECASE | re.MULTILINE | re.DOTALL | re.VERBOSE,
)
_WRAPPING = re.compile(r"\A(?:\s|```\w*\n|[`*])+")
_BETWEEN_VALUES = re.compile(r"(?:[\s,;.*]|```\w*|`)*")
_DECODER = json.JSONDecoder(strict=False)
_DEEPEST = 12
_LONGEST_LITERAL = 100_000  # Python's parser takes far more memory than its input


class Pasted(list[Any]):
    """Several results side by side, which are not one value."""


def answer_in(reply: Any) -> tuple[Any, bool]:
    """The answer as text or as data, and whether the reply marked it."""
    if not isinstance(reply, str):
        return _bounded(reply), False
    text = without_reasoning(reply)
    marks = list(_MARK.finditer(text))
    if not marks:
        return decode(text), False
    last = marks[-1]
    if last.lastgroup:
        return decode(last[last.lastgroup].strip()), True
    rest = text[last.end() :].strip()
    data = decode(rest)
    if isinstance(data, str) and "\n\n" in rest and not rest.partition("\n\n")[0].endswith(":"):
        # A closing remark may follow, but a list may have empty lines too.
        data = decode(re.split(r"\n\s*\n(?!\s*(?:[-*+]|\d+[.)]) )", rest, maxsplit=1)[0])
    return data, True


def decode(value: Any) -> Any:
    """The lists or objects that a text spells in JSON or Python; anything else as it is."""
    text = _WRAPPING.sub("", value) if isinstance(value, str) else ""
    if not text.startswith(("[", "{")):
        return value
    found, position = [], 0
    try:
        while position < len(text):
            part, position = _DECODER.raw_decode(text, position)
            found.append(part)
            between = _BETWEEN_VALUES.match(text, position)
            position = between.end() if between else position
    except (ValueError, RecursionError):
        return _bounded(_python_literal(text.rstrip("`*. \n"))) or value
    first, *others = found
    is_listing = isinstance(first, list) and all(isinstance(part, dict) for part in first)
    if others or (is_listing and len({frozenset(part) for part in first}) > 1):
        return Pasted(_bounded(found))
    return _bounded(first)


def _python_literal(text: str) -> Any:
    if len(text) > _LONGEST_LITERAL or "\\" in text.replace("\\'", ""):
        return None  # an unknown escape would print a warning
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None


def _bounded(value: Any, depth: int = 0) -> Any:
    """Data that can be walked without running out of stack."""
    if not isinstance(value, dict | list | tuple | set):
        return value
    if depth == _DEEPEST:
        return "nested data"
    if isinstance(value, dict):
        return {str(name): _bounded(part, depth + 1) for name, part in value.items()}
    return [_bounded(part, depth + 1) for part in value]
