"""The records a pack is made of. Changing a field changes the pack format."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, SerializerFunctionWrapHandler, model_serializer

DEFAULT_EMBEDDING_MODEL = "sentence-transformers/all-MiniLM-L6-v2"

Scalar = str | int | float | None
Vocabulary = Literal["slot", "sel"]
PolicyEffect = Literal["none", "updates_answer", "unanswerable"]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Extended(Record):
    """Its `added` fields are stored only if set, so other content keeps its fingerprint."""

    added: ClassVar[tuple[str, ...]]

    @model_serializer(mode="wrap")
    def _without_unset(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        fields = type(self).model_fields
        unset = {name for name in self.added if getattr(self, name) == fields[name].default}
        return {name: value for name, value in dump(self).items() if name not in unset}


# Shapes: templates that lay SQL rows out as a REST tool's JSON.


@dataclass(frozen=True)
class Cell:
    """One value of the current row, which outside `Each` is the first."""

    column: int = 0
    row: int | None = None  # a fixed row instead; negative counts from the end
    if_null: str | int | float | None = None
    kind: Literal["cell"] = "cell"


@dataclass(frozen=True)
class WholeRow:
    named: bool = False  # an object keyed by the SQL's column names, instead of a list
    kind: Literal["row"] = "row"


@dataclass(frozen=True)
class Position:
    """The current row's number."""

    first: int = 0
    kind: Literal["position"] = "position"


@dataclass(frozen=True)
class Joined:
    """Cells and fixed texts as one string. As in SQL, it is null if a cell is."""

    parts: tuple[Cell | str, ...]
    kind: Literal["joined"] = "joined"


@dataclass(frozen=True)
class Each:
    """A list with one item for each of `rows[start:stop]`."""

    item: "Shape"
    start: int | None = None
    stop: int | None = None
    skip_null: int | None = None  # leave out the rows that are null in this column
    kind: Literal["each"] = "each"


@dataclass(frozen=True)
class Items:
    """A list of fixed length."""

    items: "tuple[Shape, ...]"
    kind: Literal["items"] = "items"


@dataclass(frozen=True)
class Fields:
    fields: "dict[str, Shape]"
    kind: Literal["fields"] = "fields"


Shape: TypeAlias = Annotated[
    Cell | WholeRow | Position | Joined | Each | Items | Fields, Field(discriminator="kind")
]


class Parameter(Extended):
    added = ("items",)

    name: str
    type: Literal["string", "integer", "number", "boolean"]
    description: str
    required: bool = True
    default: Scalar = None
    # It takes a list of these. In a URL and in the SQL that is JSON text, so its type is "string".
    items: Literal["string", "integer", "number"] | None = None


class Binding(Record):
    """What fills one `?`: an argument as it is, or else a `str.format` template over them all."""

    parameter: str | None = None
    template: str = ""
    split: Literal["string", "integer"] | None = None  # the argument is a comma-separated list


class Endpoint(Extended):
    """A REST tool: one read-only SQL statement and the shape of its result."""

    added = ("named_by_author",)

    name: str
    path: str  # under /v1/<domain>/
    description: str
    parameters: tuple[Parameter, ...] = ()
    sql: str
    bindings: tuple[Binding, ...] | None = None  # None: the SQL names its parameters, as in :year
    shape: Shape
    empty: Any  # the result when the SQL gives no rows
    problem: str | None = None  # why it cannot run; it stays listed
    named_by_author: bool = False  # so a later compile drops the name if the questions file does


class Source(Extended):
    """One table of a universe. Its columns are `<prefix>_<column>`, or bare with no prefix."""

    added = ("withheld",)

    table: str
    alias: str
    prefix: str = ""
    withheld: tuple[str, ...] = ()  # columns that the universe leaves out


class Universe(Record):
    """The joined table that `get_data` opens."""

    id: str
    vocabulary: Vocabulary
    sources: tuple[Source, ...]
    joins: tuple[tuple[str, str], ...] = ()  # equal columns, each as "alias.column"


class Retriever(Record):
    name: str
    description: str
    collection: str


class Document(Record):
    """One retrievable passage."""

    id: str
    text: str
    metadata: dict[str, str | int | float | bool] = {}


class Turn(Record):
    question: str
    answer: Any = None


class Task(Record):
    """What an agent may see of a task. Ids are unique within one capability and split."""

    id: str
    capability: int
    question: str
    history: tuple[Turn, ...] = ()
    policy: str | None = None
    universe_id: str | None = None
    universe: Universe | None = None  # its own, when it comes from a gold file and not a pack
    split: str | None = None
    turn_id: int = 0  # of the last turn, which a submission must repeat
    generated: bool = False  # the question was composed by the compiler


class Call(Extended):
    """A call as gold or a prediction file states it; `domains.replay` makes it runnable."""

    added = ("response",)

    name: str
    arguments: dict[str, Any] | str  # a string is text that was not valid JSON
    label: str | None = None  # what later calls use to refer to this result
    passages: tuple[Document, ...] = ()  # a document step: any one of these will do
    supplies: Any = None  # a document step: the value that is read from the passage
    response: str | None = None  # a call to an upstream: what it gave at the compile


class Gold(Extended):
    added = ("warnings", "tags", "scale")

    calls: tuple[Call, ...] = ()  # a chain starts with get_data
    answer: Any = None  # rows, a flat list, a scalar or a string
    refusal: bool = False
    ordered: bool | None = None  # whether the order of rows is part of the answer; None: unknown
    sql: str | None = None  # a query whose result is the answer
    policy_effect: PolicyEffect | None = None  # None: no policy, or not known
    warnings: tuple[str, ...] = ()  # why the compiler suspects that it answers another question
    tags: tuple[str, ...] = ()  # what the task tests; reports split by these
    scale: float | None = None  # the answer is the last result times this, as in another unit


class Manifest(Extended):
    added = ("snapshot", "upstream_tools", "upstream_instructions")

    name: str
    # "published" packs keep the benchmark's own names, schemas and error texts.
    dialect: Literal["native", "published"] = "native"
    description: str = ""
    topic: str | None = None
    database: str | None = None  # absolute, or relative to the pack's folder
    retrievers: tuple[Retriever, ...] = ()
    embedding_model: str = DEFAULT_EMBEDDING_MODEL
    index: str | None = None  # a ready Chroma store to search, instead of the pack's documents
    aliases: dict[str, str] = {}  # older tool name -> current one
    checksums: dict[int, str] = {}  # capability -> the published checksum of its tool list
    source_version: str | None = None  # what a built-in pack was built from
    snapshot: str | None = None  # the database's hash, if it is a copy that the domain keeps
    upstream_tools: tuple[dict[str, Any], ...] = ()  # as another MCP server listed them
    upstream_instructions: str = ""  # what that server tells its clients
