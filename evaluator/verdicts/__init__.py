"""Give one episode its verdict. Start at decide.py; docs/verdicts.md has the rules in words."""

from evaluator.attempt import attempt_from_trace
from evaluator.verdicts.decide import evaluate

__all__ = ["attempt_from_trace", "evaluate"]
