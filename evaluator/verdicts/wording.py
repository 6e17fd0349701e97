"""Calls and values as they are quoted in a one-line reason."""

import json
from collections.abc import Sequence
from typing import Any

from evaluator.verdicts.moves import HANDLE_ARGUMENTS, Move
from vakra_common.errors import shorten


def quote(value: Any, length: int = 60) -> str:
    return shorten(json.dumps(value, ensure_ascii=False, default=str), length)


def as_text(value: Any, length: int) -> str:
    return shorten(value, length) if isinstance(value, str) else quote(value, length)


def signature(move: Move, handles: Sequence[str] = ()) -> str:
    """A call, with these for its own handles, which mean nothing outside their episode."""
    names = [name for name in HANDLE_ARGUMENTS if name in move.given]
    shown = dict(zip(names, handles, strict=False))
    shown |= {name: value for name, value in move.given.items() if name not in names}
    arguments = ", ".join(f"{name}={quote(value, 40)}" for name, value in shown.items())
    return shorten(f"{shorten(move.name, 80)}({arguments})", 160)


def named(move: Move) -> str:
    return f"call {move.number} ({shorten(move.name, 80)})"
