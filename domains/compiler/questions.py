"""The entries of a questions file, checked one by one so that a bad one costs only itself."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)

from domains.compiler.report import Problem
from domains.model import Turn, Vocabulary
from vakra_common.errors import InputError, did_you_mean, warn
from vakra_common.record_files import read_records

_OTHER_NAMES = {
    "query": "sql",
    "sql_query": "sql",
    "evidence": "hint",
    "question_id": "id",
    "capability": "capabilities",
    "tag": "tags",
}


def _as_list(value: Any) -> Any:
    """A spreadsheet cell holds "1, 2" where YAML holds a list."""
    items = value if isinstance(value, list) else re.findall(r"[^\s,;\[\]]+", str(value))
    return [int(item[0]) if re.fullmatch(r"\d(\.0+)?", item) else item for item in map(str, items)]


def _as_words(value: Any) -> Any:
    """A spreadsheet cell holds "units, id_only" where YAML holds a list."""
    items = value if isinstance(value, list) else re.split(r"[,;]", str(value).strip("[]"))
    words = (item.strip(" '\"") if isinstance(item, str) else item for item in items)
    return [word for word in words if word != ""]


def _as_policy(value: Any) -> Any:
    """Rules are kept as text, like any other policy."""
    value = {"rules": value} if isinstance(value, list) else value
    return json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, dict) else value


def _selectable(split: str | None) -> str | None:
    if split and not re.fullmatch(r"[\w.-]+", split):  # --tasks cuts its list at other characters
        raise ValueError(f"write it as one word, such as train or held_out, not {split!r}")
    return split or None


class _Model(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True
    )


class ToolText(_Model):
    name: str | None = None
    description: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _text_is_a_name(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value


class Step(_Model):
    sql: str | None = None
    tool: ToolText = ToolText()
    document: str | None = None
    search: str | None = None
    supplies: str | int | float | None = None

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if bool(self.sql) == bool(self.document) or (self.document and not self.search):
            raise ValueError("a step has either 'sql', or 'document' and 'search'")
        return self


class Entry(_Model):
    model_config = ConfigDict(extra="ignore")  # data sets carry fields of their own

    where: str
    question: str
    sql: str | None = None
    id: str | None = None
    db_id: str | None = None
    dialect: str | None = None
    split: Annotated[str | None, AfterValidator(_selectable)] = None
    tags: Annotated[tuple[str, ...], BeforeValidator(_as_words)] = ()
    hint: str | None = None
    capabilities: Annotated[tuple[Literal[1, 2, 3, 4], ...] | None, BeforeValidator(_as_list)] = (
        None
    )
    vocabulary: Vocabulary | None = None
    tool: ToolText = ToolText()
    history: tuple[Turn, ...] = ()
    policy: Annotated[str | None, BeforeValidator(_as_policy)] = None
    steps: tuple[Step, ...] = ()
    answer: Any = None
    scale: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    refusal: bool = False
    policy_effect: Literal["none", "updates_answer", "unanswerable"] | None = None

    @model_validator(mode="after")
    def _says_how_to_answer(self) -> Self:
        if self.sql and self.steps:
            raise ValueError("give 'sql' or 'steps', not both")
        if not (self.sql or self.steps or self.refusal):
            raise ValueError("it has no 'sql'")
        if self.scale and (self.answer is not None or not (self.steps and self.steps[-1].sql)):
            raise ValueError("'scale' needs 'steps' that end with 'sql', and no 'answer'")
        return self

    @property
    def is_plain(self) -> bool:
        """One query and nothing more, which makes capability 1 and 2 tasks."""
        return not (self.steps or self.history or self.policy or self.refusal)

    @property
    def is_question(self) -> bool:
        """Otherwise it is one of the file's `tools`."""
        return not self.where.startswith("tool ")

    @property
    def all_steps(self) -> tuple[Step, ...]:
        return (Step(sql=self.sql, tool=self.tool),) if self.sql else self.steps


class _Settings(_Model):
    """What stands beside `questions`, and holds for the whole domain."""

    model_config = ConfigDict(extra="ignore")

    generate: bool = True
    withheld: Annotated[tuple[str, ...], BeforeValidator(_as_words)] = ()
    tools: tuple[dict[str, Any], ...] = ()
    drafted_from: dict[Annotated[str, StringConstraints(strip_whitespace=False)], str] = {}


_ENTRY_FIELDS = {*Entry.model_fields, *_OTHER_NAMES, "tool_name", "tool_description"} - {"where"}
_FILE_FIELDS = {*_Settings.model_fields, "questions", "topic", "description", "split", "dialect"}


