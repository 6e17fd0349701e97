"""Read an answer into mentions of values, and those into the parts that punctuation makes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, pairwise, takewhile
from typing import Any, Literal

from domains.values import Rows, as_text, fold
from evaluator.answers.gold import COMMON, COPULAS, GoldAnswer, GoldCell
from evaluator.answers.seen import Seen
from evaluator.answers.tokens import Key, Number, Token, normalise, tokenise

# "maybe" may be one of gold's values; "known" was seen or asked about, but is no rival.
Role = Literal["gold", "maybe", "rival", "known", "other"]
Joint = Literal["line", "stop", "label", "cell", "comma", "and", "or"]

_MARKER = re.compile(r"(\s*)(?:[-*+•]|\*{0,2}\(?(\d{1,6})[.)]\*{0,2})\s+(?=\S)")
_INLINE_MARKER = re.compile(r"(?<=[ :])\(?\d{1,3}[.)] ")
_TABLE_RULE = re.compile(r"[\s|:]*-{2}[-\s|:]*")
_CITATION = re.compile(r"(?<=[A-Za-z.])\[\d{1,2}\]|(?<=[\w.] )\[\d{1,2}\](?=\.|$)|\]\([^\s()]*\)")
_STOP = re.compile(r"[.!?][\"'*`)]{0,4}\s")
_SEPARATOR = re.compile(r"[,;|\n]")
_OPENERS = ("the", "a", "an", "either", "maybe", "both")


@dataclass(slots=True)
class Mention:
    """A value, which may be several tokens long, or else one word."""

    tokens: list[Token]
    role: Role = "other"
    cells: list[int] = field(default_factory=list)  # several, if they are alike once rounded
    is_short_form: bool = False
    is_bold: bool = False
    is_aside: bool = False  # in brackets
    place: int = 0  # among the answer's mentions
    sentence: int = 0

    @property
    def first(self) -> Token:
        return self.tokens[0]

    @property
    def key(self) -> Key | None:
        return self.first.key if len(self.tokens) == 1 else None

    @property
    def is_common(self) -> bool:
        is_initials = len(self.first.text) > 1 and self.first.text.isupper()  # "AS", "US"
        return (
            not self.cells and self.key in COMMON and (not is_initials or self.key in ("and", "or"))
        )


@dataclass
class Part:
    """What stands between two separators, without what is in brackets."""

    joint: Joint  # what ties it to the part before
    line: int
    block: int  # shared by the lines of one paragraph or list
    sentence: int
    mentions: list[Mention] = field(default_factory=list)
    asides: list[Mention] = field(default_factory=list)
    is_label: bool = False  # a colon follows

    @property
    def has_gold(self) -> bool:
        return any(mention.cells for mention in (*self.mentions, *self.asides))

    @cached_property
    def lead_in(self) -> int:
        """How many words, such as "They are", come before what may be an item."""
        ends = [
            place + 1
            for place, (word, following) in enumerate(pairwise(self.mentions))
            if (word.is_common and word.key in COPULAS) or self._is_verb(word, following)
        ]
        return ends[-1] if ends else 0

    def _is_verb(self, word: Mention, following: Mention) -> bool:
        """As in "I get 16" and "The teams include Ajax"."""
        is_word = word.first.text.islower() and not (
            word.is_common or word.cells or word.first.value
        )
        opens_value = following.first.is_capitalised or following.first.text[0].isdigit()
        return self.mentions[0].is_common and is_word and opens_value

    @cached_property
    def item(self) -> list[Mention]:
        rest = self.mentions[self.lead_in :]
        return rest[len(rest) > 1 and rest[0].is_common and rest[0].key in _OPENERS :]

    @cached_property
    def is_only_gold(self) -> bool:
        """A number may have the question's word for its unit."""
        first, *rest = self.item
        is_unit = len(rest) <= 2 and all(
            m.role == "known" and m.first.text.islower() and not m.is_common for m in rest
        )
        return bool(first.cells) and (
            all(m.cells for m in rest) or bool(first.first.value and is_unit)
        )

    def __str__(self) -> str:
        first, *rest = (token for mention in self.item for token in mention.tokens)
        text = first.text + "".join(token.gap + token.text for token in rest)
        return str(GoldCell(text, (), None if rest else first.value))


