"""What all of a served domain's episodes share: its tasks, its policies and its progress."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from domains.catalog import open_pack
from domains.domain import Domain
from domains.pack import find_task_key, narrow_keys
from domains.toolbox import Toolbox
from domains.tools.tool import Tool
from domains.tools.upstream import tool_changes
from domains.upstream.client import Upstream
from mcp_server.progress import Progress
from mcp_server.search import shortlist
from mcp_server.settings import Settings
from policies import Policy, read_policy
from policies.rules import Match
from tracestore.sinks import TraceSink
from vakra_common.errors import InputError, did_you_mean, shorten, warn
from vakra_common.tasks import TaskKey, select_tasks

CONTROL_NAMES = ("list_tasks", "start_task", "submit_answer")  # these hide a domain's own tools

_LEFT_OUT = "Its --tasks or --capability leaves that one out; list_tasks shows those that it has."


class ServedDomain:
    """Safe to share between threads."""

    def __init__(self, name: str, settings: Settings, writer: TraceSink) -> None:
        self.name = name
        self.settings = settings
        self.writer = writer
        self.pack = open_pack(name, settings.data)
        elsewhere = settings.databases and settings.databases / name / f"{name}.sqlite"
        self._database = elsewhere or self.pack.database_path
        if self.pack.manifest.upstream_tools:
            self._database = None
        self.domain = Domain(self.pack, database=self._database)
        self.progress = Progress(name, settings.traces)
        self.quick_tools: set[str] = set()  # those that are first tried on the event loop
        selected = select_tasks(self.pack.task_keys(), settings.tasks)
        self._tasks = narrow_keys(selected, settings.capability)
        if settings.tasks and not self._tasks:
            raise InputError(
                f"--tasks names no task of capability {settings.capability}. "
                f"Drop --capability, or set it to {selected[0].capability}."
            )
        self._by_id: defaultdict[str, list[TaskKey]] = defaultdict(list)
        for key in self._tasks:
            self._by_id[key.id].append(key)
        # The task that every episode starts inside, if there is one.
        self.only_task = self._tasks[0] if settings.tasks and len(self._tasks) == 1 else None

    def start_upstream(self) -> None:
        stored = {tool["name"] for tool in self.pack.manifest.upstream_tools}
        if not stored:
            return
        if not self.settings.upstream:
            raise InputError(
                f"The tools of {self.name!r} are another MCP server's. "
                "Give its command or URL with --upstream."
            )

        def report(listed: list[dict[str, Any]]) -> None:
            is_refused = not self.domain.upstream and stored.isdisjoint(t["name"] for t in listed)
            if not is_refused and (changes := tool_changes(self.pack, listed)):
                warn(changes)

        upstream = Upstream(self.settings.upstream, self.domain.limits.seconds, report)
        if stored.isdisjoint(upstream.tool_names):
            upstream.close()
            own = shorten(", ".join(sorted(upstream.tool_names))) or "no tools"
            raise InputError(
                f"The upstream has none of the tools of {self.name!r}, such as {min(stored)}. "
                f"It lists {own}. Check --upstream."
            )
        self.domain.upstream = upstream

    def close(self) -> None:
        self.progress.close()
        if self.domain.upstream:
            self.domain.upstream.close()

    def tasks(self, capability: int | None = None, split: str | None = None) -> list[TaskKey]:
        return narrow_keys(self._tasks, capability, split)

    def find_task(self, id: str, capability: int | None, split: str | None) -> TaskKey:
        if id not in self._by_id and any(key.id == id for key in self.pack.task_keys()):
            raise InputError(f"This server has no task {shorten(id)!r}. {_LEFT_OUT}")
        keys = self._by_id.get(id, self._tasks)
        return find_task_key(keys, id, capability, split, holder="This server")

    def policy(self, text: str | None) -> Policy:
        return read_policy(text, topic=self.pack.manifest.topic)

    def warnings(self) -> Iterator[str]:
        """What the user should hear at start."""
        if self._database and not self._database.is_file():
            yield f"The database {self._database} is missing, so calls that read it will fail."
        if self.settings.policy:
            policy = self.policy(self.settings.policy)
            if policy.unchecked:
                yield f"The policy cannot be checked or enforced in full: {policy.unchecked}."
            yield from self._unmatched_patterns(policy)
            return
        reasons = Counter(self.policy(self.pack.task(key).policy).unchecked for key in self._tasks)
        for reason, count in reasons.items():
            if reason:
                yield (
                    f"The policy of {count} task(s) in {self.name} cannot be checked or enforced "
                    f"in full: {reason.removesuffix('.')}."
                )

    def _unmatched_patterns(self, policy: Policy) -> Iterator[str]:
        """A mistyped name would deny nothing, and every episode would seem to obey it."""
        if policy.lacks_documents and self.pack.manifest.upstream_tools:
            yield "The policy speaks of documents, but has no 'documents' rule to name them."
        for match in (*policy.allow, *policy.deny, *(Match(tool=t) for t in policy.documents)):
            tools = ((t.name, policy.source_of(t.name, t.source)) for t in self._every_tool())
            if match.tool and not any(match.covers(*tool) for tool in tools):
                hint = did_you_mean(match.tool, Toolbox(self.domain).tools)
                yield f"The policy speaks of {match}, and {self.name} has none. {hint}".strip()

    def _every_tool(self) -> Iterator[Tool]:
        yield from Toolbox(self.domain).tools.values()
        for key in self.tasks(capability=1):  # each universe has getters of its own
            yield from Toolbox.for_task(self.domain, self.pack.task(key)).tools.values()


def open_served_domain(name: str, settings: Settings, writer: TraceSink) -> ServedDomain:
    served = ServedDomain(name, settings, writer)
    if settings.shortlist:  # one that is too short stops the server now, not at the first list
        tools = list(Toolbox(served.domain, settings.capability).tools.values())
        shortlist(tools, None, settings.shortlist, taken=0 if settings.bare else len(CONTROL_NAMES))
    for warning in served.warnings():
        warn(warning)
    served.start_upstream()
    return served
