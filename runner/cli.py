"""The `vakra-run` command."""

import json
import os
import re
import sys
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

import anyio
import typer
from typer import Option

from runner.agent import FEWEST_CHARACTERS
from runner.display import print_evaluation, print_remote_evaluation, progress
from runner.episodes import run_jobs
from runner.errors import RunError
from runner.jobs import Settings
from runner.model import choose_base_url
from runner.sweep import Sweep, installed_domains, name_runs, plan

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

_OWN_FIELDS = ("model", "messages", "tools", "stream")


def _option(metavar: str, text: str, *names: str, **limits: Any) -> Any:
    return Option(*names, metavar=metavar, help=text, **limits)


@app.command()
def run(
    domain: Annotated[list[str], _option("D", "A domain, several with commas, or 'all'.")],
    model: Annotated[list[str], _option("M", "The model's name at the endpoint, or several.")],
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
    data: Annotated[
        Path | None, _option("DIR", "Folder of domain packs. Default: VAKRA_DATA, or your own.")
    ] = None,
    traces: Annotated[
        Path | None, _option("DIR", "Folder for traces. Default: VAKRA_TRACES, or 'traces'.")
    ] = None,
    name: Annotated[
        str | None, _option("NAME", "The run's name. Default: <model>-<strategy>.", "--run")
    ] = None,
    shortlist: Annotated[int, _option("N", "Tools shown for a task; 0 for all.", min=0)] = 128,
    max_steps: Annotated[int, _option("N", "Model steps in an episode.", min=1)] = 20,
    time_limit: Annotated[float, _option("SECONDS", "Time for an episode.", min=0.01)] = 300,
    max_characters: Annotated[
        int, _option("N", "Room for each result, and for the history.", min=FEWEST_CHARACTERS)
    ] = 16_000,
    retries: Annotated[int, _option("N", "Retries of a request after 429 or 5xx.", min=0)] = 6,
    params: Annotated[
        str, _option("JSON", """Fields for every request, such as '{"temperature": 0.7}'.""")
    ] = "{}",
    server: Annotated[
        str | None, _option("URL", "Use this running server. Its token is VAKRA_TOKEN.")
    ] = None,
    shard: Annotated[str, _option("I/N", "Run only the I-th of N parts of the sweep.")] = "1/1",
    scheduler: Annotated[
        str | None, _option("ADDRESS", "Run and evaluate on this Dask cluster.")
    ] = None,
) -> int:
    """Run a model on a domain's tasks and record its traces. The same command resumes a run.

    The key, if the endpoint needs one, is read from OPENAI_API_KEY.

    \b
    Example:
      vakra-run --domain european_football --model qwen3 --base-url http://localhost:11434/v1
    """
    settings = Settings(
        base_url=_web_address("--base-url", choose_base_url(base_url)),
        params=_params(params),
        retries=retries,
        max_steps=max_steps,
        time_limit=time_limit,
        max_characters=max_characters,
        shortlist=shortlist,
        concurrency=concurrency,
        data=data and data.expanduser().resolve(),
        traces=Path(traces or os.environ.get("VAKRA_TRACES") or "traces").expanduser().resolve(),
        server=server and _web_address("--server", server),
    )
    domains = _names("--domain", domain)
    if server and (scheduler or data or traces or domains == ["all"]):
        raise RunError(
            "A running server has its own data and traces. "
            "With --server, name the domains, and leave out --data, --traces and --scheduler."
        )
    sweep = Sweep(
        runs=name_runs(_names("--model", model), _names("--strategy", strategy or ["react"]), name),
        domains=installed_domains(settings.data) if domains == ["all"] else domains,
        capability=capability,
        tasks=tasks,
        limit=limit,
        trials=trials,
        shard=_shard(shard),
    )
    finished = _run_there(sweep, settings, scheduler) if scheduler else _run_here(sweep, settings)
    return 0 if finished else 1


def _run_here(sweep: Sweep, settings: Settings) -> bool:
    jobs, done = anyio.run(plan, sweep, settings)
    with progress(len(jobs), done) as tally:
        if jobs:
            anyio.run(run_jobs, jobs, settings, tally)
    if settings.server:
        print_remote_evaluation(tally.results)
    else:
        data = ["--data", settings.data] if settings.data else []
        tasks = ["--tasks", sweep.tasks] if sweep.tasks else []
        print_evaluation(settings.traces, *data, *sweep.run_options, *tasks)
    return all(result.status != "provider_error" for result in tally.results)


def _run_there(sweep: Sweep, settings: Settings, scheduler: str) -> bool:
    from runner.cluster import evaluate_shards, open_cluster, run_shards

    jobs, done = anyio.run(plan, sweep, settings)
    with open_cluster(scheduler) as cluster:
        with progress(len(jobs), done) as tally:
            run_shards(cluster, jobs, settings, tally)
        print_evaluation(*evaluate_shards(cluster, sweep, settings), *sweep.run_options)
    return all(result.status != "provider_error" for result in tally.results)


def _names(flag: str, values: list[str]) -> list[str]:
    names = [name.strip() for value in values for name in value.split(",") if name.strip()]
    if not names:
        raise RunError(f"{flag} is empty. Give a name.")
    return list(dict.fromkeys(names))


def _web_address(flag: str, url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url.strip()
    except ValueError:
        pass
    raise RunError(f"{flag} must be an address that starts with http:// or https://.")


def _params(text: str) -> dict[str, Any]:
    try:
        params = json.loads(text)
    except ValueError:
        params = None
    if not isinstance(params, dict):
        raise RunError("""--params must be a JSON object, such as '{"max_tokens": 500}'.""")
    if own := [field for field in _OWN_FIELDS if field in params]:
        raise RunError(f"--params cannot set {own[0]!r}, which the runner decides. Leave it out.")
    return params


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise RunError(f"--shard is {text!r}. Give I/N with I from 1 to N, such as 2/8.")
    return int(match[1]), int(match[2])


def main() -> None:
    try:
        sys.exit(app(prog_name="vakra-run", standalone_mode=False))
    except typer.TyperException as error:
        message = f"{error.format_message()} See 'vakra-run --help'."
    except (RunError, OSError) as error:
        message = str(error)
    except (KeyboardInterrupt, typer.Abort):
        sys.exit(130)
    print(f"error: {message}", file=sys.stderr)
    sys.exit(2)
