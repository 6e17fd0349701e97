"""Shorten results and earlier turns for a model, with a marker at each cut."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

_AROUND_A_TURN = 25  # characters that say who speaks


def cut_middle(text: str, limit: int) -> str:
    """Keep both ends: a result's own notices often stand last."""
    if len(text) <= limit:
        return text
    tail = limit // 5
    marker = f"\n[... {len(text) - limit:,} characters cut ...]\n"
    return text[: limit - tail] + marker + text[len(text) - tail :]


def latest_turns(history: Sequence[Mapping[str, Any]], limit: int) -> list[tuple[str, str]]:
    """Each turn's question and answer as text, in about `limit` characters.

    If they do not all fit, each is shortened so that several do, and the oldest are left out.
    """
    turns = [(turn["question"], _as_text(turn["answer"])) for turn in history]
    if sum(map(_size, turns)) <= limit:
        return turns
    kept: list[tuple[str, str]] = []
    room = limit
    for question, answer in reversed(turns):
        turn = cut_middle(question, limit // 5), cut_middle(answer, limit // 5)
        room -= _size(turn)
        if room < 0 and kept:
            marker = f"[... {len(turns) - len(kept)} earlier turns cut ...]\n"
            kept[-1] = marker + kept[-1][0], kept[-1][1]
            break
        kept.append(turn)
    return kept[::-1]


def _as_text(answer: Any) -> str:
    return answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)


def _size(turn: tuple[str, str]) -> int:
    return _AROUND_A_TURN + sum(map(len, turn))
