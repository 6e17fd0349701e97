"""What a database's tables and columns are, and what people call them."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, Literal

from domains.compiler.words import singular, spaced
from domains.errors import ToolError
from domains.sources.snapshot import WAS_A_VIEW
from domains.sqlite.database import Database, quote
from vakra_common.errors import InputError, did_you_mean
from vakra_common.files import read_text

Affinity = Literal["integer", "real", "text", "other"]
Content = Literal["nothing", "numbers", "dates", "numbers as text", "amounts as text", "text"]

FEW_VALUES = 8
AMOUNT_MARKS = "$€£¥,"  # SQLite stops reading a number at any of these
_NUMBER = re.compile(r" *-?([$€£¥] ?)?(\d+|\d{1,3}(,\d{3})+)(\.\d+)?( ?[$€£¥])? *")
_GIVE_DATA = (
    "Give --db a SQLite or DuckDB file, a folder of CSV or Parquet files, or an address such as "
    "postgresql://USER@HOST/DATABASE. Save a workbook's sheets as CSV, and load a dump first."
)
_SAMPLED_ROWS = 2_000
_LONGEST_EXAMPLE = 60
_LONGEST_NOTE = 160


@dataclass(frozen=True)
class SchemaColumn:
    table: str
    name: str
    affinity: Affinity
    is_key: bool  # it identifies its table's rows
    label: str
    meaning: str = ""
    values_note: str = ""
    is_withheld: bool = False  # no tool may show it


@dataclass(frozen=True)
class SchemaTable:
    name: str
    columns: dict[str, SchemaColumn]  # by lower-case name
    key: tuple[SchemaColumn, ...] = ()  # the columns that together identify a row

    @cached_property
    def noun(self) -> str:
        return singular(re.sub(r"^(tbl|dim|fact|vw|v|t) ", "", spaced(self.name)))

    @property
    def withheld(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns.values() if column.is_withheld)

    @cached_property
    def is_link(self) -> bool:
        """Whether it only pairs the rows of other tables."""
        return all(column.label.split()[-1] == "id" for column in self.columns.values())


class Schema:
    def __init__(self, path: Path, withheld: Sequence[str] = ()) -> None:
        if not path.is_file():
            raise InputError(f"There is no database at {path}. {_GIVE_DATA}")
        self.database = Database(path)
        self._tables: dict[str, SchemaTable] = {}
        self._samples: dict[SchemaColumn, list[Any]] = {}
        self._contents: dict[SchemaColumn, Content] = {}
        self._has_null: dict[SchemaColumn, bool] = {}
        try:
            sql = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')"
            self._names = {name.lower(): name for (name,) in self.database.rows(sql)}
        except ToolError as error:
            raise InputError(f"Cannot read {path} ({error}). {_GIVE_DATA}") from error
        if not self._names:
            raise InputError(f"{path} has no tables. Check that --db names your data.")
        notes = path.parent.glob("database_description/*.csv")
        self._note_files = {file.stem.lower(): file for file in notes}
        self._withheld = {name.lower() for name in withheld}
        self._hidden = [self._require_column(name) for name in withheld]

    @property
    def table_names(self) -> list[str]:
        return list(self._names.values())

    @cached_property
    def views(self) -> set[str]:
        """Also those of a source, which its snapshot holds as tables."""
        sql = "SELECT name FROM sqlite_master WHERE type = 'view' OR instr(sql, ?)"
        return {name for (name,) in self.database.rows(sql, [WAS_A_VIEW])}

    @property
    def own_tables(self) -> list[str]:
        """The ordinary tables: no views, and none that SQLite keeps for itself."""
        sql = "SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT LIKE 'sqlite_%'"
        return sorted({name for (name,) in self.database.rows(sql)} - self.views)

    def leaks(self, view: str) -> Iterator[tuple[SchemaColumn, SchemaColumn]]:
        """Each column of a view that shows a withheld one, going by its values, and that one."""
        hidden = [column for column in self._hidden if column.table != view]
        table = self.table(view) if view in self.views else None
        for shown, column in product(table.columns.values() if table else (), hidden):
            # Numbers, and the values of a short list, also match by chance.
            is_telling = shown.name.lower() == column.name.lower() or (
                self.holds(shown) not in ("numbers", "nothing") and not self.has_few_values(shown)
            )
            if is_telling and not shown.is_withheld and self.holds(shown) != "nothing":
                theirs = f"SELECT {quote(column.name)} FROM {quote(column.table)}"
                name = quote(shown.name)
                own = f"SELECT {name} FROM {quote(view)} WHERE {name} != ''"
                if not self.database.rows(f"{own} EXCEPT {theirs} LIMIT 1"):
                    yield shown, column

    def table(self, name: str) -> SchemaTable | None:
        key = name.lower()
        if key in self._names and key not in self._tables:
            self._tables[key] = self._read_table(self._names[key])
        return self._tables.get(key)

    def samples(self, column: SchemaColumn) -> list[Any]:
        """Some of a column's values that are fit to show, the commonest first."""
        if column not in self._samples:
            self._samples[column] = self.sample(quote(column.name), column.table)
        return self._samples[column]

    def has_few_values(self, column: SchemaColumn) -> bool:
        return len(self.samples(column)) <= FEW_VALUES

    def holds(self, column: SchemaColumn) -> Content:
        """What a column's first values are, whatever its declared type."""
        if column not in self._contents:
            self._contents[column] = _content(self._values(column, "{} != ''", _SAMPLED_ROWS))
        return self._contents[column]

    def has_null(self, column: SchemaColumn) -> bool:
        if column not in self._has_null:
            self._has_null[column] = bool(self._values(column, "{} IS NULL", 1))
        return self._has_null[column]

    def stores(self, name: str) -> bool:
        """Whether it is a value of some column, in the rows that are sampled."""
        return name.lower() in self._texts

    @cached_property
    def _texts(self) -> set[str]:
        texts: set[str] = set()
        for name in self.table_names:
            with suppress(ToolError):  # a view of a table that is gone
                sql = f"SELECT * FROM {quote(name)} LIMIT {_SAMPLED_ROWS}"
                with self.database.cursor(sql) as cursor:
                    cells = (cell for row in cursor for cell in row if isinstance(cell, str))
                    texts.update(cell.lower() for cell in cells if len(cell) <= _LONGEST_EXAMPLE)
        return texts

    def _require_column(self, full_name: str) -> SchemaColumn:
        names = (name for name in self.table_names if full_name.lower().startswith(name.lower()))
        tables = filter(None, map(self.table, names))
        known = {f"{table.name}.{c.name}": c for table in tables for c in table.columns.values()}
        for name, column in known.items():
            if name.lower() == full_name.lower():
                return column
        raise InputError(
            f"'withheld' names {full_name!r}, which the database lacks. Write it as "
            f"table.column. {did_you_mean(full_name, known or self.table_names)}"
        )

    def _values(self, column: SchemaColumn, test: str, most: int) -> list[Any]:
        name = quote(column.name)
        sql = f"SELECT {name} FROM {quote(column.table)} WHERE {test.format(name)} LIMIT {most}"
        return [value for (value,) in self.database.rows(sql)]

    def sample(self, expression: str, table: str) -> list[Any]:
        sql = (
            f"SELECT v FROM (SELECT {expression} AS v FROM {quote(table)} LIMIT {_SAMPLED_ROWS})"
            f" WHERE typeof(v) != 'blob' AND length(trim(v)) BETWEEN 1 AND {_LONGEST_EXAMPLE}"
            " GROUP BY v ORDER BY count(*) DESC, length(v) < 4, v LIMIT 40"
        )
        try:
            return [value for (value,) in self.database.rows(sql) if str(value).isprintable()]
        except ToolError:
            return []  # a view too slow to sample: the description shows a format instead

    def _read_table(self, name: str) -> SchemaTable:
        sql = "SELECT name, type, pk FROM pragma_table_xinfo(?) WHERE hidden != 1"
        declared = self.database.rows(sql, [name])
        keys = [column for column, _, position in declared if position]
        file = self._note_files.get(name.lower())
        notes = _read_notes(file) if file else {}
        prefix = _shared_prefix([column for column, _, _ in declared])
        columns = {}
        for column, declared_type, _ in declared:
            note = notes.get(column.strip().lower(), {})
            meaning = _tidy(note.get("column_description"))
            columns[column.lower()] = SchemaColumn(
                name,
                column,
                _affinity(declared_type),
                is_key=keys == [column] or column.lower() == "id",
                label=_label(column.removeprefix(prefix), _tidy(note.get("column_name")), meaning),
                meaning=meaning,
                values_note=_tidy(note.get("value_description")),
                is_withheld=f"{name}.{column}".lower() in self._withheld,
            )
        key = [columns[column.lower()] for column in keys]
        return SchemaTable(name, columns, tuple(key or (c for c in columns.values() if c.is_key)))


