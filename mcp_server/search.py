"""Choose tools by what a text asks for: a shortlist, and the search of find_tools."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from domains.model import Task
from domains.tools.tool import Tool
from domains.tools.vocabularies import TABLE_TOOL_NAMES
from vakra_common.errors import InputError

if TYPE_CHECKING:
    from domains.embedding import Vectors

TOOLS_FOUND = 20
_PHRASE, _LONGEST_QUESTION = 6, 90  # words


def shortlist(tools: Sequence[Tool], question: str | None, size: int, *, taken: int) -> list[Tool]:
    """For model APIs that take only so many tools: at most `size - taken`, nearest first.

    With no question, the first ones.
    """
    kept = [tool for tool in tools if _always_stays(tool)]
    others = [tool for tool in tools if not _always_stays(tool)]
    room = size - taken - len(kept)
    if room >= len(others):
        return list(tools)
    if room < 0:
        raise InputError(
            f"A shortlist of {size} is too short: {size - room} tools always stay "
            "(the control tools, the retrievers and get_data). Ask for more."
        )
    if question is not None:
        others = _nearest_first(others, question)
    # Getters repeat a question's words, and on a wide table would crowd out the filters and sorts.
    if sum(tool.name in TABLE_TOOL_NAMES for tool in others) <= room // 2:
        others.sort(key=lambda tool: tool.name not in TABLE_TOOL_NAMES)
    return kept + others[:room]


def search(tools: Sequence[Tool], query: str) -> list[Tool]:
    """The tools that the query names, then those of its words or its operation, then the nearest.

    The retrievers are always found: nothing in their descriptions is near any one question.
    """
    names = {query.strip().lower(), *re.findall(r"[\w-]+", query.lower())}
    words = _words(query)

    def rank(tool: Tool) -> tuple[bool, bool]:
        fits = words <= _words(tool.name) or tool.operation in words
        return tool.name.lower() not in names, not fits

    ranked = sorted(_nearest_first(tools, query), key=rank)
    return ranked[:TOOLS_FOUND] + [t for t in ranked[TOOLS_FOUND:] if t.gives == "passages"]


def within_reach(tools: Sequence[Tool], task: Task) -> list[Tool]:
    """What a fair search gives: one for the question, for a phrase of it, or for a kind of tool.

    A phrase stands for one hop, and a follow-up leans on the question before it. The kinds are the
    table operations, which the prompt tells of.
    """
    queries = [task.question, *(turn.question for turn in task.history[-1:])]
    words = task.question.split()[:_LONGEST_QUESTION]
    queries += (" ".join(words[i : i + _PHRASE]) for i in range(0, len(words) - 2, _PHRASE // 2))
    found = {tool for query in queries for tool in search(tools, query)}
    return [t for t in tools if t in found or _always_stays(t) or t.name in TABLE_TOOL_NAMES]


def _nearest_first(tools: Sequence[Tool], text: str) -> list[Tool]:
    from domains.embedding import embed

    [target] = embed([text])  # unit vectors, so their product is the cosine
    return sorted(tools, key=lambda t: -float(_vector(f"{t.name}: {t.description}") @ target))


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.lower()))


def _always_stays(tool: Tool) -> bool:
    return tool.gives == "passages" or tool.name == "get_data"  # no chain starts without it


@lru_cache(maxsize=16_384)
def _vector(text: str) -> "Vectors":
    from domains.embedding import embed

    return embed([text]).ravel()
