"""What every tool has: a signature that checks its arguments, a family, and a way to run."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from domains.errors import ToolError, invalid_value
from domains.limits import check_argument_size
from domains.model import Endpoint
from domains.pack import Pack
from domains.tools.workspace import Output, Workspace
from policies import Source
from vakra_common.errors import did_you_mean, shorten

if TYPE_CHECKING:
    from jsonschema.protocols import Validator

Schema = dict[str, Any]
Gives = Literal["rows", "table", "passages", "content"]

_STRICT_WRITER = json.JSONEncoder(allow_nan=False, ensure_ascii=False)
_STRICT_READER = json.JSONDecoder(parse_int=lambda digits: float(int(digits)))


@dataclass(frozen=True, eq=False)
class Signature:
    name: str
    description: str
    schema: Schema
    _: KW_ONLY
    # What the name settles: select_data_like has {"condition": "like"}.
    fixed: Mapping[str, Any] = field(default_factory=dict)
    unlisted: Mapping[str, Schema] = field(default_factory=dict)  # taken, but not in `schema`
    ignores_unknown: bool = False

    @cached_property
    def accepted(self) -> dict[str, Schema]:
        return {**self.parameters, **self.unlisted}

    @property
    def parameters(self) -> dict[str, Schema]:
        return self.schema.get("properties", {})  # type: ignore[no-any-return]

    @property
    def required(self) -> list[str]:
        return self.schema.get("required", [])  # type: ignore[no-any-return]

    def takes(self, name: str) -> bool:
        return name in self.parameters

    def check(self, arguments: Any) -> dict[str, Any]:
        """Validate arguments without coercion, and return them with the defaults filled in."""
        require_plain_object(arguments)
        if not self._validator.is_valid(arguments):
            raise self._explain(arguments)
        complete = {}
        for name, schema in self.accepted.items():
            if name in arguments:
                value = arguments[name]
                is_integer = schema.get("type") == "integer"  # JSON Schema lets 7.0 pass
                complete[name] = int(value) if is_integer else value
            elif "default" in schema:
                complete[name] = schema["default"]
        return {**complete, **self.fixed}

    @cached_property
    def _validator(self) -> "Validator":
        from jsonschema import Draft202012Validator

        closed = {} if self.ignores_unknown else {"additionalProperties": False}
        return Draft202012Validator({**self.schema, "properties": self.accepted, **closed})

    def _explain(self, arguments: dict[str, Any]) -> ToolError:
        from jsonschema.exceptions import best_match

        error = best_match(self._validator.iter_errors(arguments))
        message = f"Input validation error: {shorten(error.message, 500)}"
        unknown = [name for name in arguments if name not in self.accepted]
        missing = [name for name in self.required if name not in arguments]
        if missing or (unknown and not self.ignores_unknown):
            hint = f"{self.name} takes: {', '.join(self.parameters) or 'no arguments'}."
            if unknown and self.parameters:
                suggestion = did_you_mean(unknown[0], missing or self.parameters)
                hint = f"There is no argument {shorten(unknown[0])!r}. {suggestion} {hint}"
            return ToolError("argument_names", message, hint)
        hint = f"Change the argument {error.absolute_path[0]!r}."
        if error.validator == "enum" and isinstance(error.instance, str):
            hint += f" {did_you_mean(error.instance, error.validator_value)}"
        return ToolError("argument_values", message, hint)


@dataclass(frozen=True, eq=False, kw_only=True)
class Family:
    """A row of `families.FAMILIES`. Its functions are given the row, to put in their tools."""

    name: str  # as traces record it
    source: Source  # what a policy sees
    gives: Gives  # "table": its tools work on tables behind handles; "content": whatever MCP allows
    runs_again: bool  # in a replay; or else the recorded response stands
    capabilities: tuple[int, ...]  # those that offer it; outside any, every family is offered
    # Called once for a domain, whose episodes share the tools.
    pack_tools: Callable[["Family", Pack], Sequence["Tool"]] = lambda family, pack: ()
    # Called for each episode, and again whenever its universe changes.
    universe_tools: Callable[["Family", Workspace], Sequence["Tool"]] = lambda family, workspace: ()


@dataclass(frozen=True, eq=False)
class Tool(Signature):
    row: Family
    run: Callable[[Workspace, dict[str, Any]], Output]
    # Table tools only: SLOT's filter_data and SEL's select_data_like are both "filter".
    operation: str | None = None
    endpoint: Endpoint | None = None  # for a tool that is one SQL statement

    def admit(self, arguments: Any) -> dict[str, Any]:
        """The arguments that `run` is given."""
        return self.check(arguments)

    @property
    def is_read_only(self) -> bool:
        return True

    @property
    def family(self) -> str:
        return self.row.name

    @property
    def source(self) -> Source:
        return self.row.source

    @property
    def gives(self) -> Gives:
        return self.row.gives


def require_plain_object(arguments: object) -> None:
    check_argument_size(arguments)
    if not isinstance(arguments, dict):
        raise ToolError(
            "argument_names",
            "Input validation error: the arguments must be a JSON object, "
            f"not {shorten(repr(arguments))}.",
        )
    try:
        # Lenient JSON parsers let NaN, huge numbers and lone surrogates through.
        _STRICT_READER.decode(_STRICT_WRITER.encode(arguments).encode().decode())
    except (ValueError, TypeError, OverflowError) as error:
        raise invalid_value("the arguments hold a number or a character outside JSON.") from error
