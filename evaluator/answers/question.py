"""What a question asks for, and which values it already holds."""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import dropwhile, takewhile

from evaluator.answers.layout import read_text
from evaluator.answers.tokens import Key, Token, normalise
from evaluator.answers.words import AUXILIARIES, COMMON, NEGATORS, stem

_ORDER = re.compile(
    r"\b(?:(?:ascending|descending|alphabetical|chronological)(?:ly)?|in (?:the )?order(?! to| id)"
    r"|(?:in|de)creasing order|(?:sort|rank|order)(?:ed)? (?:them |it )?(?:by|from)|sorted"
    r"|from (?:the )?(?:\w+est|most|least|high|low) to|(?:\w+est|most) first)\b|^(?:rank|sort)\b"
)
_COUNTED = re.compile(r"\b(?:how (?:many|much)|(?:number|count) of)((?: \w+){1,3})")
_SHARE = re.compile(r"%|\b(?:percent\w*|proportion|ratio|rate|share|fraction|probability)\b")
_TIME = re.compile(r"\b(?:when|years?|date|season)\b")
_PLACE = re.compile(r"\b(?:position|place|rank|ranking|finish)\b")
_YES_OR_NO = re.compile(r"\b(?:whether|or not|true or false|yes or no|is it true)\b")


@lru_cache(maxsize=256)
def read_question(source: str) -> "Question":
    """Read once for the answer, its claims and every trial."""
    return Question(source)


class Question:
    def __init__(self, source: str) -> None:
        self._source = source

    @cached_property
    def folded(self) -> str:
        return " ".join(normalise(self._source).casefold().split())

    @cached_property
    def tokens(self) -> list[Token]:
        return read_text(self._source).tokens

    @cached_property
    def positions(self) -> dict[Key, list[int]]:
        positions: dict[Key, list[int]] = {}
        for index, token in enumerate(self.tokens):
            positions.setdefault(token.key, []).append(index)
        return positions

    @cached_property
    def stems(self) -> frozenset[str]:
        """Of the words that say what it is about."""
        return frozenset(
            stem(token.key)
            for token in self.tokens
            if isinstance(token.key, str) and (token.is_content or token.key in ("id", "ids"))
        )

    @cached_property
    def nouns(self) -> frozenset[str]:
        """Stems of the words that it writes in lower case, which are therefore not names."""
        return frozenset(stem(token.text) for token in self.tokens if token.text.islower())

    @cached_property
    def counted(self) -> frozenset[str]:
        """Stems of what follows "how many"."""
        match = _COUNTED.search(self.folded)
        words = dropwhile(COMMON.__contains__, match[1].split() if match else ())
        return frozenset(map(stem, takewhile(lambda word: word not in COMMON, words)))

    @cached_property
    def is_negative(self) -> bool:
        return any(word in self.positions for word in (*NEGATORS, "non", "zero", 0))

    @cached_property
    def asks_share(self) -> bool:
        return bool(_SHARE.search(self.folded))

    @cached_property
    def asks_time(self) -> bool:
        return bool(_TIME.search(self.folded)) and not self.counted

    @cached_property
    def asks_place(self) -> bool:
        return bool(_PLACE.search(self.folded)) and not self.counted

    @property
    def asks_order(self) -> bool:
        return bool(_ORDER.search(self.folded))

    @property
    def asks_yes_or_no(self) -> bool:
        first, _, rest = self.folded.partition(" ")
        is_request = rest.startswith("you ")
        return (first in AUXILIARIES and not is_request) or bool(_YES_OR_NO.search(self.folded))

    def names(self, value: str) -> bool:
        """On its own, not as part of an address or a code."""
        folded = re.escape(normalise(value).casefold())
        return bool(re.search(rf"(?<![\w.@-]){folded}(?![\w@-]|\.\w)", self.folded))

    def find(self, keys: Sequence[Key]) -> list[int]:
        """Where it holds these tokens in a row."""
        return [
            start
            for start in self.positions.get(keys[0], ())
            if [token.key for token in self.tokens[start : start + len(keys)]] == list(keys)
        ]
