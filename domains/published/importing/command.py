"""The `import` command."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vakra_common.cli import DataOption
from vakra_common.errors import counted, printable, warn

if TYPE_CHECKING:
    from domains.published.importing.importer import ImportedDomain

_LICENCE = (
    "The benchmark is IBM's, under CC BY-NC-SA 4.0: for non-commercial use only. "
    "It is imported on this machine and is no part of vakra-mcp."
)


def import_command(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[DOMAIN]...",
            help="Names, or 'all'. Default: every domain's tools, with no data.",
        ),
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
    from domains.published.importing.importer import ImportOptions, run_import

    repo, dataset, databases = (p and p.expanduser().resolve() for p in (repo, dataset, databases))
    imported = []
    try:
        for domain in run_import(ImportOptions(names or [], repo, dataset, databases, index, data)):
            imported.append(domain)
            _print_domain(domain)
    finally:
        if imported:
            _print_totals(imported, f" --data {shlex.quote(str(data))}" if data else "")


def _print_domain(domain: "ImportedDomain") -> None:
    splits = ", ".join(f"{count:,} {split}".strip() for split, count in domain.tasks.items())
    tasks = f"tasks: {splits}" if splits else "no tasks"
    database = "database" if domain.has_database else "no database"
    database = "upstream" if domain.needs_upstream else database
    print(f"{domain.name:<30}{domain.tools:>4} tools  {database:<13}{tasks}")
    for tool in domain.broken_tools:
        print(printable(f"  cannot run: {tool}"))
    sys.stdout.flush()
    for problem in domain.bad_records:
        warn(problem)


def _print_totals(imported: list["ImportedDomain"], options: str) -> None:
    tools = counted(sum(domain.tools for domain in imported), "tool")
    broken = sum(len(domain.broken_tools) for domain in imported)
    tasks = counted(sum(domain.tasks.total() for domain in imported), "task")
    domains = counted(len(imported), "domain")
    print(f"\nImported {domains}: {tools} ({broken:,} cannot run) and {tasks}.")
    if bad := sum(len(domain.bad_records) for domain in imported):
        print(f"{counted(bad, 'record')} could not be used; the warnings say where.")
    if lacking := [
        domain.name for domain in imported if not (domain.has_database or domain.needs_upstream)
    ]:
        print(
            f"No database for {counted(len(lacking), 'domain')}: the tools are listed, and calls "
            f"need one. To download it with its tasks: vakra-domains import {lacking[0]}{options}"
        )
    if name := next((domain.name for domain in imported if domain.needs_index), None):
        print(
            f"Capability 4 needs the retriever index: vakra-domains import {name} --index{options}"
        )
    if name := next((domain.name for domain in imported if domain.has_database), None):
        print(f"To serve a domain: vakra-mcp --domain {name}{options}")
    for name in (domain.name for domain in imported if domain.needs_upstream):
        print(
            f"{name} runs on IBM's own server, whose COMMAND is in docs/benchmark.md: "
            f"vakra-mcp --domain {name}{options} --upstream COMMAND"
        )
    print(_LICENCE)
