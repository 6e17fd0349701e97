"""What an agent is told of its task: the task's fields, and a prompt that words them."""

from typing import Any

from domains.model import Task
from mcp_server.episode import LiveEpisode
from mcp_server.short_replies import cut_to_fit, fits
from vakra_common.errors import shorten
from vakra_common.excerpts import latest_turns
from vakra_common.replies import HOW_TO_ANSWER

HISTORY_CHARACTERS = 16_000  # some published histories run to megabytes
_LEAST_HISTORY = 1_000
_SHORT_ADVICE = 2_000  # characters; under tool search, a reply must leave room for the question

# A harness hides the control tools from its model, so only _SEARCH may name one.
_ROLE = (
    "Answer the question below from data that only your tools can reach. Call tools to get the "
    "facts; never guess. If a call fails, correct it."
)
_TABLES = (
    'Unless the starting table is already open, open it with get_data(tool_universe_id="{}"). '
    "Table tools return a handle and a preview of three rows. Make one call at a time, and pass "
    "the handle to the next tool as data_label."
)
_SEARCH = (
    "Find the tools that you need with find_tools, one need at a time: a lookup, a table operation "
    "such as a filter or a sort, or a search of documents. Run them with call_tool."
)


def briefing(
    task: Task, episode: LiveEpisode, *, history_in_prompt: bool, tool_search: bool
) -> dict[str, Any]:
    def fields(history: list[dict[str, Any]], room: int) -> dict[str, Any]:
        turns = latest_turns(history, room) if history_in_prompt else []
        return _fields(task, episode, history, _prompt(task, episode, turns, tool_search))

    history, room = [turn.model_dump() for turn in task.history], HISTORY_CHARACTERS
    whole = fields(history, room)
    if not tool_search or fits(whole):
        return whole
    # The earlier turns give way first, and before all their second copy, which no model needs.
    while True:
        turns = [] if history_in_prompt else latest_turns(history, room)
        kept = [{"question": question, "answer": answer} for question, answer in turns]
        shorter = fields(history, room) | {"history": kept}
        if fits(shorter) or (room := room * 3 // 4) < _LEAST_HISTORY:
            return dict(cut_to_fit(shorter))


def _fields(
    task: Task, episode: LiveEpisode, history: list[dict[str, Any]], prompt: str
) -> dict[str, Any]:
    return {
        "task_id": task.id,
        "capability": task.capability,
        "split": task.split,
        "question": task.question,
        "policy": episode.policy.text,
        "tool_universe_id": task.universe_id,
        "prompt": prompt,
        "history": history,  # after the rest, for clients that cut a long reply
    }


def _prompt(task: Task, episode: LiveEpisode, turns: list[tuple[str, str]], search: bool) -> str:
    parts = [_ROLE, _SEARCH] if search else [_ROLE]
    opener = episode.toolbox.tools.get("get_data")
    # An agent must not be told to make a call that then counts against it.
    if task.universe_id and opener and not episode.policy.forbids(opener.name, opener.source):
        parts.append(_TABLES.format(task.universe_id))
    # A harness shows its model the prompt, and not what a server said at the handshake.
    if advice := episode.toolbox.domain.pack.manifest.upstream_instructions:
        parts.append(f"About the tools: {shorten(advice, _SHORT_ADVICE) if search else advice}")
    if episode.policy.text:
        parts.append(f"Tool Usage Constraint: {episode.policy.text}")
    if turns:
        said = (f"User: {question}\nAssistant: {answer}" for question, answer in turns)
        parts.append("\n".join(["The conversation so far:", *said]))
    return "\n\n".join([*parts, f"Question: {task.question}", HOW_TO_ANSWER])
