"""Verdicts on a real model's video_games predictions, beside model-labelled expectations.

Run: VAKRA_TEST_DATA=<folder> VAKRA_UPSTREAM=<checkout> python -m benchmarks.real_predictions
docs/measurements.md has the method.
"""

import json
import os
from collections import Counter
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from domains.catalog import open_domain
from domains.model import Gold
from domains.published.importing.importer import ImportOptions, run_import
from evaluator.outcome import Outcome
from evaluator.predictions import read_attempts
from evaluator.verdicts import evaluate

DOMAIN = "video_games"

# Model-labelled before the rules were run, by reading each answer beside the result of BIRD's
# SQL. These should fail, and the others pass. An id is the second half of a uuid.
FAILURES = {
    "e82b4c02372d": "miscounts a list",
    "9d4795cc3f1f": "scales the figure by a unit that it made up",
    "f62c4f764f3e": "scales the figure by a unit that it made up",
    "f596d5db4d24": "drops a few of many items",
    "902cd382acdb": "drops a few of many items",
    "75e8ab8c8c0f": "drops the last item",
    "b44eedf5715d": "reads only part of the table",
    "ec4fcc4caf99": "gives a sample for the whole list",
    "ec526b4d5ee1": "gives a sample for the whole list",
    "333f6992ce98": "uses a wrong threshold, and lists too much",
    "2422df13609b": "names another entity",
    "2f38acb6e03e": "leaves out one of gold's columns",
    "a96647604df2": "differs from gold, whose SQL is doubtful",
    "25534ef64b75": "crashed",
    "87663d19d567": "crashed",
}


def expected_verdict(outcome: Outcome) -> str:
    return "fail" if outcome.task_id.partition("-")[2] in FAILURES else "pass"


def score(test_data: Path, upstream: Path, data: Path) -> list[Outcome]:
    """The predictions come with no gold, so the result of BIRD's SQL is the gold answer."""
    sources = test_data / "data"
    list(run_import(ImportOptions([DOMAIN], upstream, None, sources / "databases", False, data)))
    domain = open_domain(DOMAIN, data)
    questions = json.loads((sources / "bird/train.json").read_text("utf-8"))
    queries = {tuple(q["question"].split()): q["SQL"] for q in questions if q["db_id"] == DOMAIN}
    predictions = sources / f"vakra/predictions/capability_2/{DOMAIN}.json"
    outcomes = []
    for attempt in read_attempts([predictions], None, data).attempts:
        rows = domain.database.rows(queries[tuple(attempt.task.question.split())])
        gold = Gold(answer=[list(row) for row in rows])
        outcomes.append(evaluate(replace(attempt, gold=gold), domain))
    return outcomes


def main() -> None:
    test_data, upstream = (Path(os.environ[name]) for name in ("VAKRA_TEST_DATA", "VAKRA_UPSTREAM"))
    with TemporaryDirectory() as data:
        outcomes = score(test_data, upstream, Path(data))
    for outcome in outcomes:
        print(outcome.task_id, expected_verdict(outcome), outcome.verdict, outcome.reason)
    print()
    counts = Counter((expected_verdict(outcome), outcome.verdict) for outcome in outcomes)
    for (expected, verdict), count in sorted(counts.items()):
        print(f"labelled {expected}, given {verdict}: {count}")


if __name__ == "__main__":
    main()
