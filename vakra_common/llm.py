"""The one client for models on OpenAI-compatible endpoints.

Callers speak OpenAI's chat format, whichever API the model takes. The SDK backs off on 429 and 5xx
and follows Retry-After. It is slow to import, so that waits until a client is made.
"""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from vakra_common.errors import InputError, one_line, printable, warn
from vakra_common.llm_failures import FailureKind, ModelError, error_in, failure_kind, status_of
from vakra_common.llm_rejected_calls import is_rejected_call, rejected_call
from vakra_common.llm_responses import chat_reply, responses_request
from vakra_common.llm_truncation import truncation

KEY_VARIABLE = "OPENAI_API_KEY"

Message = dict[str, Any]

_CONNECT_SECONDS = 10
_SHORTEST_SECRET = 4  # a shorter key is a dummy
_STATUS_SENT = "vakra_status_sent"
_CUT = ("length", "model_length")
_INTERRUPTED = ("error", "network_error", "content_filter")
# The refusals that a change to the request mends, and what the user is told of each.
_ADJUSTMENTS: dict[FailureKind, str] = {
    "no_temperature": "refuses a temperature of 0, so it runs at its own default",
    "responses_only": "needs the Responses API, so that is used",
}


@dataclass(frozen=True)
class Completion:
    message: Message  # as the provider wrote it, with any fields of its own
    cut: bool  # by the token limit
    usage: Counter[str]
    seconds: float  # without the waits between retries
    adjustments: frozenset[FailureKind]  # how the request differed from the usual one


@dataclass(frozen=True)
class _Request:
    model: str
    messages: list[Message]
    fields: dict[str, Any]  # one that is None is left out
    adjustments: frozenset[FailureKind]

    @property
    def uses_responses(self) -> bool:
        return "responses_only" in self.adjustments

    @property
    def chat(self) -> dict[str, Any]:
        defaults = {} if "no_temperature" in self.adjustments else {"temperature": 0}
        fields = {k: v for k, v in (defaults | self.fields).items() if v is not None}
        return {**fields, "messages": self.messages}

    def after(self, error: ModelError) -> "_Request":
        """The request to send after this error, which is raised if there is none."""
        is_callers_choice = error.kind == "no_temperature" and "temperature" in self.fields
        if error.kind not in _ADJUSTMENTS or error.kind in self.adjustments or is_callers_choice:
            raise error
        return _Request(self.model, self.messages, self.fields, self.adjustments | {error.kind})


def read_key() -> str:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{KEY_VARIABLE} holds a character that no key has. Copy it again.")
    return key


class _Client:
    def __init__(self, url: str, make_sdk: Any, **options: Any) -> None:
        key, parts = read_key(), urlsplit(url)
        self._secrets = (key, unquote(parts.password or ""))
        query = dict(parse_qsl(parts.query))
        path = re.sub(r"(/chat/completions|/responses)?/*$", "", parts.path, count=1)
        root = f"{parts.scheme}://{parts.netloc}"
        self._sdk = make_sdk(
            base_url=root + path,
            api_key=key or "none",  # the SDK insists on a key, which local servers ignore
            default_query=query,
            default_headers={"api-key": key} if key and "api-version" in query else {},  # Azure
            **options,
        )
        # Azure has the Responses API beside its deployments, not in each.
        beside = re.sub(r"(?<=/openai)/deployments/[^/]+$", "", path)
        self._responses_sdk = self._sdk.with_options(base_url=root + beside)
        self._at_first: frozenset[FailureKind] = frozenset(
            ["responses_only"] if parts.path.rstrip("/").endswith("/responses") else []
        )
        self._adjustments: dict[str, frozenset[FailureKind]] = {}  # that worked, by model

    def quote(self, text: str) -> str:
        """An endpoint's words, fit for a terminal or a report. Providers quote the key."""
        for secret in self._secrets:
            if len(secret) >= _SHORTEST_SECRET:
                text = text.replace(secret, "[key]")
        return printable(one_line(text))

    def _first_request(self, model: str, messages: list[Message], fields: Message) -> _Request:
        return _Request(model, messages, fields, self._adjustments.get(model, self._at_first))

    def _send(self, request: _Request) -> Any:
        """The SDK passes `extra_body` on untouched."""
        if request.uses_responses:
            create = self._responses_sdk.responses.with_raw_response.create
            return create(model=request.model, input=[], extra_body=responses_request(request.chat))
        create = self._sdk.chat.completions.with_raw_response.create
        return create(model=request.model, messages=[], extra_body=request.chat)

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
            body, sent = error.response.text, error.response.extensions[_STATUS_SENT]
            # An error that came late follows all that the model had written.
            body = json.dumps(error_in(body), ensure_ascii=False) if sent == 200 else body
            kind = failure_kind(error.status_code, body)
            raise ModelError(kind, self.quote(body), sent) from None
        except (openai.OpenAIError, ValueError) as error:  # such as text that cannot be sent
            raise ModelError("not_a_completion", self.quote(str(error))) from None

    def _read(self, request: _Request, response: Any) -> Completion:
        try:
            completion = _completion(request, response)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise ModelError("not_a_completion", self.quote(response.text)) from None
        known = self._adjustments.get(request.model, self._at_first)
        self._adjustments[request.model] = known | request.adjustments
        for kind in sorted(request.adjustments - known):
            warn(f"{request.model} {_ADJUSTMENTS[kind]}.")
        return completion


