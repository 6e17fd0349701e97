"""The words and number formats that the terminal and the HTML page share."""

import json

from evaluator.causes import Cause
from evaluator.outcome import Finding, Outcome, ShownCall, cause_of, ending, suspicions
from evaluator.report.disputes import Dispute
from evaluator.report.readers import ReaderTally
from evaluator.report.score import Comparison, Flip, Score
from evaluator.report.summary import RunSummary, Summary, costs
from vakra_common.errors import counted, shorten

_CAPABILITIES = {1: "API chaining", 2: "tool selection", 3: "multi-hop", 4: "multi-source"}
_LABELS = {
    "slot": "SLOT",
    "sel": "SEL",
    "no_policy": "no policy",
    "none": "no updates to answer",
    "updates_answer": "policy updates answer",
    "unknown": "effect not known",
    "look_alike_tool": "look-alike tool",
    "cross_source_alignment": "cross-source alignment",
}
_READ_AS = {
    "value": "a value, compared with gold as data",
    "prose": "prose, by the rules",
    "judge": "the judge's ruling",
    "label": "a label, which overrules the evaluator",
}
_SERIOUS = {
    Cause.pack_changed: "recorded on another version of the pack",
    Cause.evaluator_bug: "because of a bug in vakra-eval",
}

CHECK_GOLD = (
    "Gold may be wrong there, or the runs may share a mistake. --labels can mark faulty gold."
)
WHY_THE_FUNNEL_DIFFERS = (
    "The funnel demands gold's own route and checks all tools before any argument, so it differs "
    "from the stage counts, which take each episode's first break and accept any sound route."
)


def label(name: object) -> str:
    """One of our own identifiers, as words."""
    return _LABELS.get(str(name), str(name).replace("_", " "))


def capability(number: int) -> str:
    return f"{number} {_CAPABILITIES.get(number, '')}".strip()


def percent(rate: float, places: int = 1) -> str:
    """Never rounded to all or to nothing."""
    step = 0.01 / 10**places
    return f"{min(max(rate, step), 1 - step) if 0 < rate < 1 else rate:.{places}%}"


def interval(score: Score) -> str:
    low, high = score.interval
    return f"{low * 100:.0f}-{high:.0%}"


def amount(name: str, value: float) -> str:
    return f"{value:,.2f}" if name == "seconds" else f"{value:,.0f}"


def title(run: RunSummary | Outcome | Comparison) -> str:
    return f"{run.run} ({run.split})" if run.split else run.run


def breakdowns(run: RunSummary) -> dict[str, dict[str, Score]]:
    """The ways to split a run's accuracy that have more than one row, by heading."""
    if not run.score.decided:
        return {}
    tables = {
        "capability": {capability(c): s for c, s in run.by_capability.items()},
        "tag": run.by_tag,
        "hops": {counted(hops, "hop"): score for hops, score in run.by_hops.items()},
        "policy": {label(name): score for name, score in run.by_policy.items()},
        "vocabulary": {label(name): score for name, score in run.by_vocabulary.items()},
        "domain": run.by_domain,
    }
    return {
        heading: rows
        for heading, rows in tables.items()
        if len(rows) > 1
        or (heading in ("capability", "tag", "policy") and list(rows) not in ([], ["no policy"]))
    }


def causes(run: RunSummary, stage: str) -> dict[str, int]:
    """The causes of one stage, of "unfinished" or of "undecided", commonest first."""
    if stage == "unfinished":
        return run.unfinished_causes
    if stage == "undecided":
        return run.undecided_causes
    return {cause.cause: cause.episodes for cause in run.causes if cause.stage == stage}


def bounds(run: RunSummary) -> str | None:
    score = run.score
    if not score.undecided or not score.decided:
        return None
    return (
        f"{score.undecided:,} undecided, counted as no pass: accuracy is between "
        f"{percent(score.accuracy)} and {percent(score.upper_bound)}."
    )


def coverage(run: RunSummary) -> str | None:
    attempted, tasks = run.coverage.attempted, run.coverage.tasks
    if attempted == tasks:
        return None
    overall = f"; over all of them, accuracy is {percent(run.coverage.accuracy)}"
    note = f"Attempted {attempted:,} of {counted(tasks, 'task')} in scope"
    return f"{note}{overall if run.score.decided else ''}."


