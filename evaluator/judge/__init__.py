"""An optional model judge, for what the rules cannot settle."""

from evaluator.judge.judge import Judge
from evaluator.judge.ruling import JudgeError, Ruling

__all__ = ["Judge", "JudgeError", "Ruling"]
