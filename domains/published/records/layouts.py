"""Read a record and its calls, in every layout that inputs, gold and predictions use."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from pydantic import ValidationError
from pydantic_core import PydanticSerializationError

from domains.model import Call, Document, Record, Turn
from domains.published.records.files import OnProblem, RecordFile, as_list, read_objects
from domains.published.topics import SERVERS
from domains.values import as_text, decode_text

RETRIEVER_PREFIXES = ("query_", "retriever_")

_ID_KEYS = ("uuid", "sample_id", "id", "name")


class TaskRecord(Record):
    """An input, its gold or a prediction. All but `history` is about its last turn."""

    place: str
    id: str
    domain: str
    question: str = ""
    turn_id: int | None = None
    history: tuple[Turn, ...] = ()
    policy: str | None = None
    answered: bool = False  # an input is not
    answer: Any = None
    calls: tuple[Call, ...] = ()
    failed: bool = False
    error: str | None = None
    seconds: float | None = None

    @property
    def repeat_problem(self) -> str:
        return f"{self.place}: the uuid {self.id} is repeated; its first record counts."


def read_task_records(
    file: RecordFile, on_problem: OnProblem, *, predicted: bool = False
) -> Iterator[TaskRecord]:
    """Stream a file's records. Each bad one is reported, with its place, and left out."""
    for place, stated in read_objects(file, on_problem):
        try:
            record = _task_record(_one_side(stated, predicted), place, file.domain, predicted)
            # What cannot be stored and read back must fail here, where it is one record's fault.
            record = TaskRecord.model_validate_json(record.model_dump_json())
        except (ValidationError, PydanticSerializationError, RecursionError):
            on_problem(f"{place}: it is nested too deeply, or holds a value of the wrong kind.")
        except ValueError as error:
            on_problem(f"{place}: {error}.")
        else:
            yield record


def _one_side(record: dict[str, Any], predicted: bool) -> dict[str, Any]:
    """A record may hold a run's output beside the gold, and neither may pass for the other."""
    if not predicted:
        return {**record, "output": None} if record.get("ground_truth") else record
    return {**record, "ground_truth": None} if {"output", "status"} <= record.keys() else record


def _task_record(
    record: dict[str, Any], place: str, domain: str | None, predicted: bool
) -> TaskRecord:
    id = _first_of(record, *_ID_KEYS)
    if not isinstance(id, str | int) or not str(id).strip():
        raise ValueError("it has no uuid")
    domain = _first_of(record, "domain", "dataset_name") or domain
    if not isinstance(domain, str):
        raise ValueError("it has no domain")
    dialogue = record.get("dialogue")
    asked = _turns(dialogue.get("turns") if isinstance(dialogue, dict) else dialogue)
    answered = _answered_turns(record)
    failed = str(record.get("status")).strip().lower() == "error"
    if not (asked or answered or "status" in record):
        raise ValueError("it has no turns under dialogue, output or ground_truth")
    *earlier, last = asked or answered or [{}]
    result = answered[-1] if answered else {}
    policy = record.get("additional_instructions")
    return TaskRecord(
        place=place,
        id=str(id).strip(),
        domain=domain.strip(),
        question=last.get("query") or "",
        turn_id=_number(int, last.get("turn_id")),
        history=tuple(Turn(question=t.get("query") or "", answer=t.get("answer")) for t in earlier),
        policy=policy if policy and str(policy).strip() else None,
        answered=bool(answered) or "status" in record,
        answer=result.get("answer"),
        calls=tuple(_read_calls(result, keeps_responses=not predicted and domain in SERVERS)),
        failed=failed,
        error=str(record["error"]) if record.get("error") else None,
        seconds=_number(float, record.get("duration_s")),
    )


def _answered_turns(record: dict[str, Any]) -> list[dict[str, Any]]:
    if "gold_answer" in record:  # the earliest samples: one turn, with its calls under "output"
        return [{**record, "query": record.get("input"), "answer": record["gold_answer"]}]
    if "intent" in record and isinstance(expected := record.get("expected_output"), dict):
        answer = decode_text(expected.get("response"))
        return [{**expected, "query": record["intent"], "answer": answer}]
    return _turns(record.get("output") or record.get("ground_truth") or record.get("turns"))


def _turns(value: Any) -> list[dict[str, Any]]:
    turns = as_list(value)
    if not all(isinstance(turn, dict) for turn in turns):
        raise ValueError("one of its turns is not an object")
    return turns


def _number(kind: Callable[[Any], Any], value: Any) -> Any:
    """Neither a turn's id nor a duration is worth losing a record for."""
    with suppress(TypeError, ValueError, OverflowError):
        return kind(value)
    return None


def _read_calls(turn: dict[str, Any], *, keeps_responses: bool) -> list[Call]:
    """Raises ValueError when something that should be a call is not one."""
    calls = []
    for holder in as_list(_first_of(turn, "sequence", "gold_sequence") or [turn]):
        if not isinstance(holder, dict):
            raise ValueError("its sequence is not an object or a list of objects")
        stated = _first_of(holder, "tool_call", "tool_calls", "output")
        if holder is not turn and stated is None and "name" in holder:
            stated = holder
        for call, response in _paired(as_list(stated), holder.get("tool_response")):
            kept = as_text(response) if keeps_responses and response is not None else None
            calls.append(_call(call, response, holder).model_copy(update={"response": kept}))
    return calls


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
    if name.startswith(RETRIEVER_PREFIXES):
        passages = _passages(_first_of(holder, "gt_chunk", "chunk_info") or response)
    return Call(
        name=name.strip(),
        arguments=_arguments(_first_of(stated, "arguments", "args")),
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
        response = _first_of(response, "results", "chunks")
    passages = []
    for position, chunk in enumerate(as_list(response)):
        fields = chunk if isinstance(chunk, dict) else {"text": chunk}
        text = fields.get("text")
        if isinstance(text, str) and text.strip() and fields.get("gold_chunk", True):
            passages.append(Document(id=str(fields.get("id", f"gold-{position}")), text=text))
    return passages


def _first_of(record: dict[str, Any], *keys: str) -> Any:
    """The value under the first of these keys that has one."""
    return next((record[key] for key in keys if record.get(key) is not None), None)
