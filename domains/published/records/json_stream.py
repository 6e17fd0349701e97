"""Stream the objects of a JSON array, or of JSON Lines, and carry on after a malformed one.

Streaming parsers stop at the first fault and reject the NaN that Python writes, so each object
goes through the standard decoder on its own. After a fault, reading goes on where a record of the
benchmark seems to begin. The compiler's question files have no such mark, so it reads them by line.
"""

import io
import json
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

from vakra_common.files import encoding_of, report_encoding

_CHUNK = 1 << 20
_LONGEST_TOKEN = 256  # a fault this near the end of the buffer may be a token cut in two
_BETWEEN_RECORDS = re.compile(r"(?:[\s,\ufeff\x1a\0]+|(?://|#)[^\n]*\n|```\w*)*")
_FIRST_KEY = re.compile(r'\{\s*"(\w{1,64})"')
_DECODER = json.JSONDecoder(
    parse_constant=lambda word: None if word == "NaN" else word, strict=False
)


class Parsed(NamedTuple):
    line: int
    value: Any = None
    fault: str | None = None


def read_values(file: IO[bytes], path: Path) -> Iterator[Parsed]:
    # Plain ASCII is the same in most encodings, so it is no sample of this one.
    start = file.read(_CHUNK)
    chunks = chain([start], iter(lambda: file.read(_CHUNK), b""))
    encoding = encoding_of(next((chunk for chunk in chunks if not chunk.isascii()), start))
    report_encoding(path, encoding)
    file.seek(0)
    with io.TextIOWrapper(file, encoding) as text:
        yield from _Scanner(text).values()


class _Scanner:
    def __init__(self, file: IO[str]) -> None:
        self._file = file
        self._text = ""
        self._at = 0
        self._line = 1
        self._first_key = "uuid"

    def values(self) -> Iterator[Parsed]:
        in_array = False
        if not self._next_character():
            yield Parsed(1, fault="the file is empty")
        while character := self._next_character():
            if character == ("]" if in_array else "["):
                in_array = not in_array
                self._move_to(self._at + 1)
                continue
            line = self._line
            try:
                yield Parsed(line, self._decode())
            except (ValueError, RecursionError) as error:
                yield Parsed(line, fault=f"it is not valid JSON ({self._describe(error)})")
                if not self._skip_record():
                    return
        if in_array:
            yield Parsed(self._line, fault="the file is cut short: its array is never closed")

    def _next_character(self) -> str:
        while True:
            if gap := _BETWEEN_RECORDS.match(self._text, self._at):
                self._move_to(gap.end())
            if len(self._text) - self._at > _LONGEST_TOKEN or not self._read_more():
                return self._text[self._at : self._at + 1]

    def _decode(self) -> Any:
        if opening := _FIRST_KEY.match(self._text, self._at):
            self._first_key = opening[1]
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                near_end = len(self._text) - error.pos < _LONGEST_TOKEN
                if not ((near_end or "Unterminated" in error.msg) and self._read_more()):
                    raise
            else:
                self._move_to(end)
                return value

    def _describe(self, error: Exception) -> str:
        if not isinstance(error, json.JSONDecodeError):
            return "it is too deep or holds too long a number"
        line = self._line + self._text.count("\n", self._at, error.pos)
        return f"{error.msg.removesuffix(' at')} on line {line}"

    def _skip_record(self) -> bool:
        """Brackets and quotes cannot be trusted here, so look for how records begin."""
        opening = re.compile(rf'\{{\s*"(?:uuid|{self._first_key})"\s*:')
        self._move_to(self._at + 1)
        while not (found := opening.search(self._text, self._at)):
            self._move_to(max(self._at, len(self._text) - _LONGEST_TOKEN))
            if not self._read_more():
                return False
        self._move_to(found.start())
        return True

    def _read_more(self) -> bool:
        """Doubling keeps the retries on a long record linear."""
        more = self._file.read(max(_CHUNK, len(self._text) - self._at))
        if more:
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)

    def _move_to(self, position: int) -> None:
        self._line += self._text.count("\n", self._at, position)
        self._at = position