def notes(run: RunSummary) -> list[str]:
    """What a reader must know before trusting the run's accuracy."""
    found = (bounds(run), _unfinished(run), coverage(run), _prose(run), _second_readings(run))
    return list(filter(None, (_repeats(run), *found, _suspect_gold(run), _overruled(run))))


def _repeats(run: RunSummary) -> str | None:
    score = run.score
    if not score.passed or (share := percent(score.passed / score.episodes)) == percent(
        score.accuracy
    ):
        return None
    return (
        f"{share} of the episodes passed, but some tasks were played more often than others. "
        f"Accuracy is {percent(score.accuracy)} because every task weighs the same."
    )


def _unfinished(run: RunSummary) -> str | None:
    count = run.score.unfinished
    return f"{count:,} unfinished, counted as no pass and at no stage." if count else None


def _prose(run: RunSummary) -> str | None:
    if not (count := run.prose_passes):
        return None
    rest, them = ("pass rests", "it") if count == 1 else ("passes rest", "them")
    advice = f" --judge-all has a judge check {them}."
    return (
        f"{count:,} {rest} on prose, where the right value can sit in a false "
        f"statement.{'' if any(run.second_readings.values()) else advice}"
    )


def _suspect_gold(run: RunSummary) -> str | None:
    if not (count := run.failed_on_suspect_gold):
        return None
    return f"The compiler suspects the gold of {counted(count, 'failed episode')}."


def _second_readings(run: RunSummary) -> str | None:
    if not (read := sum(run.second_readings.values())):
        return None
    return (
        f"The judge read {counted(read, 'answer')} that the rules passed, and overturned "
        f"{run.second_readings['overturned']:,}."
    )


def _overruled(run: RunSummary) -> str | None:
    labels = run.labels
    if not labels.episodes:
        return None
    faulty = f" Gold is marked faulty in {labels.faulty_gold:,}." if labels.faulty_gold else ""
    covered = counted(labels.episodes, "episode")
    return f"Labels cover {covered}, and overrule {labels.overruled:,}.{faulty}"


def readers(run: RunSummary) -> dict[str, ReaderTally]:
    """Those that gave a verdict on a labelled episode."""
    both = {"rules": run.labels.rules, "judge": run.labels.judge}
    return {name: agreement for name, agreement in both.items() if agreement.episodes}


def marks(agreement: ReaderTally) -> list[str]:
    counts = (agreement.right, agreement.wrong, agreement.undecided)
    return [f"{count:,} ({percent(count / agreement.episodes)})" for count in counts]


def change(before: str, after: str) -> str:
    return f"{label(before)} to {label(after)}"


def side_claims(run: RunSummary) -> str | None:
    if not (count := run.with_unsupported_claims):
        return None
    return f"{counted(count, 'answer')} with a number or date that is likely invented"


def alarms(summary: Summary) -> list[str]:
    """Causes of undecided episodes that must not go unseen among commoner ones."""
    return [
        f"Run {title(run)} has {counted(count, 'undecided episode')}, {why}."
        for run in summary.runs
        for cause, why in _SERIOUS.items()
        if (count := run.undecided_causes.get(cause.name))
    ]


def finding(comparison: Comparison) -> str:
    return " ".join(filter(None, (difference(comparison), left_out(comparison))))


def difference(comparison: Comparison) -> str:
    if not comparison.tasks:
        return "No task was decided in both runs, so they cannot be compared."
    flips = f"{len(comparison.better):,} better, {len(comparison.worse):,} worse"
    if not comparison.conclusive:
        low, high = map(points, comparison.bounds)
        shared = counted(comparison.tasks + comparison.undecided, "shared task")
        return (
            f"Too much is undecided to compare the runs: {comparison.undecided:,} of {shared}. "
            f"The difference could be anything from {low} to {high} points. "
            f"Of the other {comparison.tasks:,}: {flips}."
        )
    low, high = map(points, comparison.interval)
    p_value = "p < 0.001" if comparison.p_value < 0.001 else f"p = {comparison.p_value:.3f}"
    return (
        f"{points(comparison.difference)} points on {counted(comparison.tasks, 'shared task')} "
        f"(95% interval {low} to {high}): {flips}. "
        f"That is {'more than' if comparison.significant else 'within'} noise ({p_value})."
    )


