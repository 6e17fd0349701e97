"""What can go wrong with a pack or a tool call."""

from typing import Literal

from vakra_common.errors import InputError

__all__ = ["InputError"]  # released under this name

# Only the first three are the caller's mistake; the next two may be, and the last two never are.
ErrorKind = Literal[
    "unknown_tool",
    "argument_names",
    "argument_values",
    "limit",
    "upstream_error",
    "unavailable",
    "cancelled",
]


class NewerFormat(InputError):
    """A pack is from a later release, so it must be neither read nor replaced."""


class ToolError(Exception):
    """A tool call failed. The message is for the agent; `hint` says what to try instead."""

    def __init__(
        self, kind: ErrorKind, message: str, hint: str = "", *, as_json: bool = False
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.message = message
        self.hint = hint
        self.as_json = as_json  # the benchmark's clients expect some errors as {"error": ...}

    @property
    def with_hint(self) -> str:
        return f"{self.message.removesuffix('.')}. {self.hint}" if self.hint else self.message


class UnknownHandle(ToolError):
    """The episode has no such table, perhaps because its client did not keep the episode."""


def invalid_value(message: str, hint: str = "", error: type[ToolError] = ToolError) -> ToolError:
    """A bad argument value, with the prefix that the benchmark's clients look for."""
    return error("argument_values", f"Input validation error: {message}", hint)
