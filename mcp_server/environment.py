"""One served domain: what all of its episodes share."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from domains.catalog import open_pack
from domains.domain import Domain
from domains.toolbox import Toolbox
from domains.tools.tool import Tool
from mcp_server.control import CONTROL_TOOLS
from mcp_server.progress import Progress
from mcp_server.settings import Settings
from mcp_server.shortlist import shortlist
from policies import Policy, PolicyError, parse_policy
from tracestore import TraceWriter
from vakra_common.errors import InputError, did_you_mean, shorten, warn
from vakra_common.tasks import TaskKey, select_tasks

_LEFT_OUT = "Its --tasks or --capability leaves that one out; list_tasks shows those that it has."


class Environment:
    """Safe to share between threads."""

    def __init__(self, name: str, settings: Settings, writer: TraceWriter) -> None:
        self.name = name
        self.settings = settings
        self.writer = writer
        self.pack = open_pack(name, settings.data)
        elsewhere = settings.databases and settings.databases / name / f"{name}.sqlite"
        self._database = elsewhere or self.pack.database_path
        self.domain = Domain(self.pack, database=self._database)
        self.progress = Progress(name, settings.traces)
        selected = select_tasks(self.pack.task_keys(), settings.tasks)
        self._tasks = _narrow(selected, settings.capability, None)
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

    def tasks(self, capability: int | None = None, split: str | None = None) -> list[TaskKey]:
        return _narrow(self._tasks, capability, split)

    def find_task(self, id: str, capability: int | None, split: str | None) -> TaskKey:
        """The published benchmark reuses ids across capabilities and splits."""
        same_id = self._by_id.get(id)
        if not same_id:
            left_out = any(key.id == id for key in self.pack.task_keys())
            hint = _LEFT_OUT if left_out else did_you_mean(id, self._by_id)
            raise InputError(f"This server has no task {shorten(id)!r}. {hint}".strip())
        found = _narrow(same_id, capability, split)
        if len(found) != 1:
            places = " and ".join(f"capability {k.capability}, split {k.split}" for k in same_id)
            raise InputError(
                f"Task {id!r} is in {places}. Set capability and split to one of them."
            )
        return found[0]

    def policy(self, text: str | None) -> Policy:
        try:
            return parse_policy(text, topic=self.pack.manifest.topic)
        except PolicyError as error:  # a task's own; a malformed --policy has stopped the server
            return Policy(text, unchecked=str(error).removesuffix("."))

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
                    f"in full: {reason}."
                )

    def _unmatched_patterns(self, policy: Policy) -> Iterator[str]:
        """A mistyped name would deny nothing, and every episode would seem to obey it."""
        for match in (*policy.allow, *policy.deny):
            if match.tool and not any(match.covers(t.name, t.source) for t in self._every_tool()):
                hint = did_you_mean(match.tool, Toolbox(self.domain).tools)
                yield f"The policy speaks of {match}, and {self.name} has none. {hint}".strip()

    def _every_tool(self) -> Iterator[Tool]:
        yield from Toolbox(self.domain).tools.values()
        for key in self.tasks(capability=1):  # each universe has getters of its own
            yield from Toolbox.for_task(self.domain, self.pack.task(key)).tools.values()


def open_environment(name: str, settings: Settings, writer: TraceWriter) -> Environment:
    environment = Environment(name, settings, writer)
    if settings.shortlist:  # one that is too short stops the server now, not at the first list
        tools = list(Toolbox(environment.domain, settings.capability).tools.values())
        shortlist(tools, None, settings.shortlist, taken=0 if settings.bare else len(CONTROL_TOOLS))
    for warning in environment.warnings():
        warn(warning)
    return environment


def _narrow(keys: list[TaskKey], capability: int | None, split: str | None) -> list[TaskKey]:
    return [k for k in keys if capability in (None, k.capability) and split in (None, k.split)]
