"""The three questions put to a model on an OpenAI-compatible endpoint."""

import os
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from evaluator.judge import prompts
from evaluator.judge.cache import Cache, key_of
from evaluator.judge.ruling import JudgeError, Ruling
from vakra_common.files import cache_folder

_MOST_CHARACTERS = 48_000
_FEWEST_CHARACTERS = 1_500


class Judge:
    """Safe to share between threads. Each method gives a ruling or raises `JudgeError`."""

    def __init__(self, url: str, model: str, *, timeout: float = 120, retries: int = 3) -> None:
        from evaluator.judge.endpoint import Endpoint  # the SDK is slow to import

        self._endpoint = Endpoint(url, model, timeout=timeout, retries=retries)
        self._identity = (url.rstrip("/"), model)
        self._cache = Cache(_cache_folder())
        self._asking: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._lock = threading.Lock()

    def correct(self, *, question: str, answer: Any, gold: Any) -> Ruling:
        """Does the answer say what gold says?"""
        return self._rule(
            prompts.CORRECT, question=question, reference_answer=gold, agent_answer=answer
        )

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
        key = key_of(*self._identity, instructions, prompts.quote(fields, _MOST_CHARACTERS))
        with self._lock:
            turn = self._asking.setdefault(key, threading.Lock())
        with turn:  # equal inputs are asked once, so they cannot get two rulings
            ruling = self._cache.get(key)
            if ruling is None:
                ruling = self._ask(instructions, fields)
                self._cache.put(key, ruling)
        return ruling

    def _ask(self, instructions: str, fields: dict[str, Any]) -> Ruling:
        from evaluator.judge.endpoint import TooLarge

        characters = _MOST_CHARACTERS
        while True:
            data = prompts.quote(fields, characters)
            try:
                return self._endpoint.ask(instructions, data)
            except TooLarge as error:
                characters = min(characters, len(data)) // 2
                if characters < _FEWEST_CHARACTERS:
                    raise JudgeError(f"the input is too large for the judge: {error}") from error


def _cache_folder() -> Path:
    return Path(os.environ.get("VAKRA_JUDGE_CACHE") or cache_folder() / "judge")