class Reading:
    def __init__(self, answer: str | Rows, gold: GoldAnswer, seen: Seen) -> None:
        self.gold = gold
        self.gold_is_wording = seen.gold_is_wording
        self.text = normalise(as_text(answer))
        self.mentions: list[Mention] = []
        self.parts: list[Part] = []
        self.questions: set[int] = set()  # the sentences that end in a question mark
        lines = list(
            _lines_of_text(self.text, gold) if isinstance(answer, str) else _lines_of(answer)
        )
        self._values = _Values(gold, seen, [token for _, tokens, _ in lines for token in tokens])
        self._sentence = 0
        for number, (block, tokens, ending) in enumerate(lines):
            self._add_line(number, block, self._values.mentions_in(tokens), ending)

    @cached_property
    def has_lower_case_names(self) -> bool:
        names = [mention for mention in self.mentions if mention.cells] or self.mentions
        return not all(any(t.is_capitalised or t.value for t in name.tokens) for name in names)

    @cached_property
    def keys(self) -> set[Key]:
        return {token.key for mention in self.mentions for token in mention.tokens}

    @cached_property
    def sentences(self) -> dict[int, list[Mention]]:
        return {key: list(group) for key, group in groupby(self.mentions, lambda m: m.sentence)}

    def before(self, mention: Mention, count: int) -> list[Key]:
        """The words of its sentence that lead up to it, nearest first."""
        near = self.mentions[max(mention.place - count, 0) : mention.place]
        return [m.tokens[-1].key for m in reversed(near) if m.sentence == mention.sentence]

    def after(self, mention: Mention, count: int) -> list[Token]:
        near = self.mentions[mention.place + 1 : mention.place + 1 + count]
        return [m.first for m in near if m.sentence == mention.sentence]

    def _add_line(self, line: int, block: int, mentions: list[Mention], ending: str) -> None:
        joint: Joint | None = "line"
        is_bold, depth = False, 0
        self._sentence += 1
        for previous, mention in pairwise([None, *mentions]):
            assert mention
            gap = mention.first.gap
            is_bold ^= gap.count("**") % 2 == 1
            depth = max(0, depth + gap.count("(") - gap.count(")"))
            if previous and not depth and not joint:
                joint = self._joint(previous, mention)
            mention.is_bold, mention.is_aside = is_bold, depth > 0
            mention.place, mention.sentence = len(self.mentions), self._sentence
            self.mentions.append(mention)
            depth += sum(
                token.gap.count("(") - token.gap.count(")") for token in mention.tokens[1:]
            )
            if mention.is_aside:
                for part in self.parts[-1:]:
                    part.asides.append(mention)
                continue
            if previous and mention.is_common and mention.key in ("and", "or"):
                joint = "and" if mention.key == "and" else "or"
                continue
            if joint:
                self.parts.append(Part(joint, line, block, self._sentence))
            self.parts[-1].mentions.append(mention)
            joint = None
        if self.parts and self.parts[-1].line == line:
            self._end_with(ending)

    def _joint(self, previous: Mention, mention: Mention) -> Joint | None:
        gap = mention.first.gap
        is_short = len(previous.first.text) <= 2 and previous.first.is_capitalised  # "J.", "St."
        self._end_with(gap)
        if _STOP.search(gap) and not (is_short and not previous.cells):
            self._sentence += 1
            return "stop"
        if ":" in gap:
            return "label"
        if "|" in gap:
            return "cell"
        are_numbers = gap == " " and previous.first.value and mention.first.value
        return "comma" if _SEPARATOR.search(gap) or " / " in gap or are_numbers else None

    def _end_with(self, marks: str) -> None:
        self.parts[-1].is_label = ":" in marks
        if "?" in marks and "?)" not in marks:
            self.questions.add(self._sentence)


