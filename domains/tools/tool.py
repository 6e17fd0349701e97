"""What every tool has, whatever its family."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from domains.tools.signature import Signature
from domains.tools.table import Table
from policies import Source

if TYPE_CHECKING:
    from domains.tools.workspace import Workspace

Family = Literal["rest", "table", "retriever"]


class Output(NamedTuple):
    value: Any  # ready for JSON
    table: Table | None = None
    cut: bool = False


@dataclass(frozen=True, eq=False)
class Tool(Signature):
    family: Family
    run: Callable[["Workspace", dict[str, Any]], Output]
    # Table tools only: SLOT's filter_data and SEL's select_data_like are both "filter".
    operation: str | None = None

    @property
    def source(self) -> Source:
        return "documents" if self.family == "retriever" else "api"
