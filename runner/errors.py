"""The three parties that can be at fault: the set-up, the provider and the agent."""


class RunError(Exception):
    """The run cannot start or go on. The message says what to change."""


class ProviderError(Exception):
    """The model's endpoint failed. A fatal failure would end every other episode too."""

    def __init__(self, message: str, *, fatal: bool = False) -> None:
        super().__init__(message)
        self.fatal = fatal


class ContextOverflow(ProviderError):
    """The request is too long for the model."""


class AgentError(Exception):
    """The model reached a limit, or gave no answer."""


def one_line(text: str, length: int = 400) -> str:
    """Another program's text, short and with nothing that a terminal would act on."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return line if len(line) <= length else f"{line[:length]}..."


def first_leaf(error: BaseException) -> BaseException:
    """What a task group's exception group was raised for."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error