class _Values:
    """Finds gold's values and the others that are known. Where they overlap, the longest wins."""

    def __init__(self, gold: GoldAnswer, seen: Seen, tokens: list[Token]) -> None:
        self._gold = gold
        self._is_wording = seen.gold_is_wording
        self._phrases: dict[Key | None, Any] = {}  # a trie; None holds what ends there
        self._numbers: dict[Key, Role] = {}
        known, rivals, self._taken = seen.overlap(tokens)
        others: dict[Role, list[GoldCell]] = {"known": known, "rival": rivals}
        for role, cells in others.items():
            for cell in cells:
                if cell.value:
                    self._numbers[cell.keys[0]] = role
                elif not COMMON.issuperset(cell.keys):
                    self._add(cell.keys, (role, cell, None))
        texts = [(index, cell) for index, cell in enumerate(gold.cells) if not cell.value]
        for index, cell in texts:
            *start, last = cell.keys
            if isinstance(last, str) and len(last) > 4:  # "Mondays" for "Monday"
                other_number = (*start, last[:-1] if last.endswith("s") else f"{last}s")
                if other_number[-1] not in self._taken:
                    self._add(other_number, ("gold", cell, index))
        for index, cell in texts:
            self._add(cell.keys, ("gold", cell, index))
        codes = [(cell.text, index) for index, cell in texts if cell.text.isupper()]
        self._codes = {text[:end]: index for text, index in codes for end in (-1, None)}
        self._owners: dict[Key, set[int]] = {}
        for index, cell in texts:
            for key in cell.keys:
                self._owners.setdefault(key, set()).add(index)

    def _add(self, keys: tuple[Key, ...], meaning: object) -> None:
        node = self._phrases
        for key in keys:
            node = node.setdefault(key, {})
        node[None] = meaning

    def mentions_in(self, tokens: list[Token]) -> list[Mention]:
        mentions, start = [], 0
        while start < len(tokens):
            found = self._phrase(tokens, start) or self._value(tokens, start)
            found = found or self._short_form(tokens, start) or self._spelt_out(tokens, start)
            mentions.append(found or self._word(tokens[start]))
            start += len(mentions[-1].tokens)
        is_row = any(row[1:] for row in self._gold.rows[:1])  # whose cells run into each other
        for left, right in () if is_row else pairwise(mentions):
            if right.first.gap in (" ", "-"):
                is_sequel = right.first.text.isdecimal() and len(right.first.text) < 3
                if right.first.is_capitalised or is_sequel:
                    _doubt_in_longer_name(left, right)
                is_opener = (left is mentions[0] and len(mentions) > 2) or _STOP.search(
                    left.first.gap
                )
                if left.first.is_capitalised and (right.is_short_form or not is_opener):
                    _doubt_in_longer_name(right, left)
        return mentions

    def _phrase(self, tokens: list[Token], start: int) -> Mention | None:
        node, found, is_separated = self._phrases, None, False
        for end in range(start, len(tokens)):
            is_separated |= end > start and bool(_SEPARATOR.search(tokens[end].gap))
            if (node := node.get(tokens[end].key, {})) == {}:
                break
            if None in node:
                role, cell, index = node[None]
                # "Ann, Lee" is two items, unless the value has that comma too.
                if not (is_separated and found) or _SEPARATOR.search(cell.text):
                    found = Mention(tokens[start : end + 1], role, [] if index is None else [index])
        if found and found.cells and found.key in COMMON:  # a code such as "NO" or "A"
            following = tokens[start + 1 : start + 2]
            is_alone = not following or following[0].gap != " " or following[0].key in ("and", "or")
            is_as_written = found.first.text == self._gold.cells[found.cells[0]].text
            if not is_as_written and len(tokens) > 1:
                return None
            found.role = "gold" if start or is_alone or len(self._gold.cells) > 1 else "maybe"
        return found

    def _value(self, tokens: list[Token], start: int) -> Mention | None:
        token, *following = tokens[start : start + 2]
        if not token.value:
            return None
        under = following[0].value if following and following[0].gap == "/" else None
        if isinstance(token.value, Number) and isinstance(under, Number) and under.value:
            cells, _ = self._gold.find(Number(ratio := token.value.value / under.value, 1e-9))
            if cells and ratio % 1:
                return Mention(tokens[start : start + 2], "gold", cells)
        cells, is_sure = self._gold.find(token.value)
        if cells and (is_sure or token.key not in self._numbers):
            return Mention([token], "gold" if is_sure else "maybe", cells)
        return Mention([token], self._numbers.get(token.key) or self._word(token).role)

    def _short_form(self, tokens: list[Token], start: int) -> Mention | None:
        """Most of a name, in words that no other value has: "Everton" for "Everton FC"."""
        owners = self._owners.get(tokens[start].key, set())
        if len(owners) != 1 or not tokens[start].is_capitalised or self._is_wording:
            return None
        [index] = owners
        cell = self._gold.cells[index]
        keys = cell.keys
        first, length = keys.index(tokens[start].key), 1
        while (
            start + length < len(tokens)
            and first + length < len(keys)
            and tokens[start + length].key == keys[first + length]
        ):
            length += 1
        kept = keys[first : first + length]
        is_most = 2 * len("".join(map(str, kept))) >= cell.letters or cell.before_brackets == kept
        if not is_most or not set(kept) - self._taken - self._gold.question.keys - COMMON:
            return None
        return Mention(tokens[start : start + length], "gold", [index], is_short_form=True)

    def _spelt_out(self, tokens: list[Token], start: int) -> Mention | None:
        """Words whose initials are a code of gold's, or all of it but the last letter."""
        name = list(takewhile(lambda token: token.text.istitle(), tokens[start : start + 5]))
        name = name[:1] + list(takewhile(lambda token: token.gap == " ", name[1:]))
        index = self._codes.get("".join(token.text[0] for token in name)) if name[1:] else None
        if index is None or any(token.key in self._gold.question.keys | COMMON for token in name):
            return None
        return Mention(name, "gold", [index], is_short_form=True)

    def _word(self, token: Token) -> Mention:
        return Mention([token], "known" if token.key in self._gold.question.keys else "other")


