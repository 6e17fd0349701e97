"""Find what an answer claims that no response supports."""

import re
from collections.abc import Iterable
from typing import Any

_NUMBER = re.compile(r"\d+(?:\.\d+)?")


def unsupported_claims(answer: Any, *, question: str, responses: Iterable[Any]) -> list[str]:
    known = set(_NUMBER.findall(" ".join([question, *map(str, responses)])))
    return [number for number in _NUMBER.findall(str(answer)) if number not in known]
