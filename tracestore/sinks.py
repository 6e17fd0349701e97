"""Where an episode's records go while it is played."""

from collections.abc import Iterable

from tracestore.records import Answer, Call, Episode, Trace


class TraceSink:
    """This one keeps nothing. `TraceWriter` keeps the records in a file."""

    def write(self, *records: Episode | Call | Answer) -> None:
        """Take all of the records, or raise `TraceError` and take none."""

    def write_later(self, *records: Episode | Call | Answer) -> None:
        """Take records that could not be written now. This never raises."""

    def write_offer(self, episode_id: str, tools: Iterable[str]) -> None:
        """Take a tool list that the episode's client was sent."""


class TraceBuffer(TraceSink):
    """Keeps one episode in memory, as far as the sink behind it has taken it."""

    def __init__(self, behind: TraceSink) -> None:
        self._behind = behind
        self._records: list[Episode | Call | Answer] = []
        self._offered: frozenset[str] | None = None

    def write(self, *records: Episode | Call | Answer) -> None:
        self._behind.write(*records)
        self._records += records

    def write_later(self, *records: Episode | Call | Answer) -> None:
        self._behind.write_later(*records)
        self._records += records

    def write_offer(self, episode_id: str, tools: Iterable[str]) -> None:
        names = list(tools)
        self._behind.write_offer(episode_id, names)
        self._offered = frozenset(names).union(self._offered or ())

    def trace(self) -> Trace:
        [episode] = (record for record in self._records if isinstance(record, Episode))
        calls = tuple(record for record in self._records if isinstance(record, Call))
        answer = next((record for record in self._records if isinstance(record, Answer)), None)
        return Trace(episode, calls, answer, self._offered)
