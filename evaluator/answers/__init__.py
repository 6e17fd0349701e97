"""Rules that compare an answer with gold, without a model."""

from evaluator.answers.check import check_answer
from evaluator.answers.claims import unsupported_claims
from evaluator.answers.refusals import is_refusal
from evaluator.answers.result import AnswerCheck

__all__ = ["AnswerCheck", "check_answer", "is_refusal", "unsupported_claims"]
