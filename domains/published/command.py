"""The `import` command."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vakra_common.cli import DataOption
from vakra_common.errors import counted, printable, warn

if TYPE_CHECKING:
    from domains.published.importer import Summary

_LICENCE = (
    "The benchmark is IBM's, under CC BY-NC-SA 4.0: for non-commercial use only. "
    "It is imported on this machine and is no part of vakra-mcp."
)


def import_command(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[DOMAIN]...", help="Default: all, with no data downloaded."),
    ] = None,
    repo: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="A checkout of IBM/vakra. Default: fetch a pinned commit."
        ),
    ] = None,
    dataset: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Your copy of the dataset, used in place of a download."),
    ] = None,
    databases: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Your folder of <domain>/<domain>.sqlite, likewise."),
    ] = None,
    index: Annotated[
        bool, typer.Option("--index", help="Also download the retriever index, which is large.")
    ] = False,
    data: DataOption = None,
) -> None:
    """Import the published benchmark's tools and tasks (non-commercial use only).

    Example: vakra-domains import hockey
    """
    from domains.published.sources import Request, run_import

    repo, dataset, databases = (p and p.expanduser().resolve() for p in (repo, dataset, databases))
    summaries = []
    try:
        for summary in run_import(Request(names or [], repo, dataset, databases, index, data)):
            summaries.append(summary)
            _print_domain(summary)
    finally:
        if summaries:
            _print_totals(summaries, f" --data {shlex.quote(str(data))}" if data else "")


def _print_domain(summary: "Summary") -> None:
    splits = ", ".join(f"{count:,} {split}".strip() for split, count in summary.tasks.items())
    tasks = f"tasks: {splits}" if splits else "no tasks"
    database = "database" if summary.has_database else "no database"
    print(f"{summary.name:<30}{summary.tools:>4} tools  {database:<13}{tasks}")
    for tool in summary.broken_tools:
        print(printable(f"  cannot run: {tool}"))
    sys.stdout.flush()
    for problem in summary.bad_records:
        warn(problem)


def _print_totals(summaries: list["Summary"], options: str) -> None:
    tools = counted(sum(summary.tools for summary in summaries), "REST tool")
    broken = sum(len(summary.broken_tools) for summary in summaries)
    tasks = counted(sum(summary.tasks.total() for summary in summaries), "task")
    domains = counted(len(summaries), "domain")
    print(f"\nImported {domains}: {tools} ({broken:,} cannot run) and {tasks}.")
    if bad := sum(len(summary.bad_records) for summary in summaries):
        print(f"{counted(bad, 'record')} could not be used; the warnings say where.")
    if lacking := [summary.name for summary in summaries if not summary.has_database]:
        print(
            f"No database for {counted(len(lacking), 'domain')}: the tools are listed, and calls "
            f"need one. To download it with its tasks: vakra-domains import {lacking[0]}{options}"
        )
    if name := next((summary.name for summary in summaries if summary.needs_index), None):
        print(
            f"Capability 4 needs the retriever index: vakra-domains import {name} --index{options}"
        )
    if name := next((summary.name for summary in summaries if summary.has_database), None):
        print(f"To serve a domain: vakra-mcp --domain {name}{options}")
    print(_LICENCE)
