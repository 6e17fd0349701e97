"""Rules that compare an answer with gold, without a model. docs/answers.md explains them."""

from evaluator.answers.check import check_answer
from evaluator.answers.claims import unsupported_claims
from evaluator.answers.comparison import AnswerCheck
from evaluator.answers.refusals import is_refusal

__all__ = ["AnswerCheck", "check_answer", "is_refusal", "unsupported_claims"]