def left_out(comparison: Comparison) -> str:
    said = []
    if comparison.conclusive and comparison.left_out:
        said.append(f"{comparison.left_out:,} left out: undecided, or in one run only.")
    for run, causes in (
        (comparison.baseline, comparison.baseline_undecided_causes),
        (comparison.run, comparison.run_undecided_causes),
    ):
        if causes:
            listed = ", ".join(f"{label(name)} {count:,}" for name, count in causes.items())
            episodes = counted(sum(causes.values()), "undecided episode")
            said.append(f"Run {run} has {episodes} ({listed}).")
    return " ".join(said)


def points(change: float) -> str:
    return f"{change * 100:+.1f}"


def flip(task: Flip) -> str:
    """Over trials, a task can get worse and still fail most often at the same stage."""
    if task.trials == (1, 1):
        return f"{label(task.before)} → {label(task.after)}"
    return " → ".join(map("{}/{}".format, task.passed, task.trials)) + " passed"


def place(outcome: Outcome) -> str:
    parts = (
        outcome.domain,
        outcome.split,
        outcome.capability and f"capability {outcome.capability}",
        outcome.vocabulary and label(outcome.vocabulary),
        outcome.hops and counted(outcome.hops, "hop"),
        *outcome.tags,
    )
    return ", ".join(str(part) for part in parts if part)


def reason(outcome: Outcome) -> str:
    doubt = " ".join(suspicions(outcome))
    return f"{outcome.reason}. Gold is suspect: {doubt}" if doubt else outcome.reason


def dispute(task: Dispute) -> str:
    passed = f" It passed in {counted(task.passed, 'run')}." if task.passed else ""
    return (
        f"Runs {', '.join(task.runs)} agree on {shorten(task.answer, 80)}, but gold has "
        f"{shorten(task.gold_answer or '', 80)}.{passed}"
    )


def cause_name(outcome: Outcome) -> str | None:
    name = cause_of(outcome)
    return name and label(name)


def meaning(cause: str) -> str:
    """Empty for a cause that only a later release knows."""
    return Cause[cause].value.meaning if cause in Cause.__members__ else ""


def cause(outcome: Outcome) -> str | None:
    if not (first := outcome.first_break):
        return None
    parts = (
        label(first.cause),
        first.step and f"gold's step {first.step}",
        first.hop and f"hop {first.hop}",
        first.bottleneck and f"bottleneck: {label(first.bottleneck)}",
        outcome.policy_failure and f"a {outcome.policy_failure} failure",
    )
    return ", ".join(str(part) for part in parts if part)


def verdict(outcome: Outcome | Finding) -> str:
    if ending(outcome) == "unfinished":
        return "fail, unfinished"
    return f"fail at {outcome.stage}" if outcome.stage else outcome.verdict


def reading(outcome: Outcome) -> dict[str, str]:
    """How the answer was read, and what a second reader made of it, by heading."""
    facts = {}
    if outcome.answer_read_as:
        facts["Read as"] = _READ_AS[outcome.answer_read_as]
    if outcome.second_reading:
        facts["Judge"] = f"{outcome.second_reading} the rules' pass"
    if before := outcome.overruled:
        facts["Overruled"] = f"{verdict(before)}, by the {before.by}: {before.reason}"
    elif given := outcome.label:
        says = "gold is faulty" if given.faulty_gold else "agrees"
        facts["Label"] = f"{says}: {given.note}" if given.note else says
    if outcome.unsupported_claims:
        facts["Side claims"] = f"likely invented: {'; '.join(outcome.unsupported_claims)}"
    return facts


def marked(outcome: Outcome) -> tuple[int | None, int | None]:
    """Which of the agent's calls and of gold's to point at. A wrong answer is no call's fault."""
    first = outcome.first_break
    return (first.call, first.step) if first and outcome.stage != "final_response" else (None, None)


def cost(outcome: Outcome) -> str:
    return ", ".join(f"{amount(name, n)} {label(name)}" for name, n in costs(outcome).items())


def arguments(call: ShownCall) -> str:
    if not isinstance(call.arguments, dict):
        return json.dumps(call.arguments, ensure_ascii=False)
    return ", ".join(f"{k}={json.dumps(v, ensure_ascii=False)}" for k, v in call.arguments.items())