def as_number(value: Any) -> Any:
    """The number in text such as "$1,200", and any other value as it is."""
    is_number = isinstance(value, str) and _NUMBER.fullmatch(value)
    return float(re.sub(f"[{AMOUNT_MARKS} ]", "", value)) if is_number else value


def _content(values: list[Any]) -> Content:
    texts = [value for value in values if isinstance(value, str)]
    if 2 * len(texts) <= len(values):
        return "numbers" if values else "nothing"
    if all(re.match(r"\d{4}-\d\d-\d\d", text) for text in texts):
        return "dates"
    numbers = [text for text in texts if _NUMBER.fullmatch(text)]
    if len(set(texts) - set(numbers)) > 1 or not numbers:  # one other value may be a "n/a"
        return "text"
    return "amounts as text" if set(AMOUNT_MARKS) & set("".join(numbers)) else "numbers as text"


def _read_notes(file: Path) -> dict[str, dict[str, str]]:
    """One of BIRD's `database_description` files, by column."""
    try:
        rows = list(csv.DictReader(io.StringIO(read_text(file))))
    except csv.Error as error:
        raise InputError(f"{file} is not valid CSV ({error}). Mend it or remove it.") from error
    return {(row.get("original_column_name") or "").strip().lower(): row for row in rows}


def _tidy(note: str | None) -> str:
    # What BIRD puts under this heading is advice about its own questions.
    text = " ".join(re.split(r"(?i)common\s*sense", note or "")[0].split())
    if len(text) > _LONGEST_NOTE:
        sentence, stop, _ = text[:_LONGEST_NOTE].rpartition(". ")
        text = sentence if stop else text[:_LONGEST_NOTE].rpartition(" ")[0]
    return text.strip(" .;:,")


