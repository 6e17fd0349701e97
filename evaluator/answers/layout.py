"""Read prose and Markdown into tokens that know their line, sentence and clause."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise

from evaluator.answers.tokens import Token, normalise, tokenise
from evaluator.answers.words import word_set

_LONGEST_KEPT = 20_000
_MARKER = re.compile(r"(\s*+)(?:[-*+•]|\*{0,2}\(?(\d{1,6})[.)]\*{0,2})\s++(?=\S)")
_FIRST_INLINE_MARKER = re.compile(r"(?:^|(?<=: ))\(?1[.)] ")
_INLINE_MARKER = re.compile(r"(?<= )\(?(\d{1,3})[.)] ")
_TABLE_RULE = re.compile(r"[\s|:]*+-{2,}+[-\s|:]*+")
_CITATION = re.compile(r"(?<=[A-Za-z.])\[\d{1,2}\]|(?<=[\w.] )\[\d{1,2}\](?=\.|$)|\]\([^\s()]*+\)")
_SENTENCE_END = re.compile(r"[.!?][\"'*`)]{0,4}\s")
_ABBREVIATIONS = word_set("dr mr mrs ms st jr sr vs approx inc ltd co bros")
_CONJUNCTIONS = word_set("but while whereas although though however so because therefore thus")
_ROW_NUMBER_HEADERS = word_set("# no no.")


@dataclass(slots=True)
class Line:
    start: int
    end: int
    listed: bool  # a bullet, a numbered item or a table row
    block: int  # shared by the lines of one list
    indent: int
    introduces: bool  # a heading, or ends in a colon


@dataclass(slots=True)
class Clause:
    start: int
    end: int
    header: str = ""  # of its column, in a table


@dataclass
class Text:
    tokens: list[Token] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    clauses: list[Clause] = field(default_factory=list)

    def before(self, index: int, count: int) -> list[Token]:
        """Up to `count` tokens of the same clause, nearest first."""
        start = self.clauses[self.tokens[index].clause].start
        return self.tokens[max(start, index - count) : index][::-1]

    def after(self, end: int, count: int) -> list[Token]:
        """Up to `count` tokens from `end`, in the clause of the token before it."""
        return self.tokens[end : min(self.clauses[self.tokens[end - 1].clause].end, end + count)]


def read_text(source: str) -> Text:
    """The result may be shared, so it must not be changed."""
    return _read_short(source) if len(source) <= _LONGEST_KEPT else _read(source)


@lru_cache(maxsize=16)
def _read_short(source: str) -> Text:
    """An answer is read for its verdict, and again for its claims."""
    return _read(source)


def _read(source: str) -> Text:
    text = Text()
    lines = [
        part
        for line in _CITATION.sub("", normalise(source.rpartition("</think>")[2])).splitlines()
        for part in _split_inline_list(line)
        if part.strip() and not part.lstrip().startswith("```")
    ]
    headers: list[str] = []
    numbers = {0}
    for line, following in pairwise([*lines, ""]):
        if _TABLE_RULE.fullmatch(line):
            continue
        if "|" in line and "|" in following and _TABLE_RULE.fullmatch(following):
            headers = [cell.strip(" *").casefold() for cell in _cells(line)]
        elif line.lstrip().startswith("|") or (headers and "|" in line):
            _add_line(text, _table_row(line, headers), line, listed=True)
        elif marker := _marker(line, numbers):
            _add_line(text, [(line[marker.end() :], "")], line, listed=True)
        else:
            headers = []
            _add_line(text, [(line, "")], line, listed=False)
    return text


def _split_inline_list(line: str) -> list[str]:
    """Put the items of "1. A 2. B" on lines of their own."""
    first = _FIRST_INLINE_MARKER.search(line)
    if not first:
        return [line]
    starts = [first.start()]
    for marker in _INLINE_MARKER.finditer(line, first.end() + 1):
        if int(marker[1]) == len(starts) + 1:
            starts.append(marker.start())
    if len(starts) == 1:
        return [line]
    return [line[start:end] for start, end in pairwise([0, *starts, len(line)])]


def _marker(line: str, numbers: set[int]) -> re.Match[str] | None:
    """A number is a marker only if it goes on counting: "46. That is all" starts with a value."""
    marker = _MARKER.match(line)
    if marker and marker[2]:
        if int(marker[2]) - 1 not in numbers:
            return None
        numbers.add(int(marker[2]))
    return marker


def _cells(line: str) -> list[str]:
    return line.strip().strip("|").split("|")


def _table_row(line: str, headers: list[str]) -> list[tuple[str, str]]:
    cells = _cells(line)
    named = zip(cells, [*headers, *[""] * len(cells)], strict=False)
    return [(cell.strip(), header) for cell, header in named if header not in _ROW_NUMBER_HEADERS]


def _add_line(text: Text, cells: list[tuple[str, str]], source: str, *, listed: bool) -> None:
    start = len(text.tokens)
    for cell, header in cells:
        if tokens := tokenise(cell):
            tokens[0].gap = ("|" if len(text.tokens) > start else "\n") + tokens[0].gap
            _place(text, tokens, header)
    if len(text.tokens) == start:
        return
    previous = text.lines[-1] if text.lines else None
    block = previous.block + (previous.listed != listed) if previous else 0
    stripped = source.lstrip()
    introduces = stripped.startswith(("# ", "##")) or stripped.rstrip("* \t").endswith(":")
    indent = len(source) - len(stripped)
    text.lines.append(Line(start, len(text.tokens), listed, block, indent, introduces))


def _place(text: Text, tokens: list[Token], header: str) -> None:
    sentence = text.tokens[-1].sentence if text.tokens else -1
    bold, depth, previous = False, 0, None
    for token, following in pairwise([*tokens, tokens[-1]]):
        gap = token.gap
        if gap != " ":
            bold ^= gap.count("**") % 2 == 1
            depth = max(0, depth + gap.count("(") - gap.count(")"))
        token.opens = previous is None or (gap != " " and _ends_sentence(previous, token))
        sentence += token.opens
        if token.opens or (previous and not depth and _starts_clause(previous, token, following)):
            text.clauses.append(Clause(len(text.tokens), 0, header))
        token.line, token.sentence, token.clause = len(text.lines), sentence, len(text.clauses) - 1
        token.bold, token.aside = bold, depth > 0
        text.tokens.append(token)
        text.clauses[-1].end = len(text.tokens)
        previous = token


def _ends_sentence(previous: Token, token: Token) -> bool:
    is_initial = len(previous.text) == 1 and previous.text.isupper() and token.is_content
    is_short = is_initial or previous.key in _ABBREVIATIONS
    return not is_short and bool(_SENTENCE_END.search(token.gap))


def _starts_clause(previous: Token, token: Token, following: Token) -> bool:
    if token.key == "and":  # between two numbers or two names it makes a list instead
        joins_numbers = previous.value is not None and following.value is not None
        return not (joins_numbers or (previous.is_capitalised and following.is_capitalised))
    return (token.key in _CONJUNCTIONS and previous.key != "anything") or ";" in token.gap
