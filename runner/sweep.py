"""Turn models x strategies x tasks x trials into episodes, and run them in this process."""

import json
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, aclosing, asynccontextmanager, nullcontext
from dataclasses import dataclass
from itertools import product, zip_longest
from pathlib import Path
from typing import Any, Protocol

import anyio
from mcp import Client

from runner.agent import Agent, AgentError
from runner.model import Provider, ProviderError
from runner.records import (
    EndedEpisode,
    PlannedEpisode,
    Run,
    RunError,
    RunSettings,
    ServerLost,
    Status,
    by_domain,
    file_name,
)
from runner.server import RemoteEpisode, connect, first_of, list_tasks, output_of, own_command
from runner.strategies import STRATEGIES
from vakra_common.errors import InputError, one_line, warn
from vakra_common.llm import Message
from vakra_common.tasks import Shard, TaskKey, select_tasks

MOST_FAILURES_IN_A_ROW = 5
_TRIES_AT_AN_EPISODE = 2
_FAREWELL_SECONDS = 2


@dataclass(frozen=True, kw_only=True)
class Sweep:
    runs: Sequence[Run]
    domains: Sequence[str]
    capability: int | None
    tasks: str | None
    limit: int | None
    trials: int
    shard: Shard

    @property
    def run_options(self) -> list[str]:
        """For vakra-eval, which compares the other runs with the first."""
        return [part for run in self.runs for part in ("--run", run.name)]


def name_runs(models: Sequence[str], strategies: Sequence[str], name: str | None) -> list[Run]:
    """One run for each model and strategy, so that the evaluator compares them."""
    if unknown := [strategy for strategy in strategies if strategy not in STRATEGIES]:
        raise InputError(f"No strategy {unknown[0]!r}. Choose from {', '.join(STRATEGIES)}.")
    pairs = list(product(models, strategies))
    if name and len(pairs) == 1:
        return [Run(name, *pairs[0])]
    runs = [
        Run("-".join(filter(None, (name, file_name(model), strategy))), model, strategy)
        for model, strategy in pairs
    ]
    if len({run.name for run in runs}) < len(runs):
        raise InputError("Two models differ only in punctuation. Run each with its own --run.")
    return runs


def installed_domains(data: Path | None) -> dict[str, bool]:
    """Each with whether its calls go to an upstream."""
    listing = json.loads(output_of(own_command("domains", data, "list", "--json")))
    return {domain["name"]: domain["upstream"] for domain in listing}


FinishedTrials = dict[Run, dict[TaskKey, set[int]]]


async def plan(sweep: Sweep, settings: RunSettings) -> tuple[list[PlannedEpisode], int]:
    """The episodes still to run, and how many are already done."""
    advice = "Go on with the same, or give a new --run NAME."
    finished = await finished_trials(sweep.runs, sweep.domains, settings, advice)
    tasks = _choose(list(finished[sweep.runs[0]]), sweep)
    episodes = [
        PlannedEpisode(run, task, trial)
        for run, trial, task in product(sweep.runs, range(1, sweep.trials + 1), tasks)
    ]
    return still_to_play(episodes[sweep.shard.number - 1 :: sweep.shard.parts], finished)


async def finished_trials(
    runs: Sequence[Run], domains: Sequence[str], settings: RunSettings, advice: str
) -> FinishedTrials:
    """Of every task. `advice` is for a run that another player has begun."""
    finished: FinishedTrials = {run: {} for run in runs}
    for domain in domains:
        async with connect(domain, settings) as client:
            for run in runs:
                trials, played_by = await list_tasks(client, domain, run.name)
                require_same_setup(run, settings, played_by, advice)
                finished[run] |= trials
    return finished


def still_to_play(
    episodes: Sequence[PlannedEpisode], finished: FinishedTrials
) -> tuple[list[PlannedEpisode], int]:
    episodes = sorted(episodes, key=lambda episode: episode.task.domain)  # as they will run
    done = [episode.trial in finished[episode.run][episode.task] for episode in episodes]
    # Go on from the last finished episode, so that those a provider always fails on come last.
    start = max((index for index, is_done in enumerate(done) if is_done), default=0)
    order = [*range(start, len(episodes)), *range(start)]
    return [episodes[index] for index in order if not done[index]], sum(done)


def require_same_setup(
    run: Run, settings: RunSettings, earlier: list[dict[str, Any]], advice: str
) -> None:
    now = run.setup(settings)
    for then in earlier:
        # Episodes of older releases name no params. Those of the baseline name no agent.
        for field in ("agent", *(field for field in now if field in then)):
            before, after = (json.dumps(setup.get(field), sort_keys=True) for setup in (then, now))
            if before != after:
                was, given = (
                    f"{field} {v}" if v != "null" else "the baseline" for v in (before, after)
                )
                raise InputError(
                    f"Run {run.name!r} has episodes played with {one_line(was)}, and this command "
                    f"has {one_line(given)}. {advice}"
                )


def _choose(tasks: list[TaskKey], sweep: Sweep) -> list[TaskKey]:
    tasks = [
        task
        for task in select_tasks(tasks, sweep.tasks)
        if sweep.capability in (None, task.capability)
    ]
    if not tasks:
        raise InputError(
            "There is no task to run. Check --capability and --tasks against 'vakra-domains list'."
        )
    return _in_turn(tasks)[: sweep.limit]


def _in_turn(tasks: Iterable[TaskKey]) -> list[TaskKey]:
    """One task of each domain and capability after another, so that any first N cover them."""
    groups = defaultdict(list)
    for task in tasks:
        groups[task.domain, task.capability].append(task)
    return [task for row in zip_longest(*groups.values()) for task in row if task]


