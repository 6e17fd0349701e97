"""One request for a ruling. The SDK retries rate limits, time-outs and server errors."""

import os
import re
from collections import deque
from urllib.parse import unquote, urlsplit

import openai
from openai.types.chat import ChatCompletionMessageParam
from openai.types.shared_params import ResponseFormatJSONSchema

from evaluator.judge.ruling import SCHEMA, JudgeError, Ruling, read_ruling
from vakra_common.errors import InputError, shorten

_FORMAT: ResponseFormatJSONSchema = {
    "type": "json_schema",
    "json_schema": {"name": "ruling", "strict": True, "schema": SCHEMA},
}
_MOST_FAILURES = 10
_SHORTEST_SECRET = 4  # a shorter key is a dummy
_REMINDER = " Your last reply was not that JSON object. Write no prose around it."
# Most servers report an overlong prompt as a plain 400.
_TOO_LARGE = re.compile(r"context.(length|size|window)|too (long|large|many tokens)", re.I)


class TooLarge(Exception):
    """The endpoint may take a shorter input."""


class Endpoint:
    def __init__(self, url: str, model: str, *, timeout: float, retries: int) -> None:
        _check_url(url)
        self._failures: deque[JudgeError] = deque(maxlen=_MOST_FAILURES)  # in a row
        self._model = model
        key = os.environ.get("OPENAI_API_KEY", "").strip()
        self._secrets = (key, unquote(urlsplit(url).password or ""))
        self._client = openai.OpenAI(
            base_url=url,
            api_key=key or "none",  # local servers need no key
            timeout=timeout,
            max_retries=retries,
        )

    def ask(self, instructions: str, data: str) -> Ruling:
        for reminder in ("", _REMINDER):
            reply = self._complete_unless_down(instructions + reminder, data)
            if ruling := read_ruling(reply):
                return ruling
        quoted = shorten(self._without_secrets(reply), 80)
        raise JudgeError(f"the judge did not reply with the JSON asked for: {quoted!r}")

    def _without_secrets(self, text: str) -> str:
        """Providers quote the key in their errors, and these go into reports."""
        for secret in self._secrets:
            if len(secret) >= _SHORTEST_SECRET:
                text = text.replace(secret, "[key]")
        return text

    def _complete_unless_down(self, instructions: str, data: str) -> str:
        """A dead endpoint must not cost every remaining episode its retries and time-outs."""
        failures = list(self._failures)
        if len(failures) == _MOST_FAILURES:
            raise JudgeError(
                f"{failures[-1]}; after {_MOST_FAILURES} failures it was asked no more"
            )
        try:
            reply = self._complete(instructions, data)
        except JudgeError as error:
            self._failures.append(error)
            raise
        self._failures.clear()
        return reply

    def _complete(self, instructions: str, data: str) -> str:
        messages: list[ChatCompletionMessageParam] = [
            {"role": "system", "content": instructions},
            {"role": "user", "content": data},
        ]
        try:
            completion = self._client.chat.completions.create(
                model=self._model, messages=messages, temperature=0, response_format=_FORMAT
            )
            return str(completion.choices[0].message.content)
        except openai.APIStatusError as error:
            body = " ".join(self._without_secrets(error.response.text).split())
            detail = f"HTTP {error.status_code}: {shorten(body)}"
            if error.status_code == 413 or _TOO_LARGE.search(detail):
                raise TooLarge(detail) from error
            hint = " (its key is read from OPENAI_API_KEY)" if error.status_code == 401 else ""
            raise JudgeError(f"the judge answered {detail}{hint}") from error
        except openai.APITimeoutError as error:
            raise JudgeError("the judge timed out") from error
        except openai.APIConnectionError as error:
            raise JudgeError("the judge could not be reached at its URL") from error
        except (openai.OpenAIError, AttributeError, LookupError, TypeError, ValueError) as error:
            # The SDK hands back whatever a 200 held, such as a web page.
            raise JudgeError("the judge's URL did not answer with a chat completion") from error


def _check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise InputError(
            f"The judge's URL {url!r} is not an HTTP address. Give one like http://localhost:8080/v1."
        )
