"""What every tool has, whatever its family."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from domains.model import Endpoint
from domains.sqlite.table import Table
from domains.tools.families import Gives, family_named
from domains.tools.signature import Signature
from policies import Source

if TYPE_CHECKING:
    from domains.tools.workspace import Workspace


class Output(NamedTuple):
    value: Any  # ready for JSON
    table: Table | None = None
    cut: bool = False


@dataclass(frozen=True, eq=False)
class Tool(Signature):
    family: str  # its row in `families.FAMILIES`
    run: Callable[["Workspace", dict[str, Any]], Output]
    # Table tools only: SLOT's filter_data and SEL's select_data_like are both "filter".
    operation: str | None = None
    endpoint: Endpoint | None = None  # for a tool that is one SQL statement

    @property
    def source(self) -> Source:
        return family_named(self.family).source

    @property
    def gives(self) -> Gives:
        return family_named(self.family).gives
