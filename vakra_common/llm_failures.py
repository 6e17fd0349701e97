"""What an endpoint's failures mean."""

import json
import re
from typing import Any, Literal

FailureKind = Literal[
    "unreachable",
    "timeout",
    "wrong_key",
    "no_credit",
    "forbidden",
    "flagged",
    "not_found",
    "too_long",
    "truncated",
    "no_temperature",
    "responses_only",
    "other_status",
    "interrupted",
    "not_a_completion",
]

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
_FLAGGED = re.compile(
    r"moderation|flagged|content.(policy|filter)|guardrail|refusal", re.IGNORECASE
)
_RESPONSES_ONLY = re.compile(
    r"v1/responses|Responses API|chatCompletion operation does not work", re.IGNORECASE
)
_TEMPERATURE = re.compile(r"\btemperature\b", re.IGNORECASE)


class ModelError(Exception):
    """A request failed. It reads as one line of the endpoint's own words, with no secret."""

    def __init__(self, kind: FailureKind, detail: str, status: int | None = None) -> None:
        super().__init__(f"HTTP {status}: {detail}" if status else detail)
        self.kind = kind


def failure_kind(status: int, body: str) -> FailureKind:
    if status == 403 and _FLAGGED.search(body):
        return "flagged"
    if "insufficient_quota" in body:  # OpenAI says so with a 429
        return "no_credit"
    if status in (400, 404) and _RESPONSES_ONLY.search(body):
        return "responses_only"
    if status in _KIND_OF_STATUS:
        return _KIND_OF_STATUS[status]
    if _TOO_LONG.search(body):
        return "too_long"
    if status in (400, 422) and _TEMPERATURE.search(body):
        return "no_temperature"
    return "other_status"


def error_in(text: str) -> dict[str, Any] | None:
    """The error that a reply's body holds, at its top or in its choice."""
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        return None
    match body:
        case {"error": error} | {"choices": [{"error": error}, *_]} if error:
            return error if isinstance(error, dict) else {"message": error}
    return None


def status_of(error: dict[str, Any]) -> int:
    """The status of an error that came inside an HTTP 200.

    OpenRouter gives it as the code. Others name the error, and one with no known name is taken
    for the server's own.
    """
    code = str(error.get("code"))
    if re.fullmatch(r"[45][0-9][0-9]", code):
        return int(code)
    is_refusal = "invalid" in f"{code} {error.get('type')}"
    return 400 if is_refusal or failure_kind(400, str(error)) != "other_status" else 500
