"""Keep a reply of --tool-search short enough that no client cuts it."""

import json
from collections.abc import Sequence
from typing import Any

from vakra_common.excerpts import cut_middle

LONGEST_REPLY = 20_000  # characters


def fits(value: Any) -> bool:
    return len(json.dumps(value, ensure_ascii=False)) <= LONGEST_REPLY


def as_many_as_fit(tools: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """The reply of find_tools. Tools whose schemas do not fit are still named."""
    for count in range(len(tools), 0, -1):
        reply: dict[str, Any] = {"tools": tools[:count]}
        if count < len(tools):
            reply["also_found"] = [tool["name"] for tool in tools[count:]]
        if fits(reply) or count == 1:
            return dict(cut_to_fit(reply))
    return {"tools": []}


def cut_to_fit(value: Any) -> Any:
    """Cut the longest texts, lists and objects in it, such as an enum of 1,200 columns."""
    room, cut = LONGEST_REPLY, value
    while not fits(cut):
        room = room * 3 // 4
        cut = _cut(value, room)
    return cut


def _cut(value: Any, room: int) -> Any:
    items = room // 10
    if isinstance(value, str):
        return cut_middle(value, room)
    if isinstance(value, list | tuple):
        marker = [f"[... {len(value) - items:,} more cut ...]"] if len(value) > items else []
        return [_cut(item, room) for item in value[:items]] + marker
    if isinstance(value, dict):
        kept = {key: _cut(item, room) for key, item in [*value.items()][:items]}
        return kept | ({"...": f"{len(value) - items:,} more cut"} if len(value) > items else {})
    return value
