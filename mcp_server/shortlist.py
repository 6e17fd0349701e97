"""Keep the tools nearest a question, for model APIs that take only so many."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from domains.tools.tool import Tool
from domains.tools.vocabularies import TABLE_TOOL_NAMES
from vakra_common.errors import InputError

if TYPE_CHECKING:
    from domains.embedding import Vectors


def shortlist(tools: Sequence[Tool], question: str | None, size: int, *, taken: int) -> list[Tool]:
    """At most `size - taken` tools, nearest first. With no question, the first ones."""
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
        from domains.embedding import embed

        [target] = embed([question])  # unit vectors, so their product is the cosine
        others.sort(key=lambda tool: -float(_vector(f"{tool.name}: {tool.description}") @ target))
    # Getters repeat a question's words, and on a wide table would crowd out the filters and sorts.
    if sum(tool.name in TABLE_TOOL_NAMES for tool in others) <= room // 2:
        others.sort(key=lambda tool: tool.name not in TABLE_TOOL_NAMES)
    return kept + others[:room]


def _always_stays(tool: Tool) -> bool:
    return tool.family == "retriever" or tool.name == "get_data"  # no chain starts without it


@lru_cache(maxsize=16_384)
def _vector(text: str) -> "Vectors":
    from domains.embedding import embed

    return embed([text]).ravel()
