"""The `vakra-mcp` command."""

import gc
import os
import stat
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from domains.catalog import domain_names, open_pack
from mcp_server.served import open_served_domain
from mcp_server.settings import DEFAULT_RUN, PolicyMode, Settings, check_run_name, policy_text
from tracestore import TraceError, TraceWriter, traces_folder
from vakra_common.cli import DataOption, new_app, run_command
from vakra_common.errors import InputError, shorten
from vakra_common.files import data_folder
from vakra_common.upstream import UpstreamOption, upstream_address

app = new_app()


def _option(help: str, metavar: str | None = None, **settings: Any) -> object:
    return typer.Option(help=help, metavar=metavar, show_default=False, **settings)


@app.command()
def serve(
    domain: Annotated[
        str | None, _option("The domain to serve, or 'all' for every one, over HTTP.", "D")
    ] = None,
    capability: Annotated[
        int | None, _option("Only this capability's tools and tasks.", "1|2|3|4", min=1, max=4)
    ] = None,
    data: DataOption = None,
    traces: Annotated[
        Path | None, _option("Where calls are recorded. Default: VAKRA_TRACES, or traces.", "DIR")
    ] = None,
    run: Annotated[
        str, _option(f"The run that episodes join, or resume. Default: {DEFAULT_RUN}.", "NAME")
    ] = DEFAULT_RUN,
    tasks: Annotated[
        str | None,
        _option("A split, ids, or a file of ids. With one task, start inside it.", "SELECTION"),
    ] = None,
    bare: Annotated[
        bool,
        typer.Option(
            "--bare",
            help="List only the domain's own tools, and read MCP_DOMAIN, CAPABILITY_ID and "
            "MCP_DB_ROOT, as the benchmark's servers do.",
        ),
    ] = False,
    shortlist: Annotated[
        int | None, _option("List only the N tools nearest the task's question.", "N", min=1)
    ] = None,
    compact: Annotated[
        bool,
        typer.Option(
            "--compact",
            help="List only the control tools and call_tool; start_task returns the task's tools.",
        ),
    ] = False,
    tool_search: Annotated[
        bool,
        typer.Option(
            "--tool-search",
            help="List only the control tools, find_tools and call_tool. Best for coding clients.",
        ),
    ] = False,
    policy: Annotated[
        str | None, _option("A policy that replaces each task's own.", "TEXT|FILE")
    ] = None,
    policy_mode: Annotated[
        PolicyMode, _option("observe (the default) records a violation; enforce also refuses it.")
    ] = "observe",
    transport: Annotated[
        Literal["auto", "stdio", "http"],
        _option("auto (the default) is stdio when a client has started the server, else HTTP."),
    ] = "auto",
    host: Annotated[str | None, _option("Address to listen on. Default: 127.0.0.1.", "H")] = None,
    port: Annotated[
        int | None, _option("Default: 8000. With 0, any free port.", "P", min=0, max=65535)
    ] = None,
    token: Annotated[
        str | None,
        _option("Bearer token. Default: VAKRA_TOKEN, or off loopback a new one.", "T"),
    ] = None,
    upstream: UpstreamOption = None,
) -> None:
    """Serve a domain's tools and tasks over MCP, and record every call.

    Example: vakra-mcp --domain european_football
    """
    if bare + compact + tool_search > 1:
        raise InputError("--bare, --compact and --tool-search each set the tool list. Choose one.")
    published = os.environ if bare else {}
    databases = published.get("MCP_DB_ROOT")
    settings = Settings(
        data=data_folder(data),
        traces=traces_folder(traces),
        run=check_run_name(run),
        capability=capability or _read_capability(published.get("CAPABILITY_ID")),
        tasks=tasks,
        bare=bare,
        shortlist=shortlist,
        compact=compact,
        tool_search=tool_search,
        policy=None if policy is None else policy_text(policy),
        policy_mode=policy_mode,
        databases=Path(databases).expanduser().resolve() if databases else None,
        upstream=upstream_address(upstream),
    )
    name = domain or published.get("MCP_DOMAIN", "").strip()
    if not name:
        raise InputError(f"Choose a --domain: {shorten(', '.join(domain_names(data)))}.")
    if upstream and name != "all" and not open_pack(name, data).manifest.upstream_tools:
        raise InputError(
            f"{name!r} runs its own tools, so it takes no --upstream. To make a domain of your "
            "server, run: vakra-domains compile NAME --upstream ... --questions FILE"
        )
    needs_http = name == "all" or host is not None or port is not None
    if transport == "stdio" and needs_http:
        raise InputError("--host, --port and '--domain all' need HTTP. Drop '--transport stdio'.")
    with TraceWriter(settings.traces) as writer:
        if transport == "stdio" or (transport == "auto" and not needs_http and _stdin_is_client()):
            _serve_stdio(name, settings, writer)
        else:
            from mcp_server.http.listen import serve_http

            token = token or os.environ.get("VAKRA_TOKEN")
            serve_http(name, settings, writer, host=host, port=port, token=token)


def _serve_stdio(name: str, settings: Settings, writer: TraceWriter) -> None:
    served = open_served_domain(name, settings, writer)
    # The SDK takes a second to import, which --help and bad input need not wait for.
    from mcp_server.protocol import DomainServer
    from mcp_server.sessions import Sessions
    from mcp_server.stdio import serve_stdio

    with closing(Sessions(served)) as sessions:
        serve_stdio(DomainServer(sessions))


def _read_capability(text: str | None) -> int | None:
    if text and text.strip() not in ("1", "2", "3", "4"):
        raise InputError(f"CAPABILITY_ID is {shorten(text)!r}. Set it to 1, 2, 3 or 4.")
    return int(text) if text else None


def _stdin_is_client() -> bool:
    try:
        mode = os.fstat(0).st_mode
    except OSError:
        return False
    return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)


def main() -> None:
    # At the default of 700, the collector keeps walking over requests that are still in flight.
    # Ended sessions are cycles that only a full collection frees, so that must not wait as long.
    gc.set_threshold(20_000, 2, 2)
    run_command(app, "vakra-mcp", TraceError)
