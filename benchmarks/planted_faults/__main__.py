"""Measure the evaluator on episodes with one planted fault, and on ones with harmless changes.

Run it as `python -m benchmarks.planted_faults`. docs/measurements.md has the method.
"""

import argparse
import os
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from benchmarks.planted_faults.broken_gold import EQUAL_ERRORS, cases_with_broken_gold
from benchmarks.planted_faults.case import Case, cases_of
from benchmarks.planted_faults.faults import FAULTS
from benchmarks.planted_faults.harmless import HARMLESS
from benchmarks.planted_faults.measure import Scored, draw, play_and_score
from domains.catalog import BUILT_IN, open_domain
from domains.compiler import compile_domain

OUTCOMES = (
    *("policy", "tool_selection", "argument_names", "argument_values", "final_response"),
    *("unfinished", "undecided", "pass"),
)
MOST_ROWS = 50
LARGEST_DATABASE = 10_000_000  # bytes; the joins of larger ones would take most of the time
TASKS_A_DATABASE = 60  # each chain's join is opened by the planter, the server and the evaluator
LEAST_ATTRIBUTED = 0.99
MOST_HARMLESS_FAILED = 0.005


def sampled_cases(real_data: Path | None, data: Path, seed: int) -> list[Case]:
    """The built-in's tasks, and a sample of those that each real database compiles to."""
    cases = cases_of(open_domain(BUILT_IN, data), most_rows=MOST_ROWS)
    for database in sorted(real_data.glob("data/databases/*/*.sqlite")) if real_data else ():
        if database.stat().st_size > LARGEST_DATABASE:
            continue
        name = database.stem
        questions = [real_data / "data" / "bird" / f"{split}.json" for split in ("dev", "train")]
        [questions] = [path for path in questions if f'"{name}"' in path.read_text("utf-8")]
        if not (data / name).exists():
            print(f"Compiling {name}", file=sys.stderr)
            compile_domain(
                name, database=database, questions=questions, documents=None, folder=data / name
            )
        own = cases_of(open_domain(name, data), most_rows=MOST_ROWS)
        cases += Random(seed).sample(own, min(len(own), TASKS_A_DATABASE))
    return cases


def print_table(head: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    print()
    for row in (head, ["---"] * len(head), *rows):
        print(f"| {' | '.join(map(str, row))} |")


def report(scored: list[Scored]) -> bool:
    """Print the figures, and say whether both targets are met."""
    matrix = Counter((s.planted.expected, s.got) for s in scored)
    rows = ([e, *(matrix[e, got] or "" for got in OUTCOMES)] for e in OUTCOMES)
    print_table(["expected \\ given", *OUTCOMES], rows)
    drawn = Counter(s.planted.kind for s in scored)
    missed = Counter(s.planted.kind for s in scored if not s.agrees)
    rows = (
        [k.name, k.expected, drawn[k], missed[k] or ""] for k in (*FAULTS, EQUAL_ERRORS, *HARMLESS)
    )
    print_table(["kind", "expected", "episodes", "missed"], rows)
    print("", *(s for s in scored if not s.agrees), sep="\n")

    faults = [s for s in scored if s.planted.kind.expected != "pass"]
    harmless = Counter(s.outcome["verdict"] for s in scored if s.planted.kind.expected == "pass")
    attributed = sum(s.agrees for s in faults) / len(faults)
    failed = harmless["fail"] / harmless.total()
    tasks = {(s.outcome["domain"], s.planted.case.task) for s in scored}
    by_capability = sorted(Counter(s.outcome["capability"] for s in scored).items())
    print(f"\n{len(scored):,} episodes on {len(tasks):,} tasks", end=" ")
    print(f"of {len({domain for domain, _ in tasks})} domains; by capability {dict(by_capability)}")
    print(f"Faults given their stage: {attributed:.2%} of {len(faults):,}")
    print(f"Harmless changes failed: {failed:.2%} of {harmless.total():,}", end=" ")
    print(f"(undecided: {harmless['undecided']})")
    return attributed >= LEAST_ATTRIBUTED and failed <= MOST_HARMLESS_FAILED


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=5_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep packs and traces here")
    options = parser.parse_args()
    real_data = os.environ.get("VAKRA_TEST_DATA")
    if not real_data:
        print("VAKRA_TEST_DATA is not set, so only the built-in domain is used.", file=sys.stderr)
    with TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        data, traces = folder / "data", folder / f"traces-{options.seed}"
        if traces.exists():
            parser.error(f"{traces} holds an earlier run. Delete it, or choose another --seed.")
        cases = sampled_cases(Path(real_data) if real_data else None, data, options.seed)
        episodes = [
            *draw(FAULTS, cases, options.episodes // 2, options.seed),
            *draw(HARMLESS, cases, options.episodes // 2, options.seed),
            *draw(
                [EQUAL_ERRORS], cases_with_broken_gold(data), options.episodes // 100, options.seed
            ),
        ]
        sys.exit(0 if report(play_and_score(episodes, data, traces)) else 1)


if __name__ == "__main__":
    main()
