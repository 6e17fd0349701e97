"""Read the calls of one turn, in every layout that gold and prediction files use."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from domains.model import Call, Document, Vocabulary
from domains.replay import SET_UP_CALLS, handle_prefix
from domains.tools.vocabularies import SEL_NAMES, SLOT_NAMES

_RETRIEVER = re.compile(r"query_|retriever_")
_HANDLE = re.compile(r"([a-z]+)_.*_(\d{1,6})")


def first_of(record: dict[str, Any], *keys: str) -> Any:
    """The value under the first of these keys that has one."""
    return next((record[key] for key in keys if record.get(key) is not None), None)


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def read_calls(turn: dict[str, Any]) -> list[Call]:
    """Raises ValueError when something that should be a call is not one."""
    calls = []
    for holder in as_list(first_of(turn, "sequence", "gold_sequence") or [turn]):
        if not isinstance(holder, dict):
            raise ValueError("its sequence is not an object or a list of objects")
        stated = first_of(holder, "tool_call", "tool_calls", "output")
        if holder is not turn and stated is None and "name" in holder:
            stated = holder
        for call, response in _paired(as_list(stated), holder.get("tool_response")):
            calls.append(_call(call, response, holder))
    return calls


def vocabulary_of(calls: Sequence[Call]) -> Vocabulary:
    """SEL if a call names a tool or a getter that SLOT lacks."""
    others = {call.name for call in calls} - SLOT_NAMES - set(SET_UP_CALLS)
    return "sel" if any(name in SEL_NAMES or name.startswith("get_") for name in others) else "slot"


def as_chain(calls: Sequence[Call], universe_id: str) -> list[Call]:
    """A gold chain as packs store it: get_data first, and every table passed by label."""
    has_set_up = bool(calls) and calls[0].name in SET_UP_CALLS
    start = Call(
        name="get_data",
        arguments={"tool_universe_id": universe_id},
        label=calls[0].label if has_set_up else "starting_table_var",
    )
    chain = [start, *calls[has_set_up:]]
    return chain if any(call.label for call in calls) else list(_labelled(chain))


def _labelled(chain: list[Call]) -> Iterator[Call]:
    """Without labels, a reference means the previous table, unless it counts out a handle."""
    made: defaultdict[str, list[str]] = defaultdict(list)
    previous = ""

    def reference(value: Any) -> str:
        handle = _HANDLE.fullmatch(str(value))
        counted = handle and made[handle[1]][int(handle[2]) - 1 : int(handle[2])]
        return f"${counted[0] if counted else previous}$"

    for position, call in enumerate(chain):
        arguments = call.arguments
        if isinstance(arguments, dict):
            arguments = {
                name: reference(value) if name.startswith(("data_label", "data_source")) else value
                for name, value in arguments.items()
            }
        label = f"step_{position}"
        if prefix := handle_prefix(call.name):
            made[prefix].append(previous := label)
        yield Call(name=call.name, arguments=arguments, label=label)


def _paired(calls: list[Any], responses: Any) -> Iterator[tuple[Any, Any]]:
    """Responses are nested as the calls are. Any deeper list is one call's rows."""
    if len(calls) == 1 and not (isinstance(responses, list) and len(responses) == 1):
        responses = [responses]
    if not isinstance(responses, list):
        responses = []
    for index, call in enumerate(calls):
        response = responses[index] if index < len(responses) else None
        if isinstance(call, list):
            yield from _paired(call, response)
        else:
            yield call, response


def _call(stated: Any, response: Any, holder: dict[str, Any]) -> Call:
    if not isinstance(stated, dict) or not isinstance(name := stated.get("name"), str):
        raise ValueError("one of its calls is not an object with a name")
    passages: list[Document] = []
    if _RETRIEVER.match(name):
        passages = _passages(first_of(holder, "gt_chunk", "chunk_info") or response)
    return Call(
        name=name.strip(),
        arguments=_arguments(first_of(stated, "arguments", "args")),
        label=str(stated["label"]) if stated.get("label") else None,
        passages=tuple(passages),
        supplies=holder.get("answer") if passages and "chunk_info" in holder else None,
    )


def _arguments(stated: Any) -> dict[str, Any] | str:
    decoded = decode_text(stated)
    if isinstance(decoded, dict):
        return decoded
    if decoded is None or decoded == "":
        return {}
    return stated if isinstance(stated, str) else json.dumps(stated)


def _passages(response: Any) -> list[Document]:
    if isinstance(decoded := decode_text(response), dict | list):
        response = decoded
    if isinstance(response, dict) and "text" not in response:
        response = first_of(response, "results", "chunks")
    passages = []
    for position, chunk in enumerate(as_list(response)):
        fields = chunk if isinstance(chunk, dict) else {"text": chunk}
        text = fields.get("text")
        if isinstance(text, str) and text.strip() and fields.get("gold_chunk", True):
            passages.append(Document(id=str(fields.get("id", f"gold-{position}")), text=text))
    return passages


def decode_text(value: Any) -> Any:
    """The JSON that a string holds, or else the value as it is."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value
