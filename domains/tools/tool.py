"""What every tool has, whatever its family."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from domains.errors import ToolError, did_you_mean, shorten
from policies import Source

if TYPE_CHECKING:
    from jsonschema.protocols import Validator

    from domains.tools.table import Table
    from domains.tools.workspace import Workspace

Family = Literal["rest", "table", "retriever"]
Schema = dict[str, Any]


class Output(NamedTuple):
    value: Any  # ready for JSON
    table: "Table | None" = None
    cut: bool = False


@dataclass(frozen=True, eq=False)
class Tool:
    name: str
    description: str
    schema: Schema
    family: Family
    run: Callable[["Workspace", dict[str, Any]], Output]
    # Table tools: SLOT's filter_data and SEL's select_data_like are both the operation "filter",
    # and the second has {"condition": "like"} fixed by its name.
    operation: str | None = None
    fixed: Mapping[str, Any] = field(default_factory=dict)
    ignores_unknown: bool = False

    @property
    def source(self) -> Source:
        return "documents" if self.family == "retriever" else "api"

    @property
    def parameters(self) -> dict[str, Schema]:
        return self.schema["properties"]  # type: ignore[no-any-return]

    @property
    def required(self) -> list[str]:
        return self.schema.get("required", [])  # type: ignore[no-any-return]

    def check(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Validate arguments without coercion, and return them with the defaults filled in."""
        if not self._validator.is_valid(arguments):
            raise self._explain(arguments)
        complete = {}
        for name, schema in self.parameters.items():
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
        return Draft202012Validator({**self.schema, **closed})

    def _explain(self, arguments: dict[str, Any]) -> ToolError:
        from jsonschema.exceptions import best_match

        error = best_match(self._validator.iter_errors(arguments))
        message = f"Input validation error: {shorten(error.message, 500)}"
        unknown = [name for name in arguments if name not in self.parameters]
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
