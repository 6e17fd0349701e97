"""Result shapes: templates that lay SQL rows out as a REST tool's JSON."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import Field

Row: TypeAlias = Sequence[Any]


@dataclass(frozen=True)
class Cell:
    """One value of the current row, which outside `Each` is the first."""

    column: int = 0
    kind: Literal["cell"] = "cell"


@dataclass(frozen=True)
class WholeRow:
    kind: Literal["row"] = "row"


@dataclass(frozen=True)
class Each:
    """A list with one item a row."""

    item: "Shape"
    kind: Literal["each"] = "each"


@dataclass(frozen=True)
class Fields:
    fields: "dict[str, Shape]"
    kind: Literal["fields"] = "fields"


Shape: TypeAlias = Annotated[Cell | WholeRow | Each | Fields, Field(discriminator="kind")]


def lay_out(shape: Shape, rows: Sequence[Row], current: int = 0) -> Any:
    """Fill a shape from at least one row."""
    match shape:
        case Cell():
            return rows[current][shape.column]
        case WholeRow():
            return list(rows[current])
        case Each():
            return [lay_out(shape.item, rows, index) for index in range(len(rows))]
        case Fields():
            return {name: lay_out(part, rows, current) for name, part in shape.fields.items()}


def reads_all_rows(shape: Shape) -> bool:
    if isinstance(shape, Fields):
        return any(reads_all_rows(part) for part in shape.fields.values())
    return isinstance(shape, Each)
