"""The one client for models on OpenAI-compatible endpoints, and what their failures mean.

The SDK backs off on 429 and 5xx and follows Retry-After. It is slow to import, so that waits
until a client is made.
"""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import unquote, urlsplit

from vakra_common.errors import InputError, one_line, printable

KEY_VARIABLE = "OPENAI_API_KEY"

Message = dict[str, Any]
FailureKind = Literal[
    "unreachable",
    "timeout",
    "wrong_key",
    "no_credit",
    "forbidden",
    "not_found",
    "too_long",
    "no_temperature",
    "other_status",
    "not_a_completion",
]

_CONNECT_SECONDS = 10
_SHORTEST_SECRET = 4  # a shorter key is a dummy
_KIND_OF_STATUS: dict[int, FailureKind] = {
    401: "wrong_key",
    402: "no_credit",
    403: "forbidden",
    404: "not_found",
    413: "too_long",
}
# Most servers report an overlong prompt as a plain 400. Callers answer it by cutting their input,
# so nothing else that is too long or too many may match: a name, a wait, a rate.
_TOO_LONG = re.compile(
    r"context.(length|size|window)|exceeds the maximum number of tokens"
    r"|(prompt|input|message|request|payload|entity)s?( \(\d+ tokens\))?( is| are| was)?"
    r" too (long|large)|too many tokens(?!, please wait| per )",
    re.IGNORECASE,
)


class ModelError(Exception):
    """A request failed. It reads as one line of the endpoint's own words, with no secret."""

    def __init__(self, kind: FailureKind, detail: str, status: int | None = None) -> None:
        super().__init__(f"HTTP {status}: {detail}" if status else detail)
        self.kind = kind


@dataclass(frozen=True)
class Completion:
    message: Message  # as the provider wrote it, with any fields of its own
    cut: bool  # by the token limit
    usage: Counter[str]
    seconds: float  # without the waits between retries


def read_key() -> str:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{KEY_VARIABLE} holds a character that no key has. Copy it again.")
    return key


def failure_kind(status: int, body: str) -> FailureKind:
    if "insufficient_quota" in body:  # OpenAI says so with a 429
        return "no_credit"
    if status in _KIND_OF_STATUS:
        return _KIND_OF_STATUS[status]
    if _TOO_LONG.search(body):
        return "too_long"
    return "no_temperature" if status == 400 and "temperature" in body else "other_status"


class _Client:
    def __init__(self, url: str, retries: int) -> None:
        key = read_key()
        self._secrets = (key, unquote(urlsplit(url).password or ""))
        # The SDK insists on a key, which local servers ignore.
        self._options: dict[str, Any] = {
            "base_url": url,
            "api_key": key or "none",
            "max_retries": retries,
        }

    def quote(self, text: str) -> str:
        """An endpoint's words, fit for a terminal or a report. Providers quote the key."""
        for secret in self._secrets:
            if len(secret) >= _SHORTEST_SECRET:
                text = text.replace(secret, "[key]")
        return printable(one_line(text))

    @contextmanager
    def _sorting_failures(self) -> Iterator[None]:
        import openai

        try:
            yield
        except openai.APIConnectionError as error:
            cause = self.quote(str(error.__cause__ or "") or error.message)
            is_timeout = isinstance(error, openai.APITimeoutError)
            raise ModelError("timeout" if is_timeout else "unreachable", cause) from None
        except openai.APIStatusError as error:
            status, body = error.status_code, error.response.text
            raise ModelError(failure_kind(status, body), self.quote(body), status) from None
        except (openai.OpenAIError, ValueError) as error:  # such as text that cannot be sent
            raise ModelError("not_a_completion", self.quote(str(error))) from None

    def _read(self, response: Any) -> Completion:
        try:
            return _completion(
                response.text, response.retries_taken, response.elapsed.total_seconds()
            )
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise ModelError("not_a_completion", self.quote(response.text)) from None


class ModelClient(_Client):
    """Safe to share between threads. `timeout` is for each try."""

    def __init__(self, url: str, *, retries: int, timeout: float) -> None:
        import openai

        super().__init__(url, retries)
        self._sdk = openai.OpenAI(**self._options, timeout=timeout)

    def ask(self, model: str, messages: list[Message], fields: dict[str, Any]) -> Completion:
        create = self._sdk.chat.completions.with_raw_response.create
        with self._sorting_failures():
            return self._read(create(**_request(model, messages, fields)))


class AsyncModelClient(_Client):
    """Only connecting times out: a caller ends any other wait by cancelling it."""

    def __init__(self, url: str, *, retries: int) -> None:
        import openai

        super().__init__(url, retries)
        timeout = openai.Timeout(None, connect=_CONNECT_SECONDS)
        self._sdk = openai.AsyncOpenAI(**self._options, timeout=timeout)

    async def ask(self, model: str, messages: list[Message], fields: dict[str, Any]) -> Completion:
        create = self._sdk.chat.completions.with_raw_response.create
        with self._sorting_failures():
            return self._read(await create(**_request(model, messages, fields)))

    async def require_reachable(self) -> None:
        """Spare a mistyped address the retries. Any HTTP reply will do."""
        import openai

        once = self._sdk.with_options(max_retries=0, timeout=_CONNECT_SECONDS)
        with self._sorting_failures(), suppress(openai.APIStatusError):
            await once.get("/models", cast_to=bytes)

    async def aclose(self) -> None:
        await self._sdk.close()


def _request(model: str, messages: list[Message], fields: dict[str, Any]) -> dict[str, Any]:
    """A field that is None is left out. The SDK passes `extra_body` on untouched."""
    body = {k: v for k, v in {"temperature": 0, **fields}.items() if v is not None}
    return {"model": model, "messages": [], "extra_body": {**body, "messages": messages}}


def _completion(text: str, retries: int, seconds: float) -> Completion:
    # JSON can spell a lone surrogate, which could be sent neither back nor on to the server.
    body = json.loads(json.dumps(json.loads(text), ensure_ascii=False).encode(errors="replace"))
    choice, counts = body["choices"][0], body.get("usage") or {}
    message = {"role": "assistant", **choice["message"]}
    functions = [call["function"] for call in message.get("tool_calls") or ()]
    if choice.get("finish_reason") == "error" or not all(isinstance(f, dict) for f in functions):
        raise ValueError("the reply is incomplete")
    usage = Counter(requests=1, retries=retries)
    for name in ("prompt_tokens", "completion_tokens"):
        if counts.get(name) is not None:
            usage[name] = int(counts[name])
    return Completion(message, choice.get("finish_reason") == "length", usage, seconds)
