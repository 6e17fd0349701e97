"""Verdicts on episodes that a model played blind, beside the labels that it gave them.

Run: python -m benchmarks.labelled_episodes FOLDER [--data DIR] [--misses]
FOLDER holds traces/ and labels.jsonl. docs/measurements.md has the method.
"""

import argparse
import json
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from domains.catalog import open_domain
from domains.domain import Domain
from evaluator.attempt import Attempt
from evaluator.outcome import Outcome
from evaluator.verdicts import attempt_from_trace, evaluate
from tracestore import list_episodes, load_traces

GRADES = ("right", "undecided", "wrong pass", "wrong fail", "wrong stage")


@dataclass(frozen=True)
class LabelledEpisode:
    attempt: Attempt
    domain: Domain
    label: dict[str, Any]

    def answering(self, answer: Any) -> Outcome:
        return evaluate(replace(self.attempt, answer=answer), self.domain)

    def grade(self, outcome: Outcome) -> str:
        expected = self.label["expected"]
        if outcome.verdict == "undecided":
            return "undecided"
        if (outcome.stage or outcome.verdict) in expected:
            return "right"
        if outcome.verdict == "pass":
            return "wrong pass"
        return "wrong fail" if expected == ["pass"] else "wrong stage"

    def answers(self) -> dict[str, Any]:
        """As prose alone, and with the last line that the prompt asks for."""
        prose, line = self.attempt.answer, f"ANSWER: {self.label.get('final')}"
        if self.label.get("final") is None:
            return {"prose": prose}
        prose = prose.rstrip().removesuffix(line).rstrip()
        return {"prose": prose, "marked": f"{prose}\n\n{line}"}


@contextmanager
def sound_episodes(folder: Path, data: Path | None = None) -> Iterator[list[LabelledEpisode]]:
    """Those whose gold is sound. A folder's own packs are copied, as opening may rebuild one."""
    lines = (folder / "labels.jsonl").read_text("utf-8").splitlines()
    labels = {label["episode_id"]: label for label in map(json.loads, lines)}
    with TemporaryDirectory() as scratch:
        if data is None:
            data = Path(scratch, "episodes", "data")
            shutil.copytree(folder / "data", data, copy_function=shutil.copyfile)
            for path in (data, *data.iterdir()):
                path.chmod(0o755)
            Path(scratch, "data").symlink_to(folder.resolve().parent / "data")  # their databases
        domain_of = cache(lambda name, fingerprint: open_domain(name, data, fingerprint))
        episodes = []
        for trace in load_traces(list_episodes([folder / "traces"]).entries):
            label = labels.get(trace.episode.id)
            if label and not label["faulty_gold"]:
                domain = domain_of(trace.episode.domain, trace.episode.pack_fingerprint)
                attempt = attempt_from_trace(trace, domain.pack)
                episodes.append(LabelledEpisode(attempt, domain, label))
        yield episodes


def measure(episodes: list[LabelledEpisode], *, show: bool = False) -> dict[str, Counter[str]]:
    counts: dict[str, Counter[str]] = {"prose": Counter(), "marked": Counter()}
    for episode in episodes:
        for form, answer in episode.answers().items():
            outcome = episode.answering(answer)
            counts[form][grade := episode.grade(outcome)] += 1
            if show and grade != "right":
                print(f"{outcome.episode_id[:8]} {form}: {grade}, not {episode.label['expected']}")
                print(f"  {outcome.reason}")
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--data", type=Path, help="the packs, if they are not in FOLDER/data")
    parser.add_argument("--misses", action="store_true", help="show each verdict that is not right")
    options = parser.parse_args()
    with sound_episodes(options.folder, options.data) as episodes:
        counts = measure(episodes, show=options.misses)
    failing = sum("pass" not in episode.label["expected"] for episode in episodes)
    print(f"\n{len(episodes)} episodes with sound gold, {failing} of them labelled as failures")
    print(f"| Answer | Episodes | {' | '.join(GRADES)} |\n|---{'|---:' * (len(GRADES) + 1)}|")
    for form, count in counts.items():
        shares = (f"{count[grade]} ({count[grade] / (count.total() or 1):.1%})" for grade in GRADES)
        print(f"| {form} | {count.total()} | {' | '.join(shares)} |")


if __name__ == "__main__":
    main()