def _shared_prefix(columns: list[str]) -> str:
    """The "o_" of o_clerk and o_date, which only repeats the table."""
    prefix = re.match(r"[^_]{1,3}_(?=.)", columns[0]) if len(columns) > 1 else None
    return prefix[0] if prefix and all(c.startswith(prefix[0]) for c in columns) else ""


def _label(name: str, full_name: str, meaning: str) -> str:
    """The column's name in words, spelled out if it is short for what its description says."""
    label = spaced(name)
    if full_name and len(full_name.split()) <= 5:
        return spaced(full_name)
    words = spaced(re.sub(r"(?i)^(the|a|an) |\(.*", "", meaning).lower()).split()
    if not meaning or label == "id" or len(words) > 5 or set(label.split()) <= set(words):
        return label
    words = [word for word in words if word not in ("the", "abbreviated")] or words
    if words[:2] == ["number", "of"] and words[2:] and label[0] != "n":
        words = words[2:]  # "W" is short for "[number of] wins"
    if re.fullmatch(r"[a-z]\d+", label):
        return " ".join(words)
    for end in range(1, len(words) + 1):  # "fname" is short for "first name [of employees]"
        letters = iter("".join(words[:end]))
        if label[0] == words[0][0] and all(c in letters for c in label.replace(" ", "")):
            is_whole_phrase = end == len(words) or words[end] in (
                "of",
                "in",
                "for",
                "that",
                "which",
            )
            return " ".join(words[:end] if is_whole_phrase else words)
    return label


def _affinity(declared_type: str) -> Affinity:
    declared = declared_type.upper()
    if "INT" in declared:
        return "integer"
    if re.search("CHAR|CLOB|TEXT", declared):
        return "text"
    return "real" if re.search("REAL|FLOA|DOUB|DEC|NUM", declared) else "other"
