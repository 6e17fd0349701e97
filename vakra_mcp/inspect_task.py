"""The task for Inspect: `inspect eval vakra_mcp/vakra`. Only Inspect imports this module."""

import json
from copy import copy
from typing import Any

from anyio import to_thread
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessage, messages_to_openai
from inspect_ai.scorer import CORRECT, INCORRECT, NOANSWER, Score, Scorer, accuracy, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import Tool, ToolDef, ToolParams
from inspect_ai.util import LimitExceededError, sample_limits

from evaluator.outcome import cause_of
from vakra_mcp import Env, Outcome
from vakra_mcp.reward import MAX_CALLS

_SCORE = "vakra_score"  # in the sample's store, where the solver leaves it for the scorer
_VALUES = {"pass": CORRECT, "fail": INCORRECT, "undecided": NOANSWER}


@task
def vakra(
    domain: str = "european_football",
    data: str | None = None,
    tasks: str | list[str] | None = None,
    capability: int | None = None,
    hold_out: float | None = None,
    seed: int = 0,
    traces: str | None = None,
    run: str = "inspect",
    max_calls: int = MAX_CALLS,
    shortlist: int | None = 128,
) -> Task:
    """The options are those of `Env`. With `hold_out`, only the held-out tasks are played."""
    if tasks is not None:  # Inspect reads -T as YAML, which makes numbers of some ids
        tasks = ",".join(map(str, tasks)) if isinstance(tasks, list) else str(tasks)
    chosen = Env(domain, data=data, tasks=tasks, capability=capability)
    ids = chosen.task_ids if hold_out is None else chosen.hold_out(hold_out, seed=seed)[1]
    samples = [
        Sample(id=t.id, input=t.prompt, metadata={"capability": t.capability})
        for t in map(chosen.reset, ids)
    ]
    env = Env(
        domain, data=data, traces=traces, run=str(run), max_calls=max_calls, shortlist=shortlist
    )

    @solver
    def play() -> Solver:
        return _Player(env)

    # The prompt, each call with its result, and the answer.
    return Task(samples, solver=play(), scorer=stage(), message_limit=2 * max_calls + 2)


class _Player:
    def __init__(self, env: Env) -> None:
        self._env = env

    async def __call__(self, state: TaskState, generate: Generate) -> TaskState:
        env = await to_thread.run_sync(copy, self._env)
        started = await to_thread.run_sync(env.reset, str(state.sample_id))
        state.tools = [_tool(env, **tool["function"]) for tool in started.tools]
        ending: dict[str, Any] = {}
        try:
            return await generate(state)
        except BaseException as error:  # a time limit arrives as a cancellation
            seconds = sample_limits().time.remaining
            at_limit = isinstance(error, LimitExceededError) or (
                seconds is not None and seconds <= 0
            )
            why = str(error) if isinstance(error, Exception) else "It was stopped."
            ending = {"status": "error" if at_limit else "provider_error", "error": why}
            raise
        finally:
            answer = "" if ending else state.output.completion
            messages, usage = await _in_chat_format(state.messages), {"model": str(state.model)}
            outcome = env.submit(answer, messages=messages, usage=usage, **ending)
            state.store.set(_SCORE, _score_fields(outcome))


@scorer(metrics=[accuracy(), stderr()])
def stage() -> Scorer:
    async def score(state: TaskState, target: object) -> Score:
        if (fields := state.store.get(_SCORE)) is None:
            raise ValueError("This sample has no episode. Leave out --solver, which replaces ours.")
        return Score(**fields)

    return score


def _tool(env: Env, name: str, description: str, parameters: dict[str, Any]) -> Tool:
    async def run(**kwargs: Any) -> str:
        return await to_thread.run_sync(env.call, name, kwargs)

    # Inspect refuses a tool or a parameter that has no description.
    described = {
        key: {**schema, "description": schema.get("description") or key}
        for key, schema in parameters["properties"].items()
    }
    schema = ToolParams.model_validate(parameters | {"properties": described})
    return ToolDef(run, name, description or name, schema).as_tool()


async def _in_chat_format(messages: list[ChatMessage]) -> list[dict[str, Any]]:
    """The evaluator finds in these the calls that Inspect rejected itself."""
    converted: list[dict[str, Any]] = json.loads(json.dumps(await messages_to_openai(messages)))
    for message, chat in zip(messages, converted, strict=True):
        calls = getattr(message, "tool_calls", None) or ()
        for call, written in zip(calls, chat.get("tool_calls", ()), strict=True):
            if call.parse_error:  # Inspect keeps {} in place of such arguments
                written["function"]["arguments"] = call.parse_error
    return converted


def _score_fields(outcome: Outcome) -> dict[str, Any]:
    kept = ("verdict", "stage", "reward", "stage_reached", "steps_recovered", "episode_id")
    return {
        "value": _VALUES[outcome.verdict],
        "answer": outcome.answer,
        "explanation": outcome.reason,
        "metadata": {name: getattr(outcome, name) for name in kept} | {"cause": cause_of(outcome)},
    }