def _doubt_in_longer_name(mention: Mention, neighbour: Mention) -> None:
    """A sequel is another game, and one club's name is not short for another's."""
    if not mention.cells or mention.first.value or neighbour.role != "other" or neighbour.is_common:
        return
    if mention.is_short_form:
        mention.role, mention.cells, mention.is_short_form = "other", [], False
    elif mention.first.is_capitalised:
        mention.role = "maybe"


_Line = tuple[int, list[Token], str]  # its block, its tokens, and what follows the last of them


def _lines_of(rows: Rows) -> Iterator[_Line]:
    for row in rows:
        tokens: list[Token] = []
        for value in row:
            if value is not None and (cut := tokenise(normalise(as_text(value)))):
                cut[0].gap = "|"
                tokens += cut
        yield 0, tokens, ""


def _lines_of_text(text: str, gold: GoldAnswer) -> Iterator[_Line]:
    """Without Markdown's list markers, table headers and row numbers."""
    text = _CITATION.sub("", text)
    if len(gold.cells) > 1:  # 100,200,300 may be three ids
        text = re.sub(r"(?<!\d)\d+(?:,\d{3})+", lambda found: _unpacked(found[0], gold), text)
    if re.search(r"(?:^|: )\(?1[.)] .* \(?2[.)] ", text):
        text = _INLINE_MARKER.sub(r"\n\g<0>", text)
    is_numbered = re.search(r"\n[ \t*(]*[12][.)]", text)
    paragraph, blocks = 0, dict[object, int]()
    was_listed, has_row_numbers, counted = False, False, {0}
    for line, following in pairwise([*text.splitlines(), ""]):
        marker = _MARKER.match(line)
        if marker and marker[2]:  # it must go on counting: "46. That is all" starts with a value
            marker = marker if is_numbered and int(marker[2]) - 1 in counted else None
            counted.update([int(marker[2])] if marker else ())
        if "|" in line and _TABLE_RULE.fullmatch(following):
            has_row_numbers = fold(line.strip("| ").partition("|")[0]) in ("#", "no", "no.", "rank")
            continue
        if _TABLE_RULE.fullmatch(line) or line.lstrip().startswith("```"):
            continue
        is_listed = bool(marker) or "|" in line
        if line.strip():
            paragraph += was_listed != is_listed
            was_listed = is_listed
        else:
            paragraph += not was_listed
        if "|" in line and has_row_numbers:
            line = line.strip("| ").partition("|")[2]
        line = line[marker.end() :] if marker else line
        if tokens := tokenise(line):
            block = blocks.setdefault((paragraph, marker and marker[1]), len(blocks))
            yield block, tokens, line[line.rfind(tokens[-1].text) + len(tokens[-1].text) :]


def _unpacked(digits: str, gold: GoldAnswer) -> str:
    is_list = all(gold.find(Number(int(group)))[1] for group in digits.split(","))
    is_number = gold.find(Number(int(digits.replace(",", ""))))[1]
    return digits.replace(",", ", ") if is_list and not is_number else digits
