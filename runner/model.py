"""Ask the model, and say what a provider's failure means for the run and what to change."""

import os
from typing import Any
from urllib.parse import urlsplit

import anyio

from runner.records import RunError, RunSettings
from vakra_common.errors import InputError
from vakra_common.llm import KEY_VARIABLE, AsyncModelClient, Completion, Message, read_key
from vakra_common.llm_failures import FailureKind, ModelError
from vakra_common.llm_truncation import LARGER_CONTEXT

_OPENAI_URL = "https://api.openai.com/v1"
_FATAL_ADVICE: dict[FailureKind, str] = {
    "wrong_key": f"Check {KEY_VARIABLE}.",
    "no_credit": "Check the account's credit.",
    "forbidden": f"Check that {KEY_VARIABLE} may use this model.",
    "not_found": "Check --model, and --base-url, which usually ends in /v1.",
}


class ProviderError(Exception):
    """The model's endpoint failed. A fatal failure would end every other episode too."""

    def __init__(self, message: str, *, fatal: bool = False) -> None:
        super().__init__(message)
        self.fatal = fatal


class ContextOverflow(ProviderError):
    """The request is too long for the model."""


def choose_base_url(given: str | None) -> str:
    url = given or os.environ.get("OPENAI_BASE_URL") or (_OPENAI_URL if read_key() else None)
    if not url:
        raise InputError(
            "No model endpoint. Give --base-url, such as http://localhost:11434/v1 for Ollama, "
            f"or set {KEY_VARIABLE} to use OpenAI."
        )
    return url


class Provider:
    def __init__(self, settings: RunSettings) -> None:
        self._settings = settings
        self.client = AsyncModelClient(settings.base_url, retries=settings.retries)

    async def require_reachable(self) -> None:
        try:
            await self.client.require_reachable()
        except ModelError as error:
            raise RunError(str(self._explain(error))) from None

    async def ask(self, model: str, messages: list[Message], **fields: Any) -> Completion:
        try:
            with anyio.fail_after(self._settings.time_limit):
                return await self.client.ask(model, messages, self._settings.params | fields)
        except TimeoutError:
            raise ProviderError(
                f"No reply from the model within {self._settings.time_limit:g} s. "
                "Raise --time-limit, or lower --concurrency."
            ) from None
        except ModelError as error:
            raise self._explain(error) from None

    def _explain(self, error: ModelError) -> ProviderError:
        answered = f"The model endpoint answered {error}"
        match error.kind:
            case "unreachable" | "timeout":
                address = urlsplit(self._settings.base_url).netloc.rpartition("@")[2]
                return ProviderError(
                    f"Cannot reach the model endpoint at {address}: {str(error).rstrip('.')}. "
                    "Start it, or correct --base-url.",
                    fatal=True,
                )
            case "not_a_completion":
                return ProviderError(f"The endpoint's reply is not a chat completion: {error}")
            case "interrupted":
                return ProviderError(f"The provider broke off the model's reply: {error}.")
            case "flagged":
                return ProviderError(f"The provider's moderation refused this episode: {error}")
            case "too_long":
                return ContextOverflow(f"{answered} {LARGER_CONTEXT}, or lower --shortlist.")
            case "truncated":
                return ProviderError(
                    f"The model endpoint cut the prompt short: {error}. "
                    f"{LARGER_CONTEXT}, or lower --shortlist.",
                    fatal=True,
                )
            case "no_temperature":
                return ProviderError(
                    f"{answered} If the model takes no temperature, leave it out of --params."
                )
            case kind if kind in _FATAL_ADVICE:
                return ProviderError(f"{answered} {_FATAL_ADVICE[kind]}", fatal=True)
        return ProviderError(answered)
