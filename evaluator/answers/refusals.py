"""Recognise an answer that declines to answer."""

import re
from typing import Any

_REFUSAL = re.compile(r"\b(can ?not|can't|unable to) (answer|determine|find|provide)", re.I)


def is_refusal(answer: Any) -> bool:
    return isinstance(answer, str) and bool(_REFUSAL.search(answer))
