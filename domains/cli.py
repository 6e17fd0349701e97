"""The `vakra-domains` command."""

import json
from collections import Counter
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from domains.catalog import domain_names, open_pack
from domains.check import Checked, Mismatch, check_domain
from domains.domain import Domain
from domains.pack import Pack
from domains.published.importing.command import import_command
from vakra_common.cli import DataOption, JsonOption, new_app, run_command
from vakra_common.errors import InputError, counted, printable, warn
from vakra_common.upstream import UpstreamOption, upstream_address

_CAPABILITIES = (1, 2, 3, 4)
_SHOWN_MISMATCHES = 20

app = new_app()


@app.callback()
def _about() -> None:
    """List, check, import and compile the domains that vakra-mcp serves."""


@app.command("list")
def list_command(data: DataOption = None, as_json: JsonOption = False) -> None:
    """Show each domain's tools, documents and tasks."""
    domains = []
    for name in domain_names(data):
        try:
            domains.append(_summary(open_pack(name, data)))
        except InputError as error:
            warn(str(error))
    if as_json:
        print(json.dumps(domains, indent=2))
        return
    width = max([len("Domain"), *(len(domain["name"]) for domain in domains)])
    headings = ("Tools", "Documents", "1 Chain", "2 Select", "3 Hops", "4 Sources")
    print(f"{'':{width + 24}}{' Tasks by capability ':-^42}")
    print(f"{'Domain':{width}}", *(f"{heading:>10}" for heading in headings))
    for domain in domains:
        counts = (domain["tools"], domain["documents"], *domain["tasks"].values())
        print(f"{domain['name']:{width}}", *(f"{count:>10,}" for count in counts))


@app.command("check")
def check_command(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[DOMAIN]...", help="Default: every domain.")
    ] = None,
    data: DataOption = None,
    as_json: JsonOption = False,
) -> None:
    """Replay every gold trajectory and compare it with its answer. Exits 1 on a mismatch."""
    for name in sorted(set(names or ()) - set(domain_names(data))):
        open_pack(name, data)  # a misspelt name should not wait for the others
    results = []
    for name in names or domain_names(data):
        try:
            results.append(check_domain(Domain(open_pack(name, data))))
        except InputError as error:
            results.append(Checked(name, mismatches=[Mismatch(None, None, str(error))]))
        if not as_json:
            _print_checked(results[-1])
    if as_json:
        print(json.dumps([{**asdict(r), "ok": not r.mismatches} for r in results], indent=2))
    if any(result.mismatches for result in results):
        raise typer.Exit(1)


app.command("import")(import_command)


@app.command("compile")
def compile_command(
    name: Annotated[
        str,
        typer.Argument(
            metavar="NAME", help="The new domain. With a folder of databases: 'all', or a prefix."
        ),
    ],
    db: Annotated[
        str | None,
        typer.Option(
            "--db",
            metavar="PATH|URL",
            help="A SQLite or DuckDB file, a postgresql:// URL, or a folder of CSV, Parquet or "
            "SQLite files.",
        ),
    ] = None,
    questions: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Questions with SQL: JSON, JSON Lines, CSV, Excel or YAML. Default: draft them.",
        ),
    ] = None,
    draft: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=10_000, help="How many tasks to draft. Default: 400."),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="S", min=0, help="Another seed drafts other tasks.")
    ] = None,
    upstream: UpstreamOption = None,
    allow_writes: Annotated[
        bool,
        typer.Option("--allow-writes", help="Also run upstream tools not marked read-only."),
    ] = False,
    dialect: Annotated[
        Literal["sqlite", "postgres", "duckdb"] | None,
        typer.Option(
            help="The questions' SQL. Default: that of --db, and sqlite for CSV or Parquet."
        ),
    ] = None,
    documents: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="A folder of Markdown or text, or a JSON Lines file."),
    ] = None,
    hints: Annotated[
        bool, typer.Option(help="Show a question's hint when it does not state its own values.")
    ] = True,
    data: DataOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a domain from your own database or MCP server. With no questions, draft them.

    Example: vakra-domains compile shop --db shop.sqlite --questions questions.csv
    """
    # sqlglot is slow to import.
    from domains.compiler.command import compile_all, compile_drafted, compile_served
    from domains.drafts import save_draft

    address = upstream_address(upstream) if db is None else upstream
    if address and (db or documents or dialect):
        raise InputError("--upstream goes with no --db, --documents or --dialect. Leave them out.")
    if questions and (draft or seed is not None):
        raise InputError("--draft and --seed are for drafting. Leave them out, or --questions.")
    if db is None:
        if not address:
            raise InputError("Missing option '--db', or --upstream for an MCP server.")
        if not questions:
            raise InputError("Missing option '--questions'. They can be drafted only from --db.")
        compile_served(name, address, questions, data, allow_writes=allow_writes, as_json=as_json)
    elif questions:
        compile_all(
            name, db, questions, documents, data, dialect=dialect, hints=hints, as_json=as_json
        )
    elif documents or dialect:
        raise InputError("--documents and --dialect go with --questions. A draft has its own.")
    else:
        drafter = partial(save_draft, name, data=data, size=draft, seed=seed or 0)
        compile_drafted(name, db, data, drafter, as_json=as_json)


def main() -> None:
    run_command(app, "vakra-domains")


def _summary(pack: Pack) -> dict[str, Any]:
    tasks = Counter(key.capability for key in pack.task_keys())
    return {
        "name": pack.name,
        "tools": pack.count("endpoints") + len(pack.manifest.upstream_tools),
        "upstream": bool(pack.manifest.upstream_tools),
        "documents": pack.count("documents"),
        "tasks": {str(capability): tasks[capability] for capability in _CAPABILITIES},
    }


def _print_checked(checked: Checked) -> None:
    verdict = f"{len(checked.mismatches):,} mismatched" if checked.mismatches else "ok"
    rest = f", {checked.without_calls:,} with no gold calls" if checked.without_calls else ""
    print(f"{checked.name}: {verdict} ({counted(checked.replayed, 'task')} replayed{rest})")
    for mismatch in checked.mismatches[:_SHOWN_MISMATCHES]:
        task = f"{mismatch.task_id}: " if mismatch.task_id else ""
        print(printable(f"  {task}{mismatch.reason}"))
    if len(checked.mismatches) > _SHOWN_MISMATCHES:
        print(f"  and {len(checked.mismatches) - _SHOWN_MISMATCHES:,} more; --json has them all")
    for note in checked.notes:
        print(printable(f"  note: {note}"))
