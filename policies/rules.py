"""The structured form that every policy is reduced to."""

from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal

Source = Literal["api", "documents"]


class PolicyError(Exception):
    """Structured rules are malformed."""


@dataclass(frozen=True)
class Match:
    """The calls to a source, to tools whose name fits a pattern, or to both at once."""

    source: Source | None = None
    tool: str | None = None

    def covers(self, tool: str, source: Source) -> bool:
        return self.source in (None, source) and fnmatchcase(tool, self.tool or "*")

    def __str__(self) -> str:
        kind = {"api": "API tools", "documents": "document retrievers", None: "tools"}[self.source]
        return f"{kind} named {self.tool}" if self.tool else kind


@dataclass(frozen=True)
class Policy:
    """A policy as it applies to one domain: rules about other topics are already left out."""

    text: str | None = None  # what an agent is told
    allow: tuple[Match, ...] = ()  # if there are any, a call must fit one
    deny: tuple[Match, ...] = ()
    max_calls: int | None = None
    unchecked: str | None = None  # why some of the text cannot be checked
    documents: tuple[str, ...] = ()  # patterns for the other tools that count as documents

    @property
    def restricts(self) -> bool:
        return bool(self.allow or self.deny) or self.max_calls is not None

    @property
    def lacks_documents(self) -> bool:
        """Whether it has a rule on documents, and leaves it to the domain to have some."""
        sources = (match.source for match in (*self.allow, *self.deny))
        return "documents" in sources and not self.documents

    def source_of(self, tool: str, source: Source) -> Source:
        return "documents" if any(fnmatchcase(tool, name) for name in self.documents) else source

    def forbids(self, tool: str, source: Source, *, calls_made: int = 0) -> str | None:
        """Why a call breaks the policy, or None. `calls_made` counts the calls before it."""
        source = self.source_of(tool, source)
        for match in self.deny:
            if match.covers(tool, source):
                return f"the policy forbids {match}"
        if self.allow and not any(match.covers(tool, source) for match in self.allow):
            return f"the policy allows only {' and '.join(map(str, self.allow))}"
        if self.max_calls is not None and calls_made >= self.max_calls:
            return f"the policy limits tool calls to {self.max_calls}"
        return None

    def first_violation(self, calls: Iterable[tuple[str, Source | None]]) -> tuple[int, str] | None:
        """Which call, from 0, is the first to break the policy, and why.

        A call is a tool's name and its source. An invented tool has none, and breaks no rule.
        """
        for made, (tool, source) in enumerate(calls):
            if source and (rule := self.forbids(tool, source, calls_made=made)):
                return made, rule
        return None
