"""Run jobs in this process, several at a time, until they end or the provider does."""

from collections.abc import Callable, Iterator, Sequence

import anyio
from mcp import Client

from runner.agent import Agent
from runner.errors import AgentError, ProviderError, RunError
from runner.jobs import Job, Result, Settings, Status, by_domain
from runner.model import Endpoint
from runner.server import Episode, connect
from runner.strategies import STRATEGIES

MOST_FAILURES_IN_A_ROW = 5
_FAREWELL_SECONDS = 2


class Tally:
    """The results so far. Adding one raises RunError once there is no point in going on."""

    def __init__(self, show: Callable[[Result], None] = lambda result: None) -> None:
        self.results: list[Result] = []
        self._show = show
        self._failures = 0

    def add(self, result: Result) -> None:
        self.results.append(result)
        self._failures = self._failures + 1 if result.status == "provider_error" else 0
        if result.fatal:
            raise RunError(result.error)
        if self._failures >= MOST_FAILURES_IN_A_ROW:
            raise RunError(
                f"The provider failed {self._failures} episodes in a row. {result.error}"
            )
        self._show(result)


async def run_jobs(jobs: Sequence[Job], settings: Settings, tally: Tally) -> None:
    endpoint = Endpoint(settings)

    async def work(client: Client, queue: Iterator[Job]) -> None:
        for job in queue:
            tally.add(await _run_job(job, client, endpoint, settings))

    async with endpoint.client:
        await endpoint.require_reachable()
        for domain, share in by_domain(jobs).items():
            queue = iter(share)
            async with connect(domain, settings) as client, anyio.create_task_group() as group:
                for _ in range(settings.concurrency):
                    group.start_soon(work, client, queue)


async def _run_job(job: Job, client: Client, endpoint: Endpoint, settings: Settings) -> Result:
    episode = Episode(client)
    agent = Agent(job.run, episode, endpoint, settings)
    enforce_policy = STRATEGIES[job.run.strategy].enforce_policy
    status: Status = "success"
    answer, error, fatal = "", None, False
    try:
        await episode.start(job, shortlist=settings.shortlist, enforce_policy=enforce_policy)
        answer = await agent.answer()
    except AgentError as failure:
        status, error = "error", str(failure)
    except ProviderError as failure:
        status, error, fatal = "provider_error", str(failure), failure.fatal
    except anyio.get_cancelled_exc_class():
        # Left unanswered, the episode would count against the model until the run is resumed.
        if episode.task:
            with anyio.move_on_after(_FAREWELL_SECONDS, shield=True):
                await episode.submit("", "provider_error", "The run was stopped.", agent.usage)
        raise
    usage = agent.usage
    evaluate = await episode.submit(answer, status, error, usage)
    tokens = usage.get("prompt_tokens", 0) + usage.get("completion_tokens", 0)
    return Result(job, status, error, tokens, fatal, evaluate)
