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


def lay_out(shape: Shape, rows: Sequence[Row], names: Sequence[str] = (), current: int = 0) -> Any:
    """Fill a shape from at least one row. A cell that is not there raises IndexError."""
    match shape:
        case Cell():
            value = rows[current if shape.row is None else shape.row][shape.column]
            return shape.if_null if value is None else value
        case WholeRow():
            row = rows[current]
            return dict(zip(names, row, strict=True)) if shape.named else list(row)
        case Position():
            return shape.first + current
        case Joined():
            parts = [
                part if isinstance(part, str) else lay_out(part, rows, names, current)
                for part in shape.parts
            ]
            return None if None in parts else "".join(map(str, parts))
        case Each():
            return [
                lay_out(shape.item, rows, names, index)
                for index in range(len(rows))[shape.start : shape.stop]
                if shape.skip_null is None or rows[index][shape.skip_null] is not None
            ]
        case Items():
            return [lay_out(item, rows, names, current) for item in shape.items]
        case Fields():
            return {key: lay_out(part, rows, names, current) for key, part in shape.fields.items()}


def reads_all_rows(shape: Shape | str) -> bool:
    match shape:
        case Cell():
            return bool(shape.row)
        case Joined():
            return any(map(reads_all_rows, shape.parts))
        case Items():
            return any(map(reads_all_rows, shape.items))
        case Fields():
            return any(map(reads_all_rows, shape.fields.values()))
    return isinstance(shape, Each)
