"""Read a client's message in bounded memory, and rescue a call whose arguments cannot be read.

The SDK would drop such a call, or answer it with no id, and its client would wait for ever.
"""

import json
import re
from typing import Any

from pydantic_core import from_json

MAX_MESSAGE_BYTES = 4 << 20
UNREADABLE = "vakra/unreadable"  # in a rescued call's _meta: [kind of error, why, how it began]

_EDGE = 8192  # what surrounds the arguments is within this many bytes of either end


class UnreadableMessage(Exception):
    """Not even the message's id can be told."""


class IncomingMessage:
    """Takes a message piece by piece. Of one that is too long, it keeps only the two ends."""

    def __init__(self) -> None:
        self.size = 0
        self._kept = bytearray()

    def add(self, piece: bytes) -> None:
        self.size += len(piece)
        self._kept += piece
        if self.size > MAX_MESSAGE_BYTES:
            del self._kept[_EDGE:-_EDGE]

    def read(self) -> tuple[Any, bytes]:
        """The message as data and as JSON."""
        raw = bytes(self._kept)
        if self.size > MAX_MESSAGE_BYTES:
            why = (
                f"is too large: it has {self.size:,} bytes, and the limit is {MAX_MESSAGE_BYTES:,}"
            )
            return _rescue(raw, "limit", why)
        try:
            return from_json(raw), raw
        except ValueError as error:
            if "recursion limit" in str(error):
                return _rescue(raw, "limit", "is nested too deep, far past the limit on levels")
            return _rescue(raw, "argument_values", f"is not valid JSON ({error})")


def _rescue(raw: bytes, kind: str, why: str) -> tuple[Any, bytes]:
    explanation = f"The request {why}."
    for member in (b"arguments", b"params"):
        start = re.search(rb'"%b"\s*:' % member, raw[:_EDGE])
        message = start and _without_value(raw[: start.end()], raw[start.end() :][-_EDGE:])
        if start and message and isinstance(params := message.get("params"), dict):
            began = raw[start.end() :][:200].decode(errors="replace").strip()
            meta = params["_meta"] if isinstance(params.get("_meta"), dict) else {}
            params["_meta"] = {**meta, UNREADABLE: [kind, explanation, f"{began}..."]}
            return message, json.dumps(message).encode()
    raise UnreadableMessage(explanation)


def _without_value(before: bytes, rest: bytes) -> dict[str, Any] | None:
    """The value ends at the first place from which the rest closes exactly what `before` opened."""
    for end in re.finditer(rb"[,}]", rest):
        try:
            message = from_json(before + b"{}" + rest[end.start() :])
        except ValueError:
            continue
        return message if isinstance(message, dict) else None
    return None