class Tally:
    """The results so far. Adding one raises RunError once there is no point in going on."""

    def __init__(self, show: Callable[[EndedEpisode], None] = lambda result: None) -> None:
        self.results: list[EndedEpisode] = []
        self._show = show
        self._failures = 0

    def add(self, result: EndedEpisode) -> None:
        self.results.append(result)
        self._failures = self._failures + 1 if result.status == "provider_error" else 0
        if result.fatal:
            raise RunError(result.error)
        if self._failures >= MOST_FAILURES_IN_A_ROW:
            who = "agent" if result.never_began else "provider"
            raise RunError(f"The {who} failed {self._failures} episodes in a row. {result.error}")
        if len(self.results) == MOST_FAILURES_IN_A_ROW and all(
            other.never_began and other.error == result.error for other in self.results
        ):
            raise RunError(
                f"The agent failed its first {len(self.results)} episodes in the same way, before "
                f"any call. Mend it, and give a new --run NAME. {result.error}"
            )
        self._show(result)


class Player(Protocol):
    """The baseline or the user's own agent, at work on one episode."""

    @property
    def usage(self) -> dict[str, Any]: ...

    @property
    def messages(self) -> list[Message]: ...

    async def answer(self) -> Any: ...


Players = Callable[[Run, RemoteEpisode], AbstractAsyncContextManager[Player]]


@asynccontextmanager
async def _open_players(settings: RunSettings) -> AsyncIterator[Players]:
    if settings.agent:
        from runner.own_agent import open_workers  # the baseline needs no web server

        async with open_workers(settings.agent, settings.time_limit) as workers:
            yield lambda run, remote: workers.player(remote)
    else:
        provider = Provider(settings)
        async with aclosing(provider.client):
            await provider.require_reachable()
            yield lambda run, remote: nullcontext(Agent(run, remote, provider, settings))


async def run_episodes(
    episodes: Sequence[PlannedEpisode], settings: RunSettings, tally: Tally
) -> None:
    """Several at a time, until they end or the provider does."""
    try:
        async with _open_players(settings) as players:
            for domain, share in by_domain(episodes).items():
                await _run_domain(domain, share, players, settings, tally)
    except ExceptionGroup as group:
        raise first_of(group) from None


async def _run_domain(
    domain: str,
    episodes: list[PlannedEpisode],
    players: Players,
    settings: RunSettings,
    tally: Tally,
) -> None:
    """A server that dies is started again, and the episodes that it cut off are played again."""
    left = dict.fromkeys(episodes)
    starts: Counter[PlannedEpisode] = Counter()
    loss = ""

    async def work(client: Client, queue: Iterator[PlannedEpisode]) -> None:
        for episode in queue:
            starts[episode] += 1
            # It may be this episode's own call that brings the server down.
            given_up = loss if starts[episode] > _TRIES_AT_AN_EPISODE else None
            remote = RemoteEpisode(client)
            async with players(episode.run, remote) as player:
                ended = await _run_episode(episode, remote, player, settings, given_up)
            del left[episode]
            tally.add(ended)

    while left:
        queue = iter(list(left))
        try:
            async with connect(domain, settings) as client, anyio.create_task_group() as group:
                for _ in range(settings.concurrency):
                    group.start_soon(work, client, queue)
        except ServerLost as error:
            if any(starts[episode] > _TRIES_AT_AN_EPISODE for episode in left):
                raise
            loss = str(error)
            warn(f"{loss} Connecting again.")


async def _run_episode(
    episode: PlannedEpisode,
    remote: RemoteEpisode,
    player: Player,
    settings: RunSettings,
    given_up: str | None,
) -> EndedEpisode:
    enforce_policy = STRATEGIES[episode.run.strategy].enforce_policy
    status: Status = "success"
    answer, error, fatal = "", None, False

    async def submit(status: Status, error: str | None) -> str:
        usage = player.usage | episode.run.setup(settings)
        return await remote.submit(answer, status, error, usage, player.messages)

    try:
        await remote.start(episode, shortlist=settings.shortlist, enforce_policy=enforce_policy)
        if given_up:
            raise ProviderError(given_up)
        if episode.head_start and episode.head_start.policy != remote.task["policy"]:
            raise ProviderError(
                f"Task {episode.task.id} failed under another policy than it has now. "
                "Give --server a server with the same --policy as the run had.",
                fatal=True,
            )
        answer = await player.answer()
    except AgentError as failure:
        status, error = "error", str(failure)
    except ProviderError as failure:
        status, error, fatal = "provider_error", str(failure), failure.fatal
    except anyio.get_cancelled_exc_class():
        # Left unanswered, the episode would count against the model until the run is resumed.
        if remote.task:
            with anyio.move_on_after(_FAREWELL_SECONDS, shield=True):
                await submit("provider_error", "The run was stopped.")
        raise
    has_own_calls = remote.calls_made > len(remote.given_calls)
    never_began = bool(settings.agent and status == "error" and not has_own_calls)
    if never_began and episode.head_start:  # it did begin in the run, so its set-up is at fault
        status, error = "provider_error", f"The agent failed before any call of its own. {error}"
    evaluate = await submit(status, error)
    counts = (player.usage.get(name) for name in ("prompt_tokens", "completion_tokens"))
    tokens = sum(count for count in counts if isinstance(count, int))
    return EndedEpisode(episode, status, error, tokens, never_began, fatal, evaluate)
