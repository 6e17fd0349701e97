"""Read a CSV file as people save it. It is read twice, as every row has a say in the types."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median_high
from typing import Any

from domains.sources.keys import words
from domains.sources.readings import BLANKS, COMMA, ID_FROM_A_DATA_FRAME, POINT, READINGS, Reading
from domains.sources.tables import BATCH_ROWS, Batches, Progress, Table, Type, unused
from vakra_common.errors import InputError, counted, shorten, warn
from vakra_common.files import encoding_of, report_encoding
from vakra_common.record_files import DELIMITERS

_SAMPLED_ROWS = 200
_LONGEST_CELL = 64 << 20
_TOTALS = ("total", "total:", "totals", "subtotal", "grand total")
_CODES = re.compile(r"(.* )?(zip|post(al)?|(tele)?phone|fax|isbn|ean|upc|ssn) ?(code|number|no)?")


@dataclass
class _Column:
    name: str
    readings: list[Reading]  # those that fit every value so far
    example: str = ""  # a value that they read differently
    has_values: bool = False
    misfit: str = ""  # the value that ruled out the last reading, if many had fitted
    fitted: int = 0

    def see(self, cells: tuple[str, ...]) -> None:
        if not self.readings:
            return
        values = [v for v in dict.fromkeys(map(str.strip, cells)) if v not in BLANKS]
        self.has_values |= bool(values)
        fitting = [reading for reading in self.readings if all(map(reading.fits, values))]
        if not fitting:
            best = max(self.readings, key=lambda r: sum(bool(r.fits(v)) for v in values))
            misfits = [value for value in values if not best.fits(value)]
            if 4 * len(misfits) <= self.fitted + len(values) and not misfits[0].isdigit():
                self.misfit = misfits[0]
        self.readings, self.fitted = fitting, self.fitted + len(values)
        if len(choices := self.choices) > 1 and not self.example:
            first, second = (reading.convert for reading in choices[:2])
            self.example = next(
                (v for v in values if not v.isdigit() and first(v) != second(v)), ""
            )

    @property
    def choices(self) -> list[Reading]:
        """The narrowest reading of each habit."""
        return list({reading.habit: reading for reading in self.readings[::-1]}.values())[::-1]


@dataclass
class _File:
    path: Path
    encoding: str
    delimiter: str = ","
    is_spaced: bool = False  # a space follows each delimiter
    header_row: int = 0
    header: list[str] = field(default_factory=list)
    totals: set[int] = field(default_factory=set)  # the rows that were left out as such

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Those with anything in them, numbered as a spreadsheet shows them."""
        number = 0
        try:
            with self.path.open(encoding=self.encoding, newline="") as file:
                reader = csv.reader(
                    file,
                    delimiter=self.delimiter,
                    skipinitialspace=self.is_spaced,
                    strict=bool(self.header),
                )
                for number, row in enumerate(reader, 1):
                    if "".join(row).strip(" \t\xa0\x1a"):
                        yield number, row
        except UnicodeError as error:
            message = f"{self.path} is not text that can be read. Save it as CSV in UTF-8."
            raise InputError(message) from error
        except csv.Error as error:
            raise InputError(
                f"{self.path}, row {number + 1}: {error}. Close each cell that opens with a "
                "double quote, and write a double quote inside it twice."
            ) from error

    def batches(self) -> Iterator[list[tuple[str, ...]]]:
        """The cells under the header, column by column."""
        width = len(self.header)
        rows = (
            row if len(row) == width else self._fitted(number, row)
            for number, row in self.rows()
            if number > self.header_row and row != self.header and not self._is_total(number, row)
        )
        while batch := list(islice(rows, BATCH_ROWS)):
            yield list(zip(*batch, strict=True))

    def _is_total(self, number: int, row: list[str]) -> bool:
        """Sums and empty cells, and nothing else, tell it from a firm called Total."""
        if row[0].lower() not in _TOTALS or _filled(row) == len(self.header):
            return False
        if any(map(str.isalpha, "".join(row[1:]))):
            return False
        self.totals.add(number)
        return True

    def _fitted(self, number: int, row: list[str]) -> list[str]:
        width = len(self.header)
        if "".join(row[width:]).strip():
            raise InputError(
                f"{self.path}, row {number} has {len(row)} cells under {width} headings. "
                f"Put double quotes around a cell that holds {self.delimiter!r}."
            )
        return (row + [""] * width)[:width]


