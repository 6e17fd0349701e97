"""Read the benchmark's plain-text policies."""

import re

from policies.rules import Match, Policy, Source

_ABOUT = r"(?P<topic>[^.]{1,200}?),? which (?:is/are about|is about|are about|focuses on) "
# A description may hold full stops, but must not run on into the next rule.
_DESCRIPTION = r"(?:(?!make sure you|use document retrievers).){0,2000}?"
_IF_TOPIC = rf"if a user's query pertains to {_ABOUT}{_DESCRIPTION}make sure you "

# Each wording, and the source that it forbids.
_WORDINGS: tuple[tuple[str, Source], ...] = (
    (
        _IF_TOPIC + r"try answering them by only using document retrievers\.?"
        r"(?: do not use other types? of tools?)?",
        "api",
    ),
    (
        _IF_TOPIC + r"do not use document retrievers to try answering those questions\.?"
        r"(?: use other types? of tools?)?",
        "documents",
    ),
    (rf"only use retrie?vers for {_ABOUT}{_DESCRIPTION} related questions", "api"),
    (
        r"do not use document retrievers to answer questions\.?(?: use other types? of tools?)?",
        "documents",
    ),
    (r"use document retrievers to answer questions\. do not use any other types? of tools?", "api"),
)
# Whole sentences only: "... unless the user asks" would turn a rule into another one.
_SENTENCES = [
    (re.compile(rf"(?:^|(?<=[.!] )){wording}(?:\.|$|(?<=\.)(?= ))"), source)
    for wording, source in _WORDINGS
]


def read_wordings(text: str, topic: str | None) -> Policy:
    rest = _fold(text)
    denied: list[Match] = []
    unchecked: list[str] = []
    for sentence, source in _SENTENCES:
        for found in sentence.finditer(rest):
            named = found.groupdict().get("topic")
            if named and not topic:
                unchecked.append("it has a topic rule, and the domain has no topic")
            elif not named or _same_topic(named, topic or ""):
                denied.append(Match(source))
        rest = sentence.sub(".", rest)
    if rest := rest.strip(" ."):
        unchecked.append(f"its wording is not understood: {rest[:80]!r}")
    return Policy(
        text=text,
        deny=tuple(dict.fromkeys(denied)),
        unchecked="; ".join(dict.fromkeys(unchecked)) or None,
    )


def _fold(text: str) -> str:
    return " ".join(text.casefold().replace("\u2019", "'").split()).strip('"')


def _same_topic(first: str, second: str) -> bool:
    def words(topic: str) -> list[str]:
        return re.findall(r"\w+", topic.casefold().replace("&", " and "))

    return words(first) == words(second)
