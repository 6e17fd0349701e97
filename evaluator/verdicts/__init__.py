"""Give one attempt its verdict. docs/verdicts.md has the rules."""

from evaluator.verdicts.decide import evaluate
from evaluator.verdicts.traces import attempt_from_trace

__all__ = ["attempt_from_trace", "evaluate"]