def csv_table(path: Path, progress: Progress) -> Table:
    file, lines = _open(path)
    columns: list[_Column] = []
    for number, heading in enumerate(file.header, 1):
        name = unused(" ".join(heading.split()) or f"column_{number}", [c.name for c in columns])
        columns.append(_Column(name, _readings(name)))
    size = 0
    with progress(f"Reading {path.name}", lines) as show:
        for batch in file.batches():
            for column, cells in zip(columns, batch, strict=True):
                column.see(cells)
            size += len(batch[0])
            show(size / lines)
    if file.totals:
        rows = shorten(", ".join(map(str, sorted(file.totals))))
        warn(f"{path}: row {rows} is left out as a total. If it is data, fill its empty cells.")
    habits = {c.choices[0].habit for c in columns if c.has_values and len(c.choices) == 1}
    if file.delimiter != ";" and COMMA not in habits:
        habits.add(POINT)  # where the comma is decimal, spreadsheets part cells with ";"
    chosen = {
        index: _choose(column, habits, path)
        for index, column in enumerate(columns)
        if file.header[index].strip() or column.has_values
    }
    types: dict[str, Type] = {columns[i].name: r.type if r else "TEXT" for i, r in chosen.items()}
    return Table(path.stem, types, size, partial(_read, file, chosen))


def _readings(name: str) -> list[Reading]:
    parts = words(name)
    if _CODES.fullmatch(" ".join(parts)):
        return []
    return [ID_FROM_A_DATA_FRAME, *READINGS] if parts[-1:] == ["id"] else [*READINGS]


def _open(path: Path) -> tuple[_File, int]:
    """The file's form, and its number of lines."""
    csv.field_size_limit(max(_LONGEST_CELL, csv.field_size_limit()))
    with path.open("rb") as raw:
        lines = 1 + sum(block.count(b"\n") for block in iter(partial(raw.read, 1 << 20), b""))
        raw.seek(0)
        telling = (line for line in raw if not line.isascii() or b"\0" in line)
        file = _File(path, encoding_of(b"".join(islice(telling, 10 * _SAMPLED_ROWS))))
    report_encoding(path, file.encoding)
    file.delimiter = max(DELIMITERS, key=lambda each: _regularity(_File(path, file.encoding, each)))
    sample = _sample(file)
    if not sample or "\0" in "".join(sample[0][1]):
        raise InputError(f"{path} holds no table. Save it as CSV with a header row, or move it.")
    # A title or a note has fewer cells than the table under it.
    width = median_high(_extent(row) for _, row in sample)
    file.header_row, header = next(
        ((n, row) for n, row in sample if _extent(row) >= width and 2 * _filled(row) >= width),
        sample[0],
    )
    if above := sum(number < file.header_row for number, _ in sample):
        warn(f"{path}: row {file.header_row} is the header. Skipped {counted(above, 'row')} above.")
    if any(r.fits(header[0].strip()) for r in READINGS):
        raise InputError(
            f"{path}, row {file.header_row} starts with the value {shorten(header[0])!r}. "
            "Put a row of column names above it."
        )
    file.is_spaced = all(cell.startswith(" ") for cell in header[1:] if cell) and width > 1
    file.header = dict(_sample(file))[file.header_row]
    return file, lines


def _sample(file: _File) -> list[tuple[int, list[str]]]:
    return list(islice(file.rows(), _SAMPLED_ROWS))


def _regularity(file: _File) -> tuple[int, int]:
    """The right delimiter cuts most rows into the same number of cells."""
    widths = Counter(len(row) for _, row in _sample(file))
    return max(
        ((n, width) for width, n in widths.items() if width > 1 and n >= widths[1] / 2),
        default=(0, 0),
    )


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _extent(row: list[str]) -> int:
    return max((number for number, cell in enumerate(row, 1) if cell.strip()), default=0)


def _choose(column: _Column, habits: set[str], path: Path) -> Reading | None:
    """Where a column can be read in two ways, the file's other columns decide."""
    choices = column.choices if column.has_values else []
    if column.misfit:
        warn(
            f"{path}: {column.name} is kept as text because of {shorten(column.misfit, 40)!r}. "
            "If it should hold numbers or dates, mend or empty such cells."
        )
    if len(choices) > 1 and column.example:
        usual = [reading for reading in choices if reading.habit in habits]
        if len(usual) != 1:
            warn(
                f"{path}: {column.name} is kept as text, since {column.example!r} may have "
                f"{' or '.join(reading.habit for reading in choices)}. "
                "Write dates as 2024-12-31, and numbers as 1234.5."
            )
        choices = usual if len(usual) == 1 else []
    return choices[0] if choices else None


def _read(file: _File, chosen: dict[int, Reading | None]) -> Batches:
    for batch in file.batches():
        columns = (_converted(batch[index], reading) for index, reading in chosen.items())
        yield list(zip(*columns, strict=True))


def _converted(cells: tuple[str, ...], reading: Reading | None) -> list[Any]:
    if not reading:
        return [cell or None for cell in cells]
    values = {c: reading.convert(text) for c in set(cells) if (text := c.strip()) not in BLANKS}
    return list(map(values.get, cells))
