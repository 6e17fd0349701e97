"""Gold is empty, NULL or zero, and the answer says so in words."""

import re

from evaluator.answers.mentions import Reading
from evaluator.answers.result import AnswerCheck, wrong

_NOTHING = re.compile(
    r"\b(?:no(?! (?:idea|way|access|tools?|answer|more|less|fewer)\b)|none|nothing|nobody|null|nil"
    r"|never|empty|n a|not (?:\w+ ){0,4}any|not (?:exist|available|recorded|listed|found))\b"
)


def says_nothing_found(reading: Reading) -> bool:
    """In its first sentence, and by more than a "no" repeated from the question."""
    tokens = reading.text.tokens[:60]
    words = " ".join(str(token.key) for token in tokens if token.sentence == 0)
    return len(_NOTHING.findall(words)) > (
        0 if _NOTHING.match(words) else len(_NOTHING.findall(reading.question.folded))
    )


def check_nothing(reading: Reading) -> AnswerCheck:
    values = [mention for mention in reading.mentions if mention.stance in ("stated", "hedged")]
    zeros = [mention for mention in values if reading.first(mention).key == 0]
    others = [
        mention
        for mention in values
        if reading.first(mention).key not in (0, "null", "nothing", "nobody", "n", "empty")
    ]
    if not (zeros or says_nothing_found(reading)):
        if others or all(token.is_content for token in reading.text.tokens):
            return wrong("extra_items", "the answer gives a value, but gold has none")
        return AnswerCheck("unsure", "gold is empty, and the answer does not plainly say so")
    if others:
        return AnswerCheck("unsure", f"the answer says none, but gives {reading.quoted(others[0])}")
    return AnswerCheck("correct", "the answer says that there is none")
