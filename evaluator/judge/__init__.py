"""An optional model judge, for what the rules cannot settle."""

from evaluator.judge.judge import Judge, JudgeError
from evaluator.judge.prompts import Ruling

__all__ = ["Judge", "JudgeError", "Ruling"]