@dataclass(frozen=True)
class Questions:
    path: Path
    topic: str | None = None
    description: str = ""
    entries: list[Entry] = field(default_factory=list)
    unreadable: list[tuple[str | None, Problem]] = field(default_factory=list)  # with its db_id
    misspelt: dict[str, str] = field(default_factory=dict)  # ignored fields, and the likely one
    generate: bool = True
    withheld: tuple[str, ...] = ()  # as table.column
    drafted_from: dict[str, str] = field(default_factory=dict)  # a digest of each table

    @property
    def database_ids(self) -> list[str]:
        return sorted({entry.db_id for entry in self.entries if entry.db_id})

    def warn_of_misspelt(self) -> None:
        for key, likely in self.misspelt.items():
            warn(f"The field {key!r} in {self.path} is ignored. Did you mean {likely!r}?")

    def about(self, *names: str) -> Self:
        """The questions of the first of these databases that the file names."""
        ids = self.database_ids
        chosen = next((i for name in names for i in ids if i.lower() == name.lower()), None)
        if not chosen and all(entry.db_id for entry in self.entries):
            raise InputError(
                f"No question in {self.path} has the db_id {names[0]!r}. "
                f"{did_you_mean(names[0], ids)} Name the domain or the database file after it."
            )
        return replace(
            self,
            entries=[entry for entry in self.entries if entry.db_id in (None, chosen)],
            unreadable=[pair for pair in self.unreadable if pair[0] in (None, chosen)],
        )


def read_questions(path: Path, kind: type[Entry] = Entry) -> Questions:
    header, records = read_records(path, ("question",), "questions")
    topic, description = (str(header.get(key) or "") for key in ("topic", "description"))
    try:
        settings = _Settings.model_validate({k: v for k, v in header.items() if v is not None})
    except ValidationError as error:
        raise InputError(f"{path}: {_explain(error)}") from error
    questions = Questions(
        path, topic or None, description, **settings.model_dump(exclude={"tools"})
    )
    tools = [(f"tool {n}", _as_entry(tool)) for n, tool in enumerate(settings.tools, 1)]
    for where, record in (*tools, *records):
        fields = _standard_fields(record) if isinstance(record, dict) else {}
        try:
            if isinstance(record, dict):
                shared = {key: header.get(key) for key in ("split", "dialect")}
                fields = {**shared, **fields, "where": where}
                questions.entries.append(kind.model_validate(fields))
                continue
            reason = str(record) if isinstance(record, Exception) else "It is not a set of fields."
        except ValidationError as error:
            reason = _explain(error)
        problem = Problem(where, str(fields.get("question", "")), "tool", reason)
        questions.unreadable.append((fields.get("db_id"), problem))
    questions.misspelt.update(_misspelt((record for _, record in records), _ENTRY_FIELDS, 0.85))
    if "question" not in header:  # or the file is one entry
        questions.misspelt.update(_misspelt([header], _FILE_FIELDS, 0.75))
    if not questions.entries:
        first = questions.unreadable[0][1] if questions.unreadable else None
        cause = f" ({first.where}: {first.reason})" if first else ""
        needs = "'question' and 'sql'" if kind is Entry else "'question'"
        raise InputError(f"{path} has no usable question{cause}. Each needs {needs}.")
    return questions


def _as_entry(tool: dict[str, Any]) -> dict[str, Any]:
    text = {key: value for key, value in tool.items() if key != "sql"}
    name = tool.get("name") or "unnamed"
    return {"question": name, "sql": tool.get("sql"), "tool": text, "capabilities": []}


def _standard_fields(record: dict[str, Any]) -> dict[str, Any]:
    fields = {key: value for key, value in record.items() if value is not None and value != ""}
    if isinstance(fields.get("sql"), dict):
        del fields["sql"]  # Spider's parse of its `query`
    for other, name in _OTHER_NAMES.items():
        if other in fields:
            fields.setdefault(name, fields[other])
    for name in ("id", "split"):
        if isinstance(fields.get(name), float):  # as a data frame exports whole numbers
            fields[name] = str(fields[name]).removesuffix(".0")
    flat = {key: fields[f"tool_{key}"] for key in ToolText.model_fields if f"tool_{key}" in fields}
    return {"tool": flat, **fields}


def _misspelt(
    records: Iterable[Any], known: set[str], likeness: float
) -> Iterator[tuple[str, str]]:
    used = {key for record in records if isinstance(record, dict) for key in record}
    for key in sorted(used - known):
        for match in get_close_matches(key, known, n=1, cutoff=likeness):
            yield key, match


def _explain(error: ValidationError) -> str:
    first = error.errors()[0]
    place = " ".join(str(part + 1 if isinstance(part, int) else part) for part in first["loc"])
    if lack := {"missing": "no", "extra_forbidden": "the unknown field"}.get(first["type"]):
        name = str(first["loc"][-1])
        within = place.removesuffix(name).strip().replace("steps", "step")
        return f"{f'Its {within}' if within else 'It'} has {lack} {name!r}."
    message = first["msg"].removeprefix("Value error, ")
    message = {"model_type": "Input should be a set of fields"}.get(first["type"], message)
    return f"In {place!r}: {message}." if place else f"{message[0].upper()}{message[1:]}."
