"""The one reader of the benchmark's records: inputs, gold and predictions."""

import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from pydantic import ValidationError
from pydantic_core import PydanticSerializationError

from domains.model import Call, Record, Turn
from domains.published.calls import as_list, decode_text, first_of, read_calls
from domains.published.files import RecordFile
from domains.published.json_stream import read_values

OnProblem = Callable[[str], None]

_ID_KEYS = ("uuid", "sample_id", "id", "name")


class Item(Record):
    """One record, whatever its layout. All but `history` is about its last turn."""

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


def read_items(
    file: RecordFile, on_problem: OnProblem, *, predicted: bool = False
) -> Iterator[Item]:
    """Stream a file's records. Each bad one is reported, with its place, and left out."""
    for place, record in read_records(file, on_problem):
        try:
            item = _item(_one_side(record, predicted), place, file.domain)
            # What cannot be stored and read back must fail here, where it is one record's fault.
            item = Item.model_validate_json(item.model_dump_json())
        except (ValidationError, PydanticSerializationError, RecursionError):
            on_problem(f"{place}: it is nested too deeply, or holds a value of the wrong kind.")
        except ValueError as error:
            on_problem(f"{place}: {error}.")
        else:
            yield item


def read_records(file: RecordFile, on_problem: OnProblem) -> Iterator[tuple[str, dict[str, Any]]]:
    number = 0
    try:
        with file.open() as stream:
            for line, value, fault in read_values(stream, file.path):
                for record in _unwrap(value):
                    number += 1
                    place = f"{file.path}, record {number} (line {line})"
                    if isinstance(record, dict):
                        yield place, record
                    else:
                        on_problem(f"{place}: {fault or 'it is not a JSON object'}.")
    except UnicodeError:
        on_problem(f"{file.path} is not text in one encoding. Save it as UTF-8.")
    # zipfile raises RuntimeError for a password or an unknown compression.
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        on_problem(f"Cannot read {file.path}: {error}.")


def _unwrap(value: Any) -> list[Any]:
    """Some tools save a suite: an object around the list of records."""
    if not isinstance(value, dict):
        return [value]
    if "test_cases" in value:
        return as_list(value["test_cases"])
    lists = [part for part in value.values() if isinstance(part, list)]
    is_suite = "uuid" not in value and len(lists) == 1
    has_records = is_suite and any(isinstance(x, dict) and "uuid" in x for x in lists[0])
    return lists[0] if has_records else [value]


def _one_side(record: dict[str, Any], predicted: bool) -> dict[str, Any]:
    """A record may hold a run's output beside the gold, and neither may pass for the other."""
    if not predicted:
        return {**record, "output": None} if record.get("ground_truth") else record
    return {**record, "ground_truth": None} if {"output", "status"} <= record.keys() else record


def _item(record: dict[str, Any], place: str, domain: str | None) -> Item:
    id = first_of(record, *_ID_KEYS)
    if not isinstance(id, str | int) or not str(id).strip():
        raise ValueError("it has no uuid")
    domain = first_of(record, "domain", "dataset_name") or domain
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
    return Item(
        place=place,
        id=str(id).strip(),
        domain=domain.strip(),
        question=last.get("query") or "",
        turn_id=_number(int, last.get("turn_id")),
        history=tuple(Turn(question=t.get("query") or "", answer=t.get("answer")) for t in earlier),
        policy=policy if policy and str(policy).strip() else None,
        answered=bool(answered) or "status" in record,
        answer=result.get("answer"),
        calls=tuple(read_calls(result)),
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
