"""Draw episodes, play them on the real server, and have the real evaluator score the traces."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from random import Random
from typing import Any, Self

import anyio
from mcp import Client, StdioServerParameters

from benchmarks.planted_faults.case import Case, Plan
from benchmarks.planted_faults.kinds import DoesNotFit, Kind
from tracestore import list_episodes

_DRAWS_BEFORE_GIVING_UP = 3_000
_NO_FAULTY_CALL = ("no calls", "stopped early", "get data and a lucky guess", "no answer")


@dataclass(frozen=True)
class Planted:
    kind: Kind
    case: Case
    plan: Plan
    calls: list[tuple[str, Any]]

    @property
    def expected(self) -> str:
        """An agent that crashed before any faulty call, or never began, has no stage."""
        crashed = self.plan.status == "error" and self.kind.name in _NO_FAULTY_CALL
        never_began = self.plan.status is None and not self.calls
        return "unfinished" if crashed or never_began else self.kind.expected

    @classmethod
    def of(cls, kind: Kind, case: Case, dice: Random) -> Self:
        plan = kind.plant(case, dice)
        return cls(kind, case, plan, [(c.tool, c.arguments) for c in case.rehearse(plan.moves)])


@dataclass(frozen=True)
class Scored:
    planted: Planted
    outcome: dict[str, Any]  # an episode of `vakra-eval --json`

    @property
    def got(self) -> str:
        return self.outcome["stage"] or self.outcome["verdict"].replace("fail", "unfinished")

    @property
    def agrees(self) -> bool:
        return self.got == self.planted.expected

    def __str__(self) -> str:
        planted, outcome = self.planted, self.outcome
        return (
            f"{planted.kind.name}: expected {planted.expected}, got {self.got} "
            f"({outcome['domain']}, episode {outcome['episode_id']}): {outcome['reason']}"
        )


def draw(kinds: Sequence[Kind], cases: Sequence[Case], count: int, seed: int) -> list[Planted]:
    """Take the kinds in turn. No episode comes twice, so a kind that few tasks fit runs out."""
    dice = {kind: Random(f"{seed} {kind.name}") for kind in kinds}
    drawn: dict[str, Planted] = {}
    while dice and len(drawn) < count:
        for kind in list(dice)[: count - len(drawn)]:
            if not _draw_one(kind, cases, dice[kind], drawn):
                del dice[kind]
    return list(drawn.values())


def _draw_one(kind: Kind, cases: Sequence[Case], dice: Random, drawn: dict[str, Planted]) -> bool:
    for case in dice.choices(cases, k=_DRAWS_BEFORE_GIVING_UP):
        try:
            planted = Planted.of(kind, case, dice)
        except DoesNotFit:
            continue
        plan = planted.plan
        key = repr((case.task, planted.calls, plan.answer, plan.status, plan.meta))
        if key not in drawn:
            drawn[key] = planted
            return True
    return False


def play_and_score(episodes: Sequence[Planted], data: Path, traces: Path) -> list[Scored]:
    """An episode's place in the list is its trial number, by which its verdict is found again."""
    numbered = sorted(enumerate(episodes), key=_domain_of)
    for domain, group in groupby(numbered, key=_domain_of):
        anyio.run(_play_domain, domain, list(group), data, traces)
    command = [sys.executable, "-m", "evaluator", traces, "--data", data, "--json"]
    report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    trial = {entry.episode.id: entry.episode.trial for entry in list_episodes([traces]).entries}
    outcomes = {trial[outcome["episode_id"]]: outcome for outcome in report["episodes"]}
    return [Scored(planted, outcomes[number]) for number, planted in enumerate(episodes)]


def _domain_of(numbered: tuple[int, Planted]) -> str:
    return numbered[1].case.domain.pack.name


async def _play_domain(
    domain: str, episodes: list[tuple[int, Planted]], data: Path, traces: Path
) -> None:
    options = ["--domain", domain, "--data", str(data), "--traces", str(traces)]
    server = StdioServerParameters(
        command=sys.executable, args=["-m", "mcp_server", *options], env=dict(os.environ)
    )
    async with Client(server, validate_tool_results=False) as client:
        for trial, planted in episodes:
            await _play(client, planted, trial)


async def _play(client: Client, planted: Planted, trial: int) -> None:
    task, plan = planted.case.task, planted.plan
    start = {"task_id": task.id, "capability": task.capability, "trial": trial}
    await _control(client, "start_task", start, plan.meta)
    for tool, arguments in planted.calls:
        if isinstance(arguments, str):
            await client.call_tool(tool, {}, meta={"vakra/raw_arguments": arguments})
        else:
            await client.call_tool(tool, arguments)
    if plan.status:
        await _control(client, "submit_answer", {"answer": plan.answer, "status": plan.status}, {})


async def _control(client: Client, tool: str, arguments: dict[str, Any], meta: Any) -> None:
    result = await client.call_tool(tool, arguments, meta=meta)
    if result.is_error:
        raise RuntimeError(f"{tool} failed: {result.content}")
