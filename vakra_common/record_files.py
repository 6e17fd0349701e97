"""Read a list of records from JSON, JSON Lines, CSV, Excel or YAML."""

import csv
import io
import json
import re
import warnings
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from vakra_common.errors import InputError, warn
from vakra_common.files import read_text

# Each record with its place in the file. One that cannot be read is an exception.
Records = list[tuple[str, Any]]

DELIMITERS = ",;\t|"


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """Keeps as text what YAML would turn into something else: dates, NO, 12:30, 007, 1e3."""


def _plain_scalar(loader: _Loader, node: yaml.ScalarNode) -> Any:
    text = node.value
    is_json = re.fullmatch(r"(?i)true|false|-?(0|[1-9]\d{0,17})(\.\d+)?", text)
    return json.loads(text.lower()) if is_json else text


for _tag in ("bool", "int", "float", "timestamp"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", _plain_scalar)


def read_records(
    path: Path, columns: tuple[str, ...], list_key: str
) -> tuple[dict[str, Any], Records]:
    """The file's own fields and its records, with keys in lower case.

    Any of `columns` marks a table's header row. `list_key` holds the records where the file is an
    object.
    """
    suffix = path.suffix.lower()
    if suffix in (".xlsx", ".xlsm") and zipfile.is_zipfile(path):
        return {}, _required(_workbook_records(path, columns), path, columns)
    text = read_text(path)
    if "\0" in text or text.startswith("PK\x03\x04"):
        raise InputError(f"{path} is not text. Save it as JSON, JSON Lines, CSV, YAML or .xlsx.")
    if suffix in (".yaml", ".yml"):
        document = _yaml(path, text)
    elif text.lstrip().startswith(("[", "{")) or suffix in (".json", ".jsonl", ".ndjson"):
        try:
            document = json.loads(text, strict=False)
        except (ValueError, RecursionError) as error:
            if suffix == ".json" and not re.match(r"\s*\{.*\}\s*\n\s*\{", text):
                raise InputError(f"{path} is not valid JSON: {error}. Mend it there.") from error
            return {}, _json_lines(text)
    else:
        return {}, _required(table_records(text, columns, fewest_columns=2), path, columns)
    header = _with_standard_keys(document) if isinstance(document, dict) else {}
    if header:
        lists = [value for value in header.values() if isinstance(value, list)]
        wrapped = lists[0] if len(lists) == 1 and header.keys().isdisjoint(columns) else [document]
        document = header.get(list_key, wrapped)
    if not isinstance(document, list):
        raise InputError(f"{path} holds no list of {list_key}.")
    return header, [(f"row {n}", _with_standard_keys(r)) for n, r in enumerate(document, 1)]


def _yaml(path: Path, text: str) -> Any:
    try:
        documents = [d for d in yaml.load_all(text, _Loader) if d is not None]
    except (yaml.YAMLError, RecursionError) as error:
        cause = " ".join(str(error).replace('in "<unicode string>",', "at").split())
        raise InputError(f"{path} is not valid YAML: {cause}. Mend it there.") from error
    return documents[0] if len(documents) == 1 else documents


def _json_lines(text: str) -> Records:
    records: Records = []
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                record = _with_standard_keys(json.loads(line.lstrip("\ufeff"), strict=False))
            except (ValueError, RecursionError) as error:
                record = ValueError(f"It is not valid JSON: {getattr(error, 'msg', error)}.")
            records.append((f"line {number}", record))
    return records


def _required(records: Records | None, path: Path, columns: tuple[str, ...]) -> Records:
    if records is None:
        names = " or ".join(map(repr, columns))
        raise InputError(f"{path} has no header row with a {names} column and others beside it.")
    return records


def table_records(text: str, columns: tuple[str, ...], *, fewest_columns: int) -> Records | None:
    """The rows under the header that has any of `columns`, numbered as a spreadsheet shows them."""
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    for delimiter in DELIMITERS:
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        if (records := _under_header(reader, columns, fewest_columns, delimiter)) is not None:
            return records
    return None


def _workbook_records(path: Path, columns: tuple[str, ...]) -> Records | None:
    try:
        import openpyxl
        from openpyxl.utils.escape import unescape
    except ImportError:
        message = f"Reading {path} needs an extra. In the clone, run: pip install '.[sources]'"
        raise InputError(message) from None

    def text(cell: object) -> str:
        """As it would be in the sheet saved as CSV."""
        if isinstance(cell, str):
            return unescape(cell).replace("\r\n", "\n")
        return "" if cell is None else str(cell).removesuffix(" 00:00:00")

    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and the like, which it skips
            sheets = openpyxl.load_workbook(path, data_only=True).worksheets
    except Exception as error:  # a damaged file can fail in zip, in XML or in openpyxl itself
        raise InputError(f"Cannot read {path}: {error}. Save it again, or as CSV.") from error
    found = {}
    for sheet in sheets:
        rows = ([text(cell) for cell in row] for row in sheet.values)
        records = _under_header(rows, columns, 2, None)
        if sheet.sheet_state == "visible" and records is not None:
            found[sheet.title] = records
    if len(found) > 1:
        warn(f"Of the sheets {', '.join(map(repr, found))} in {path}, only the first is read.")
    return next(iter(found.values()), None)


def _under_header(
    table: Iterable[list[str]], columns: tuple[str, ...], fewest_columns: int, delimiter: str | None
) -> Records | None:
    rows = enumerate(table, 1)
    for _, cells in rows:
        keys = [_standard_key(cell) for cell in cells]
        if any(column in keys for column in columns) and len(keys) >= fewest_columns:
            return [
                (f"row {number}", _row(keys, row, delimiter))
                for number, row in rows
                if "".join(row).strip() and list(map(_standard_key, row)) != keys
            ]
    return None


def _row(keys: list[str], cells: list[str], delimiter: str | None) -> dict[str, str] | ValueError:
    if "".join(cells[len(keys) :]).strip():
        return ValueError(
            f"It has {len(cells)} cells under {len(keys)} headings. "
            f"Put double quotes around a cell that holds {delimiter!r}."
        )
    return {key: cell.strip() for key, cell in zip(keys, cells, strict=False)}


def _with_standard_keys(record: Any) -> Any:
    if not isinstance(record, dict):
        return record
    # Only text wins a clash: Spider has a parsed `sql` where BIRD has `SQL`.
    items = sorted(record.items(), key=lambda item: isinstance(item[1], str))
    return {_standard_key(str(key)): value for key, value in items}


def _standard_key(key: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", key.lower()))
