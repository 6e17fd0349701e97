"""The `vakra-run` command: its options, a progress bar on stderr, then a summary."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import anyio
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from typer import Context, Option

from runner.agent import FEWEST_CHARACTERS
from runner.model import choose_base_url
from runner.records import EndedEpisode, OwnAgent, PlannedEpisode, Run, RunError, RunSettings
from runner.repair import SavedRun, plan_repairs, read_run
from runner.sweep import Sweep, Tally, installed_domains, name_runs, plan, run_episodes
from vakra_common.cli import DataOption, check_url, evaluate_command, new_app, run_command
from vakra_common.errors import InputError, one_line, printable, warn
from vakra_common.files import traces_folder
from vakra_common.tasks import Shard
from vakra_common.upstream import SERVER_VARIABLE, UpstreamOption, upstream_address

app = new_app()

_OWN_FIELDS = ("model", "messages", "tools", "stream")
_FINISHED_WITH_NO_ANSWER = (
    "An episode with no answer is finished. To play it again after a fix, give a new --run NAME."
)
_BASELINE_OPTIONS = ("base_url", "strategy", "max_steps", "max_characters", "retries", "params")


def _option(metavar: str, text: str, *names: str, **limits: Any) -> Any:
    return Option(*names, metavar=metavar, help=text, **limits)


@app.command()
def run(
    context: Context,
    domain: Annotated[
        list[str] | None, _option("D", "A domain, several with commas, or 'all'.")
    ] = None,
    model: Annotated[
        list[str] | None, _option("M", "The model's name at the endpoint, or several.")
    ] = None,
    agent: Annotated[
        str | None,
        _option("FILE.py:FUNCTION", "Play your own function, or MODULE:FUNCTION, not a --model."),
    ] = None,
    agent_command: Annotated[
        str | None,
        _option(
            "COMMAND", "Play any program: prompt on stdin, tools at VAKRA_URL, answer on stdout."
        ),
    ] = None,
    base_url: Annotated[
        str | None, _option("URL", "An OpenAI-compatible endpoint. Default: OPENAI_BASE_URL.")
    ] = None,
    capability: Annotated[int | None, _option("N", "Only this capability.", min=1, max=4)] = None,
    tasks: Annotated[str | None, _option("SELECTION", "A split, ids, or a file of ids.")] = None,
    limit: Annotated[
        int | None, _option("N", "Only N tasks, spread over domains and capabilities.", min=1)
    ] = None,
    trials: Annotated[int, _option("K", "Attempts at each task.", min=1)] = 1,
    strategy: Annotated[
        list[str] | None, _option("S", "react (the default), plan, retry or guard, or several.")
    ] = None,
    concurrency: Annotated[int, _option("N", "Episodes at a time.", min=1)] = 1,
    data: DataOption = None,
    traces: Annotated[
        Path | None, _option("DIR", "Folder for traces. Default: VAKRA_TRACES, or 'traces'.")
    ] = None,
    name: Annotated[
        str | None,
        _option("NAME", "The run's name. Default: <model>-<strategy>, or the agent's.", "--run"),
    ] = None,
    shortlist: Annotated[int, _option("N", "Tools shown for a task; 0 for all.", min=0)] = 128,
    max_steps: Annotated[int, _option("N", "Model steps in an episode.", min=1)] = 20,
    time_limit: Annotated[float, _option("SECONDS", "Time for an episode.", min=0.01)] = 300,
    max_characters: Annotated[
        int, _option("N", "Room for each result, and for the history.", min=FEWEST_CHARACTERS)
    ] = 16_000,
    retries: Annotated[int, _option("N", "Retries of a request after 429 or 5xx.", min=0)] = 6,
    params: Annotated[
        str | None, _option("JSON", """Fields for every request, such as '{"temperature": 0.7}'.""")
    ] = None,
    server: Annotated[
        str | None, _option("URL", "Use this running server. Its token is VAKRA_TOKEN.")
    ] = None,
    shard: Annotated[str, _option("I/N", "Run only the I-th of N parts of the sweep.")] = "1/1",
    scheduler: Annotated[
        str | None, _option("ADDRESS", "Run and evaluate on this Dask cluster.")
    ] = None,
    repair: Annotated[
        Path | None,
        _option("RESULTS.json", "Mend the failures that vakra-eval --json saved, and play on."),
    ] = None,
    upstream: UpstreamOption = None,
    allow_writes: Annotated[
        bool, Option("--allow-writes", help="Let --repair repeat calls that may change things.")
    ] = False,
) -> int:
    """Play a domain's tasks with a model or your own agent. The same command resumes a run.

    The key, if the endpoint needs one, is read from OPENAI_API_KEY.

    \b
    Examples:
      vakra-run --domain european_football --agent my_agent.py:solve
      vakra-run --domain european_football --model qwen3 --base-url http://localhost:11434/v1
      vakra-run --repair results.json --base-url http://localhost:11434/v1
    """
    saved = read_run(repair.expanduser(), name) if repair else None
    if saved:
        name = saved.name
        domain = saved.domains if domain in (None, ["all"]) else domain
        if agent is None and agent_command is None:
            model, strategy, params = _baseline_of(saved, model, strategy, params)
    if domain is None:
        raise InputError("Missing option '--domain'. 'vakra-domains list' shows the domains.")
    if [bool(model), agent is not None, agent_command is not None].count(True) != 1:
        raise InputError("Say who plays, with exactly one of --model, --agent and --agent-command.")
    own = None
    if not model:
        _refuse_baseline_options(context)
        own = (
            OwnAgent.of_function(agent or "")
            if agent_command is None
            else OwnAgent.of_command(agent_command)
        )
    settings = RunSettings(
        agent=own,
        base_url="" if own else check_url("--base-url", choose_base_url(base_url)),
        params=_params("{}" if params is None else params),
        retries=retries,
        max_steps=max_steps,
        time_limit=time_limit,
        max_characters=max_characters,
        shortlist=shortlist,
        concurrency=concurrency,
        data=data and data.expanduser().resolve(),
        traces=traces_folder(traces),
        server=server and check_url("--server", server),
    )
    domains = _names("--domain", domain)
    if server and (scheduler or data or traces or domains == ["all"]):
        raise InputError(
            "A running server has its own data and traces. "
            "With --server, name the domains, and leave out --data, --traces and --scheduler."
        )
    if allow_writes and not repair:
        raise InputError("--allow-writes is only for --repair. An agent's own calls always run.")
    _hand_on_upstream(upstream, is_elsewhere=bool(server or scheduler))
    domains = _playable(domains, settings.data, upstream)
    strategies = _names("--strategy", strategy or ["react"])
    sweep = Sweep(
        runs=[Run(name or own.name)]
        if own
        else name_runs(_names("--model", model or []), strategies, name),
        domains=domains,
        capability=capability,
        tasks=tasks,
        limit=limit,
        trials=trials,
        shard=Shard.parse(shard),
    )
    sources = [settings.traces]
    if repair and saved:
        repairs = anyio.run(plan_repairs, saved, sweep, settings, allow_writes)
        print(printable(repairs.announcement), flush=True)
        episodes, done = repairs.episodes, repairs.done
        sources += [] if repairs.has_own_traces else [repair.expanduser().resolve()]
        sweep = replace(sweep, tasks=None)  # a gain is a share of the whole run
    else:
        episodes, done = anyio.run(plan, sweep, settings)
    if scheduler:
        tally = _run_there(episodes, done, sweep, settings, scheduler, sources)
    else:
        tally = _run_here(episodes, done, sweep, settings, sources)
    return int(any(result.status == "provider_error" for result in tally.results))


def _hand_on_upstream(option: str | None, *, is_elsewhere: bool) -> None:
    """Our servers get it from the environment, so that it is in no settings that travel."""
    if option is not None and is_elsewhere:
        raise InputError(
            "--upstream is not sent to other machines. With --server, give it to that server. "
            f"With --scheduler, set {SERVER_VARIABLE} here and on each worker."
        )
    if address := upstream_address(option):
        os.environ[SERVER_VARIABLE] = address


def _playable(names: list[str], data: Path | None, upstream: str | None) -> list[str]:
    if names != ["all"] and not upstream:
        return names
    installed = installed_domains(data)
    names = list(installed) if names == ["all"] else names
    passing = [name for name in names if installed.get(name)]
    if upstream and not passing and installed.keys() >= set(names):
        raise InputError("No chosen domain was made with --upstream. Leave it out.")
    if passing and not upstream_address(None):
        warn(f"Left out for want of --upstream: {', '.join(passing)}.")
        return [name for name in names if name not in passing]
    if upstream and passing[1:]:
        warn(f"One --upstream serves all of {', '.join(passing)}.")
    return names


def _baseline_of(
    saved: SavedRun, model: list[str] | None, strategy: list[str] | None, params: str | None
) -> tuple[list[str] | None, list[str] | None, str | None]:
    """What the command leaves out is taken from the run that is repaired."""
    setup = saved.setups[0] if saved.setups else {}
    if "agent" in setup and not model:
        raise InputError(
            f"Run {saved.name!r} was played by {one_line(str(setup['agent']))}. "
            "Give the same --agent or --agent-command, to play its repairs."
        )
    if not setup and not model:
        raise InputError(
            f"Run {saved.name!r} was not played by vakra-run, so the results do not say how to "
            "play it again. Give the same model with --model, or your agent with --agent."
        )
    if "model" in setup:
        model = model or [str(setup["model"])]
        strategy = strategy or [str(setup.get("strategy", "react"))]
        params = params or json.dumps(setup.get("params", {}))
    if any(names and len(_names("--repair", names)) > 1 for names in (model, strategy)):
        raise InputError("--repair plays one run. Give one --model and one --strategy.")
    return model, strategy, params


def _refuse_baseline_options(context: Context) -> None:
    for option in _BASELINE_OPTIONS:
        source = context.get_parameter_source(option)
        if source and source.name != "DEFAULT":
            raise InputError(
                f"--{option.replace('_', '-')} is only for --model. "
                "Leave it out: your own agent makes its own requests to its model."
            )


def _run_here(
    episodes: list[PlannedEpisode],
    done: int,
    sweep: Sweep,
    settings: RunSettings,
    sources: list[Path],
) -> Tally:
    with _progress(len(episodes), done) as tally:
        if episodes:
            anyio.run(run_episodes, episodes, settings, tally)
    if settings.server:  # only it knows where its traces are
        for command in dict.fromkeys(result.evaluate for result in tally.results):
            print(f"Evaluate on the server's machine with:\n  {printable(one_line(command, 2000))}")
    else:
        data = ["--data", settings.data] if settings.data else []
        tasks = ["--tasks", sweep.tasks] if sweep.tasks else []
        _print_evaluation(*sources, *data, *sweep.run_options, *tasks)
    return tally


def _run_there(
    episodes: list[PlannedEpisode],
    done: int,
    sweep: Sweep,
    settings: RunSettings,
    scheduler: str,
    sources: list[Path],
) -> Tally:
    from runner.cluster import evaluate_shards, open_cluster, run_shards

    with open_cluster(scheduler) as cluster:
        with _progress(len(episodes), done) as tally:
            run_shards(cluster, episodes, settings, tally)
        shards = evaluate_shards(cluster, sweep, settings)
        _print_evaluation(*shards, *sources[1:], *sweep.run_options)
    return tally


def _names(flag: str, values: list[str]) -> list[str]:
    names = [name.strip() for value in values for name in value.split(",") if name.strip()]
    if not names:
        raise InputError(f"{flag} is empty. Give a name.")
    return list(dict.fromkeys(names))


def _params(text: str) -> dict[str, Any]:
    try:
        params = json.loads(text)
    except ValueError:
        params = None
    if not isinstance(params, dict):
        raise InputError("""--params must be a JSON object, such as '{"max_tokens": 500}'.""")
    if own := [field for field in _OWN_FIELDS if field in params]:
        raise InputError(f"--params cannot set {own[0]!r}, which the runner decides. Leave it out.")
    return params


@contextmanager
def _progress(pending: int, done: int) -> Iterator[Tally]:
    """A tally that moves the bar, and is summed up however the run ends."""
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    bar = Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console)
    row = bar.add_task("Episodes", total=pending + done, completed=done)

    def show(result: EndedEpisode) -> None:
        bar.advance(row)
        # A log file gets no bar, so it gets every episode.
        if result.error or not console.is_terminal:
            episode, position = result.episode, f"{done + len(tally.results)}/{pending + done}"
            outcome = result.error or "answered"
            line = f"[{position}] {episode.run.name} {episode.task.id}: {outcome}"
            console.print(printable(one_line(line, 600)))

    tally = Tally(show)
    try:
        if console.is_terminal and pending:
            bar.start()
        yield tally
    finally:
        if bar.live.is_started:
            bar.stop()
        if tally.results or done:
            print(_summary(tally.results, pending, done))


def _summary(results: list[EndedEpisode], pending: int, done: int) -> str:
    statuses = Counter(result.status for result in results)
    left = pending - statuses["success"] - statuses["error"]
    counts = {
        "done before": done,
        "answered": statuses["success"],
        "ended with no answer": statuses["error"],
        "failed at the provider or in the set-up": statuses["provider_error"],
        "not finished": pending - len(results),
    }
    parts = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    tokens = sum(result.tokens for result in results)
    return (
        f"Episodes: {parts}."
        + (f" Tokens: {tokens:,}." if tokens else "")
        + (f"\n{_FINISHED_WITH_NO_ANSWER}" if statuses["error"] else "")
        + (f"\nRun the same command again for the other {left:,}." if left else "")
    )


def _print_evaluation(*arguments: object) -> None:
    print(f"Evaluate with:\n  {evaluate_command(*arguments, in_this_shell=True)}")


def main() -> None:
    run_command(app, "vakra-run", RunError)