class ModelClient(_Client):
    """Safe to share between threads. `timeout` is for each try."""

    def __init__(self, url: str, *, retries: int, timeout: float) -> None:
        import openai

        def on_response(response: Any) -> None:
            response.read()
            _correct_status(response)

        http = openai.DefaultHttpxClient(event_hooks={"response": [on_response]})
        super().__init__(url, openai.OpenAI, http_client=http, max_retries=retries, timeout=timeout)

    def ask(self, model: str, messages: list[Message], fields: dict[str, Any]) -> Completion:
        request = self._first_request(model, messages, fields)
        while True:
            try:
                with self._sorting_failures():
                    return self._read(request, self._send(request))
            except ModelError as error:
                request = request.after(error)


class AsyncModelClient(_Client):
    """Only connecting times out: a caller ends any other wait by cancelling it."""

    def __init__(self, url: str, *, retries: int) -> None:
        import openai

        async def on_response(response: Any) -> None:
            await response.aread()
            _correct_status(response)

        super().__init__(
            url,
            openai.AsyncOpenAI,
            http_client=openai.DefaultAsyncHttpxClient(event_hooks={"response": [on_response]}),
            max_retries=retries,
            timeout=openai.Timeout(None, connect=_CONNECT_SECONDS),
        )

    async def ask(self, model: str, messages: list[Message], fields: dict[str, Any]) -> Completion:
        request = self._first_request(model, messages, fields)
        while True:
            try:
                with self._sorting_failures():
                    return self._read(request, await self._send(request))
            except ModelError as error:
                request = request.after(error)

    async def require_reachable(self) -> None:
        """Spare a mistyped address the retries. Any HTTP reply will do."""
        import openai

        once = self._sdk.with_options(max_retries=0, timeout=_CONNECT_SECONDS)
        with self._sorting_failures(), suppress(openai.APIStatusError):
            await once.get("/models", cast_to=bytes)

    async def aclose(self) -> None:
        await self._sdk.close()


def _correct_status(response: Any) -> None:
    """Give a reply the status that its body means, before the SDK decides whether to retry."""
    response.extensions[_STATUS_SENT] = response.status_code
    if error := error_in(response.text):
        if is_rejected_call(error):
            response.status_code = 200
        elif response.status_code == 200:
            response.status_code = status_of(error)


def _completion(request: _Request, response: Any) -> Completion:
    # JSON can spell a lone surrogate, which could be sent neither back nor on to the server.
    text = (
        json.dumps(json.loads(response.text), ensure_ascii=False).encode(errors="replace").decode()
    )
    if error := error_in(text):  # the only errors that keep a status of 200
        function = rejected_call(error, request.chat.get("tools", []))
        call = {"type": "function", "function": function}
        body: Any = {"choices": [{"message": {"content": None, "tool_calls": [call]}}]}
    else:
        body = chat_reply(json.loads(text)) if request.uses_responses else json.loads(text)
    choice, counts = body["choices"][0], body.get("usage") or {}
    if (finish := choice.get("finish_reason")) in _INTERRUPTED:
        raise ModelError("interrupted", f"finish_reason is {finish!r}")
    if evidence := truncation(request.chat, counts):
        raise ModelError("truncated", evidence)
    message = {"role": "assistant", **choice["message"]}
    if not all(isinstance(call["function"], dict) for call in message.get("tool_calls") or ()):
        raise ValueError("the reply is incomplete")
    usage = Counter(requests=1, retries=response.retries_taken)
    for name in ("prompt_tokens", "completion_tokens"):
        if counts.get(name) is not None:
            usage[name] = int(counts[name])
    if error:
        usage["rejected_calls"] = 1
    seconds = response.elapsed.total_seconds()
    return Completion(message, finish in _CUT, usage, seconds, request.adjustments)
