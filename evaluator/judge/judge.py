"""The questions put to a model, and the rulings that are kept on disk."""

import hashlib
import json
import os
import threading
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from evaluator.judge import prompts
from evaluator.judge.prompts import Ruling, read_ruling
from vakra_common.errors import shorten
from vakra_common.files import cache_folder, write_whole
from vakra_common.llm import KEY_VARIABLE, ModelClient
from vakra_common.llm_failures import ModelError
from vakra_common.llm_truncation import LARGER_CONTEXT
from vakra_common.replies import text_of

_MOST_CHARACTERS = 48_000
_FEWEST_CHARACTERS = 1_500
_MOST_FAILURES = 10


class JudgeError(Exception):
    """The judge gave no ruling. This says nothing about the agent."""


class Judge:
    """Safe to share between threads. Each method gives a ruling or raises `JudgeError`."""

    def __init__(self, url: str, model: str, *, timeout: float = 120, retries: int = 3) -> None:
        from vakra_common.cli import check_url  # scoring without a judge has no use for typer

        address = check_url("The judge's URL, such as http://localhost:8080/v1,", url)
        self._client = ModelClient(address, retries=retries, timeout=timeout)
        self._url, self._model = url.rstrip("/"), model
        self._cache = Path(os.environ.get("VAKRA_JUDGE_CACHE") or cache_folder() / "judge")
        self._failures: deque[str] = deque(maxlen=_MOST_FAILURES)  # in a row
        self._asking: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._lock = threading.Lock()

    def correct(self, *, question: str, answer: Any, gold: Any) -> Ruling:
        """Does the answer say what gold says?"""
        return self._rule(
            prompts.CORRECT, question=question, reference_answer=gold, agent_answer=answer
        )

    def refuses(self, *, question: str, answer: Any) -> Ruling:
        """Does the agent decline to answer?"""
        return self._rule(prompts.REFUSES, question=question, agent_reply=answer)

    def same_evidence(
        self, *, question: str, responses: Sequence[Any], gold_responses: Sequence[Any]
    ) -> Ruling:
        """Do the agent's responses hold what gold's do? Each may come with its call."""
        return self._rule(
            prompts.SAME_EVIDENCE,
            question=question,
            reference_responses=list(gold_responses),
            agent_responses=list(responses),
        )

    def grounded(self, *, question: str, answer: Any, responses: Sequence[Any]) -> Ruling:
        """Do the responses support the answer?"""
        return self._rule(
            prompts.GROUNDED, question=question, responses=list(responses), agent_answer=answer
        )

    def _rule(self, instructions: str, **fields: Any) -> Ruling:
        inputs = [self._url, self._model, instructions, prompts.quote(fields, _MOST_CHARACTERS)]
        key = hashlib.sha256(json.dumps(inputs).encode()).hexdigest()
        path = self._cache / f"{key}.json"  # one file each, so that processes need no lock
        with self._lock:
            turn = self._asking.setdefault(key, threading.Lock())
        with turn:  # equal inputs are asked once, so they cannot get two rulings
            ruling = _load(path)
            if ruling is None:
                ruling = self._ask_until_it_fits(instructions, fields)
                _save(path, ruling)
        return ruling

    def _ask_until_it_fits(self, instructions: str, fields: dict[str, Any]) -> Ruling:
        characters = _MOST_CHARACTERS
        while True:
            data = prompts.quote(fields, characters)
            try:
                return self._ask(instructions, data)
            except ModelError as error:
                if error.kind != "too_long":
                    self._failures.append(_explain(error))
                    raise JudgeError(_explain(error)) from error
                characters = min(characters, len(data)) // 2
                if characters < _FEWEST_CHARACTERS:
                    raise JudgeError(_explain(error)) from error

    def _ask(self, instructions: str, data: str) -> Ruling:
        for reminder in ("", prompts.REMINDER):
            # A dead endpoint must not cost every remaining episode its retries and time-outs.
            if len(failures := list(self._failures)) == _MOST_FAILURES:
                raise JudgeError(
                    f"{failures[-1]}; after {_MOST_FAILURES} failures it was asked no more"
                )
            messages = [
                {"role": "system", "content": instructions + reminder},
                {"role": "user", "content": data},
            ]
            fields = {"response_format": prompts.RESPONSE_FORMAT}
            message = self._client.ask(self._model, messages, fields).message
            self._failures.clear()
            # As it came, first: a ruling's reason may quote a reasoning tag from the agent.
            reply = str(message.get("content"))
            if ruling := read_ruling(reply) or read_ruling(text_of(message)):
                return ruling
        quoted = shorten(self._client.quote(text_of(message) or reply), 80)
        raise JudgeError(f"the judge did not reply with the JSON asked for: {quoted!r}")


def _explain(error: ModelError) -> str:
    said = shorten(str(error))
    return {
        "timeout": "the judge timed out",
        "unreachable": "the judge could not be reached at its URL",
        "not_a_completion": "the judge's URL did not answer with a chat completion",
        "interrupted": f"the judge's provider broke off its chat completion: {said}",
        "truncated": f"the judge's endpoint cut the prompt short: {said}. {LARGER_CONTEXT}",
        "too_long": f"the input is too large for the judge: {said}",
        "wrong_key": f"the judge answered {said} (its key is read from {KEY_VARIABLE})",
    }.get(error.kind, f"the judge answered {said}")


def _load(path: Path) -> Ruling | None:
    """A damaged file is a miss, and is then written afresh."""
    try:
        return read_ruling(path.read_text("ascii"))
    except (OSError, UnicodeDecodeError):
        return None


def _save(path: Path, ruling: Ruling) -> None:
    text = json.dumps({"reason": ruling.reason, "verdict": "yes" if ruling.holds else "no"})
    write_whole(path, [text], fix="Set VAKRA_JUDGE_CACHE to a writable folder.")
