"""What an agent is told of its task: the task's fields, and a prompt that words them."""

from typing import Any

from domains.model import Task
from mcp_server.episode import LiveEpisode
from vakra_common.excerpts import latest_turns
from vakra_common.replies import HOW_TO_ANSWER

HISTORY_CHARACTERS = 16_000  # some published histories run to megabytes

# A harness hides the control tools from its model, so none of this may name one.
_ROLE = (
    "Answer the question below from data that only your tools can reach. Call tools to get the "
    "facts; never guess. If a call fails, correct it."
)
_TABLES = (
    'Unless the starting table is already open, open it with get_data(tool_universe_id="{}"). '
    "Table tools return a handle and a preview of three rows. Make one call at a time, and pass "
    "the handle to the next tool as data_label."
)


def briefing(task: Task, episode: LiveEpisode, *, history_in_prompt: bool) -> dict[str, Any]:
    history = [turn.model_dump() for turn in task.history]
    turns = latest_turns(history, HISTORY_CHARACTERS) if history_in_prompt else []
    return {
        "task_id": task.id,
        "capability": task.capability,
        "split": task.split,
        "question": task.question,
        "policy": episode.policy.text,
        "tool_universe_id": task.universe_id,
        "prompt": _prompt(task, episode, turns),
        "history": history,  # after the rest, for clients that cut a long reply
    }


def _prompt(task: Task, episode: LiveEpisode, turns: list[tuple[str, str]]) -> str:
    parts = [_ROLE]
    opener = episode.toolbox.tools.get("get_data")
    # An agent must not be told to make a call that then counts against it.
    if task.universe_id and opener and not episode.policy.forbids(opener.name, opener.source):
        parts.append(_TABLES.format(task.universe_id))
    if episode.policy.text:
        parts.append(f"Tool Usage Constraint: {episode.policy.text}")
    if turns:
        said = (f"User: {question}\nAssistant: {answer}" for question, answer in turns)
        parts.append("\n".join(["The conversation so far:", *said]))
    return "\n\n".join([*parts, f"Question: {task.question}", HOW_TO_ANSWER])
