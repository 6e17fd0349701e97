"""Write and read episodes and calls."""

from tracestore.reader import Entry, Listing, list_episodes, load_traces
from tracestore.records import Answer, Call, Episode, Status, Trace, TraceError
from tracestore.writer import TraceWriter
from vakra_common.files import traces_folder

__all__ = [
    "Answer",
    "Call",
    "Entry",
    "Episode",
    "Listing",
    "Status",
    "Trace",
    "TraceError",
    "TraceWriter",
    "list_episodes",
    "load_traces",
    "traces_folder",
]
