"""The meaning of `--fail-under`."""

from evaluator.report.summary import Summary
from evaluator.report.wording import percent, title
from vakra_common.errors import counted

_ROUNDING = 1e-9


def shortfalls(summary: Summary, threshold: float) -> list[str]:
    """Why the gate is shut, if it is. Each split must reach the threshold on its own."""
    if not summary.runs and threshold > 0:
        return ["No episode was inside a task, so nothing passed."]
    return [
        f"Run {title(run)} scored {percent(run.coverage.accuracy)} over "
        f"{counted(run.coverage.tasks, 'task')} ({run.coverage.attempted:,} attempted), "
        f"below --fail-under {threshold:g}."
        for run in summary.runs
        if run.coverage.accuracy < threshold - _ROUNDING
    ]
