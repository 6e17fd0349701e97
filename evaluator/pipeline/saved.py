"""The JSON that `--json` prints, and that `vakra-eval` reads back with no replay."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from pydantic import TypeAdapter

from evaluator.pipeline.results import ExpectedTask, Results, Scored, outcome_from, to_json
from vakra_common.errors import InputError
from vakra_common.files import encoding_of, read_text

FORMAT_VERSION = 1

_START = re.compile(r'\s*\{\s*"(results_format|summary|episodes|unattempted)"')


def json_report(results: Results, summary: object) -> Iterator[str]:
    """The report in pieces, with one episode on each line."""
    yield f'{{"results_format": {FORMAT_VERSION},\n"summary": {to_json(summary, indent=2)}'
    lists = {
        "episodes": map(results.text, results.outcomes()),
        "unattempted": map(to_json, results.unattempted()),
    }
    for name, entries in lists.items():
        yield f',\n"{name}": ['
        for index, entry in enumerate(entries):
            yield f"{',' if index else ''}\n{entry}"
        yield "\n]"
    yield "}\n"


def is_saved(path: Path) -> bool:
    """Whether a file starts like the output of `--json`."""
    with path.open("rb") as file:
        start = file.read(256)
    return bool(_START.match(start.decode(encoding_of(start), errors="ignore")))


def read_saved(path: Path, results: Results) -> None:
    try:
        saved = json.loads(read_text(path))
        if saved["results_format"] > FORMAT_VERSION:
            raise InputError(f"{path} was saved by a later release. Upgrade vakra-mcp.")
        for entry in saved["episodes"]:
            started_at = entry["started_at"] and str(entry["started_at"])
            results.add(Scored.of(outcome_from(entry), started_at))
        results.expected += TypeAdapter(list[ExpectedTask]).validate_python(saved["unattempted"])
        results.problems += TypeAdapter(list[str]).validate_python(saved["summary"]["problems"])
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise InputError(
            f"{path} is not a whole result of 'vakra-eval --json'. Save it again."
        ) from error
