"""How often the answer rules decide, how often they then agree with people, and how fast.

Run: VAKRA_TEST_DATA=<folder> python -m benchmarks.answers

The labels of NQ301 are by Ehsan Kamalloo, Nouha Dziri, Charles Clarke and Davood Rafiei,
"Evaluating Open-Domain Question Answering in the Era of Large Language Models", ACL 2023.
"""

import hashlib
import json
import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evaluator.answers import check_answer

Labelled = dict[str, Any]


@dataclass(frozen=True)
class Agreement:
    answers: int
    decided: int
    wrong_passes: int
    wrong_fails: int

    @property
    def decided_share(self) -> float:
        return self.decided / self.answers

    @property
    def agreement(self) -> float:
        return 1 - (self.wrong_passes + self.wrong_fails) / self.decided


def read_labelled(test_data: Path) -> list[Labelled]:
    lines = (test_data / "data/judge/nq301.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line) for line in lines]


def is_held_out(row: Labelled) -> bool:
    """Split by question, so that no held-out answer has a twin in the development half."""
    return hashlib.sha256(row["question"].encode()).digest()[0] % 2 == 1


def verdict_on(row: Labelled, *, as_rows: bool = False) -> str:
    """Gold lists alternatives: any one makes an answer correct, and all must make it wrong."""
    verdicts = {
        check_answer(
            row["candidate"], [[gold]] if as_rows else gold, question=row["question"]
        ).verdict
        for gold in row["gold"]
    }
    return next(verdict for verdict in ("correct", "unsure", "wrong") if verdict in verdicts)


def measure(rows: list[Labelled], *, as_rows: bool = False) -> Agreement:
    pairs = [(verdict_on(row, as_rows=as_rows), row["acceptable"]) for row in rows]
    return Agreement(
        answers=len(pairs),
        decided=sum(verdict != "unsure" for verdict, _ in pairs),
        wrong_passes=pairs.count(("correct", False)),
        wrong_fails=pairs.count(("wrong", True)),
    )


def cpu_seconds(answers: list[str], gold: Any) -> float:
    """For one answer. Each has a question of its own, so that nothing is cached."""
    start = time.process_time()
    for number, answer in enumerate(answers):
        check_answer(answer, gold, question=f"How many matches did team {number + 10} win?")
    return (time.process_time() - start) / len(answers)


def print_speed() -> None:
    bare = cpu_seconds(["4"] * 1000, [[3]])
    sentence = cpu_seconds([f"Team {number + 10} won **3** matches." for number in range(1000)], 3)
    print(f"A bare value: {bare * 1e6:.0f} µs. A sentence: {sentence * 1e6:.0f} µs.")
    tables = [[[f"Team T{number}", number + 50] for number in range(n)] for n in (10_000, 100_000)]
    small, large = (
        cpu_seconds(["\n".join(f"- {name}: {wins}" for name, wins in rows)], rows)
        for rows in tables
    )
    print(f"100,000 rows as bullets: {large:.1f} s, {large / small:.1f} times 10,000 rows.")


def main() -> None:
    if not os.environ.get("VAKRA_TEST_DATA"):
        raise SystemExit("Set VAKRA_TEST_DATA to the folder that holds data/judge/nq301.jsonl.")
    rows = read_labelled(Path(os.environ["VAKRA_TEST_DATA"]))
    results = {
        "development half": measure([row for row in rows if not is_held_out(row)]),
        "held-out half": measure([row for row in rows if is_held_out(row)]),
        "all": measure(rows),
        "all, gold read as database rows": measure(rows, as_rows=True),
    }
    print("| NQ301 | Answers | Decided | Agreement | Wrong passes | Wrong fails |")
    print("|---|---:|---:|---:|---:|---:|")
    for name, result in results.items():
        print(
            f"| {name} | {result.answers:,} | {result.decided_share:.1%} | {result.agreement:.2%} "
            f"| {result.wrong_passes} | {result.wrong_fails} |"
        )
    print_speed()


if __name__ == "__main__":
    main()
