"""How the terminal and the page word what to fix first, and what repair showed."""

from evaluator.causes import Cause
from evaluator.outcome import Outcome, cause_of
from evaluator.report.fix_first import FixFirst
from evaluator.report.repairs import StageRepair
from evaluator.report.summary import RunSummary
from evaluator.report.wording import label, points
from vakra_common.errors import counted


def heading(fix: FixFirst) -> str:
    where = f"at {fix.stage}" if fix.stage else "unfinished"
    return f"{label(fix.cause)} ({counted(fix.episodes, 'episode')}, {where})"


def worth(run: RunSummary) -> str | None:
    fix = run.fix_first
    if fix and fix.rests_on == "repair":
        best = run.repairs[0]
        low, high = map(points, best.interval)
        return (
            f"Mending {best.stage} is worth {best.gain * 100:.1f} points of accuracy "
            f"(95% interval {low} to {high})."
        )
    if fix and fix.stage and not run.repairs:
        return "Not measured: a first break may hide a second. vakra-run --repair finds out."
    return None


def gain(repair: StageRepair) -> str:
    low, high = map(points, repair.interval)
    return f"{points(repair.gain)} (95% interval {low} to {high})"


def repair_story(repair: StageRepair) -> str:
    """What became of one stage's failures."""
    if not repair.played:
        return (
            f"Not played: {counted(repair.episodes, 'episode')} had the evidence and gave a "
            "wrong answer, so there is no call to put in. Right answers would win this much."
        )
    of_all = f"{repair.played:,} of " * (repair.played < repair.episodes)
    said = [
        f"Played {of_all}{counted(repair.episodes, 'failure')} again.",
        f"Repaired, {_passes(repair.repaired)} passed; with no repair, {_passes(repair.controls)}.",
    ]
    if ends := [f"{name} {n:,}" for name, n in repair.repaired.items() if name != "pass"]:
        said.append(f"Broke next: {', '.join(ends)}.")
    if repair.luck:
        said.append(f"The {repair.luck * 100:.1f} points won with no repair are not counted.")
    if repair.broke_again:
        said.append(
            f"To mend the {repair.broke_again:,} that broke at this stage again, save these "
            "results and repair once more."
        )
    return " ".join(said)


def _passes(endings: dict[str, int]) -> str:
    return f"{endings.get('pass', 0):,} of {sum(endings.values()):,}"


def about_cause(outcome: Outcome) -> dict[str, str]:
    """By heading. Saved results may name a cause that this release does not know."""
    cause = Cause.__members__.get(cause_of(outcome) or "")
    return {"Meaning": cause.value.meaning, "Advice": cause.value.advice} if cause else {}


def origin(outcome: Outcome) -> str | None:
    if not (of := outcome.repair_of):
        return None
    kind = "a control for" if of.control else f"mends {of.stage} in"
    return f"{kind} episode {of.episode_id}; it counts in no score"
