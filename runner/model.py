"""Ask a model on an OpenAI-compatible endpoint, and say whose fault a failure is."""

import json
import os
import re
from collections import Counter
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urlsplit

import anyio
import openai

from runner.errors import ContextOverflow, ProviderError, RunError, one_line
from runner.jobs import Settings

Message = dict[str, Any]

KEY_VARIABLE = "OPENAI_API_KEY"
_OPENAI_URL = "https://api.openai.com/v1"
_CONNECT_SECONDS = 10
_TOO_LONG = re.compile(
    r"context.(length|size|window)|(prompt|input) is too long|exceeds the maximum number of tokens",
    re.IGNORECASE,
)
_FATAL_ADVICE = {
    401: f"Check {KEY_VARIABLE}.",
    402: "Check the account's credit.",
    403: f"Check that {KEY_VARIABLE} may use this model.",
    404: "Check --model, and --base-url, which usually ends in /v1.",
}


@dataclass(frozen=True)
class Reply:
    message: Message  # as the provider wrote it, with any fields of its own
    cut: bool  # by the token limit
    usage: Counter[str]
    seconds: float  # without the waits between retries


def choose_base_url(given: str | None) -> str:
    url = given or os.environ.get("OPENAI_BASE_URL") or (_OPENAI_URL if _key() else None)
    if not url:
        raise RunError(
            "No model endpoint. Give --base-url, such as http://localhost:11434/v1 for Ollama, "
            f"or set {KEY_VARIABLE} to use OpenAI."
        )
    return url


def _key() -> str:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise RunError(f"{KEY_VARIABLE} holds a character that no key has. Copy it again.")
    return key


class Endpoint:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        # The SDK backs off on 429 and 5xx and follows Retry-After. It insists on a key, which
        # local servers ignore.
        self.client = openai.AsyncOpenAI(
            base_url=settings.base_url,
            api_key=_key() or "none",
            max_retries=settings.retries,
            timeout=openai.Timeout(None, connect=_CONNECT_SECONDS),
        )

    async def require_reachable(self) -> None:
        """Spare a mistyped address the retries. Any HTTP reply will do."""
        try:
            await self.client.with_options(max_retries=0, timeout=_CONNECT_SECONDS).get(
                "/models", cast_to=bytes
            )
        except openai.APIConnectionError as error:
            raise RunError(str(self._unreachable(error))) from None
        except openai.APIStatusError:
            pass

    async def ask(self, model: str, messages: list[Message], **fields: Any) -> Reply:
        wanted = {"temperature": 0, **self._settings.params, **fields}
        extra: dict[str, Any] = {key: value for key, value in wanted.items() if value is not None}
        try:
            with anyio.fail_after(self._settings.time_limit):
                response = await self.client.chat.completions.with_raw_response.create(
                    model=model, messages=[], extra_body={**extra, "messages": messages}
                )
        except TimeoutError:
            raise ProviderError(
                f"No reply from the model within {self._settings.time_limit:g} s. "
                "Raise --time-limit, or lower --concurrency."
            ) from None
        except openai.APIConnectionError as error:
            raise self._unreachable(error) from None
        except openai.APIStatusError as error:
            raise self._refusal(error.status_code, error.response.text) from None
        try:
            return _read_reply(
                response.text, response.retries_taken, response.elapsed.total_seconds()
            )
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise ProviderError(
                f"The endpoint's reply is not a chat completion: {self._safe(response.text)}"
            ) from None

    def _unreachable(self, error: openai.APIConnectionError) -> ProviderError:
        address = urlsplit(self._settings.base_url).netloc.rpartition("@")[2]
        cause = self._safe(str(error.__cause__ or "") or error.message).rstrip(".")
        return ProviderError(
            f"Cannot reach the model endpoint at {address}: {cause}. "
            "Start it, or correct --base-url.",
            fatal=True,
        )

    def _refusal(self, status: int, body: str) -> ProviderError:
        message = f"The model endpoint answered HTTP {status}: {self._safe(body)}"
        if "insufficient_quota" in body:  # OpenAI says so with a 429
            status = 402
        if status in _FATAL_ADVICE:
            return ProviderError(f"{message} {_FATAL_ADVICE[status]}", fatal=True)
        if status == 413 or _TOO_LONG.search(body):
            return ContextOverflow(f"{message} Lower --shortlist, or enlarge the model's context.")
        if status == 400 and "temperature" in body:
            advice = """If the model takes no temperature, add --params '{"temperature": null}'."""
            return ProviderError(f"{message} {advice}")
        return ProviderError(message)

    def _safe(self, text: str) -> str:
        """Providers quote the key in their errors. One of under four characters is a dummy."""
        for secret in (_key(), unquote(urlsplit(self._settings.base_url).password or "")):
            if len(secret) >= 4:
                text = text.replace(secret, "[key]")
        return one_line(text)


def _read_reply(text: str, retries: int, seconds: float) -> Reply:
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
    return Reply(message, choice.get("finish_reason") == "length", usage, seconds)
