"""How the rules and the judge fared on the episodes that have labels."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from evaluator.outcome import Label, Outcome, Reader, decided_by, ending


@dataclass(frozen=True)
class ReaderTally:
    """One reader's verdicts, held against the labels."""

    right: int
    wrong: int  # in verdict or in stage
    undecided: int

    @property
    def episodes(self) -> int:
        return self.right + self.wrong + self.undecided


@dataclass(frozen=True)
class Correction:
    before: str  # an `ending`
    after: str
    episodes: int


@dataclass(frozen=True, kw_only=True)
class LabelSummary:
    episodes: int  # that have a label
    faulty_gold: int  # these are in neither reader's figures
    overruled: int
    corrections: list[Correction]  # commonest first
    rules: ReaderTally
    judge: ReaderTally


def summarise_labels(outcomes: Sequence[Outcome]) -> LabelSummary:
    labelled = [(outcome, outcome.label) for outcome in outcomes if outcome.label]
    corrections = Counter(filter(None, map(correction, outcomes)))
    marks = Counter(
        (reader, _mark(said, label))
        for outcome, label in labelled
        if not label.faulty_gold
        for reader, said in _readings(outcome)
    )
    rules, judge = (
        ReaderTally(marks[reader, "right"], marks[reader, "wrong"], marks[reader, "undecided"])
        for reader in ("rules", "judge")
    )
    return LabelSummary(
        episodes=len(labelled),
        faulty_gold=sum(label.faulty_gold for _, label in labelled),
        overruled=corrections.total(),
        corrections=[Correction(*pair, count) for pair, count in corrections.most_common()],
        rules=rules,
        judge=judge,
    )


def correction(outcome: Outcome) -> tuple[str, str] | None:
    """How an overruled episode ended before and after. Faulty gold is told from other doubt."""
    if not outcome.overruled:
        return None
    is_faulty = outcome.label and outcome.label.faulty_gold and outcome.verdict == "undecided"
    return ending(outcome.overruled), "faulty_gold" if is_faulty else ending(outcome)


def _readings(outcome: Outcome) -> Iterator[tuple[Reader, str]]:
    before = outcome.overruled
    yield (before.by, ending(before)) if before else (decided_by(outcome), ending(outcome))
    if outcome.second_reading:
        yield "rules", "pass"


def _mark(said: str, label: Label) -> str:
    if label.accepts(said):
        return "right"
    return "undecided" if said == "undecided" else "wrong"
