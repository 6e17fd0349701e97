"""Listen for HTTP, and tell the user how to connect."""

import json
import logging
import os
import re
import secrets
import signal
import socket
import sys

import uvicorn

from domains.catalog import BUILT_IN
from mcp_server.http.app import Domains, build_app
from mcp_server.http.guard import Guard, is_loopback
from mcp_server.served import open_served_domain
from mcp_server.settings import Settings
from tracestore import TraceWriter
from vakra_common.errors import InputError
from vakra_common.processes import run_until_stopped

DEFAULT_PORT = 8000
_EVERY_INTERFACE = ("0.0.0.0", "::")
_LAST_REPLIES_SECONDS = 3  # well inside the ten that a container is given to stop


def serve_http(
    name: str,
    settings: Settings,
    writer: TraceWriter,
    *,
    host: str | None,
    port: int | None,
    token: str | None,
) -> None:
    """Returns after SIGTERM or SIGINT."""
    in_container = bool(os.environ.get("VAKRA_CONTAINER"))
    host = (host or ("0.0.0.0" if in_container else "127.0.0.1")).strip("[]")
    if token and not re.fullmatch(r"[!-~]+", token):
        raise InputError("The token must fit in an HTTP header. Use ASCII, with no spaces.")
    if not token and not is_loopback(host):
        token = secrets.token_urlsafe(24)
    only = None if name == "all" else open_served_domain(name, settings, writer)
    app = build_app(Domains(settings, writer, only), has_token=bool(token))
    config = uvicorn.Config(
        Guard(app, host=host, token=token),
        log_level="warning",
        access_log=False,
        ws="none",
        proxy_headers=False,
        timeout_graceful_shutdown=_LAST_REPLIES_SECONDS,
        timeout_keep_alive=75,  # longer than clients keep a connection, so none is cut under a call
    )
    server = uvicorn.Server(config)
    # Streams that are still open at the end are cut, which is nothing to report.
    logging.getLogger("uvicorn.error").addFilter(lambda record: not server.should_exit)
    with _listen(host, DEFAULT_PORT if port is None else port) as listener:
        port = listener.getsockname()[1]
        lines = _how_to_connect(name, settings, host, port, token)
        lines += _container_flags(port) if in_container else []

        def serve() -> None:
            print(*lines, sep="\n", file=sys.stderr)
            server.run([listener])

        run_until_stopped(serve, lambda: server.handle_exit(signal.SIGTERM, None))


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, TypeError) as error:  # TypeError: a host name that cannot be encoded
        cause = re.sub(r"^\[.*?\] | \(while.*", "", str(error))
        raise InputError(
            f"Cannot listen on {host} port {port}: {cause}. Choose another --port or --host."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _how_to_connect(
    name: str, settings: Settings, host: str, port: int, token: str | None
) -> list[str]:
    shown = "127.0.0.1" if host in _EVERY_INTERFACE else f"[{host}]" if ":" in host else host
    root = f"http://{shown}:{port}"
    base = f"{root}/{BUILT_IN}" if name == "all" else root
    client = {"type": "http", "url": f"{base}/mcp"}
    headers = {"headers": {"Authorization": f"Bearer {token}"}} if token else {}
    return [
        f"Serving {'every domain' if name == 'all' else name}"
        f"{' on every interface' if host in _EVERY_INTERFACE else ''}. Stop with Ctrl-C.",
        f"  MCP       {base}/mcp",
        *([f"            and likewise for each domain listed at {root}/"] if name == "all" else []),
        f"  REST      {base}/docs",
        *([f"  Token     {token}"] if token else []),
        f"  Evaluate  {settings.evaluate_command(settings.run)}",
        "Client configuration:",
        json.dumps({"mcpServers": {"vakra": client | headers}}, indent=2),
    ]


def _container_flags(port: int) -> list[str]:
    return [
        "To let a client into this container and the traces out, run 'mkdir -p traces' and add:",
        f"  -p 127.0.0.1:{port}:{port} -v ./traces:/traces:z",
        f"  --userns keep-id:uid={os.getuid()},gid={os.getgid()}  (rootless podman)",
        '  --user "$(id -u):$(id -g)"  (docker)',
    ]
