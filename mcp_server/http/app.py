"""The HTTP application: MCP and REST for one domain, or for all of them."""

from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from http import HTTPStatus

import anyio
from anyio.abc import TaskGroup, TaskStatus
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Receive, Scope, Send

from domains.catalog import domain_names
from mcp_server.http.docs import docs_page
from mcp_server.http.mcp import McpEndpoint
from mcp_server.http.rest import RestRoutes
from mcp_server.served import ServedDomain, open_served_domain
from mcp_server.sessions import Sessions
from mcp_server.settings import Settings
from tracestore import TraceWriter
from vakra_common.errors import InputError, did_you_mean, shorten


@dataclass(frozen=True)
class _Mounted:
    sessions: Sessions
    mcp: McpEndpoint
    rest: RestRoutes


class Domains:
    """The domains that are served, each opened on first use. With `only`, just that one."""

    def __init__(self, settings: Settings, writer: TraceWriter, only: ServedDomain | None) -> None:
        self.only = only
        self._settings = settings
        self._writer = writer
        self._mounted: dict[str, _Mounted] = {}
        self._opening: defaultdict[str, anyio.Lock] = defaultdict(anyio.Lock)
        self._group: TaskGroup

    def names(self) -> list[str]:
        return [self.only.name] if self.only else domain_names(self._settings.data)

    @asynccontextmanager
    async def running(self, app: Starlette) -> AsyncIterator[None]:
        async with anyio.create_task_group() as self._group:
            yield
            self._group.cancel_scope.cancel()
        for mounted in self._mounted.values():
            mounted.sessions.close()

    async def of(self, request: Request) -> _Mounted:
        name = request.path_params.get("domain") or (self.only and self.only.name)
        if name in self._mounted:
            return self._mounted[name]
        if not name:
            raise HTTPException(404, f"Put a domain first: /DOMAIN{request.url.path}. See /.")
        if name not in (names := self.names()):
            hint = did_you_mean(name, names)
            raise HTTPException(404, f"No domain {shorten(name)!r} is served here. {hint}")
        async with self._opening[name]:
            if name not in self._mounted:
                self._mounted[name] = await self._mount(name)
        return self._mounted[name]

    async def _mount(self, name: str) -> _Mounted:
        try:
            served = self.only or await anyio.to_thread.run_sync(
                open_served_domain, name, self._settings, self._writer
            )
            sessions = Sessions(served)
            rest = await anyio.to_thread.run_sync(RestRoutes, sessions)
        except InputError as error:
            raise HTTPException(503, str(error)) from error
        mcp = McpEndpoint(sessions)

        async def keep_running(task_status: TaskStatus[None]) -> None:
            async with mcp.transport.run():
                task_status.started()
                await anyio.sleep_forever()

        await self._group.start(keep_running)
        return _Mounted(sessions, mcp, rest)


class _McpRoute:
    def __init__(self, domains: Domains) -> None:
        self._domains = domains

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        await (await self._domains.of(request)).mcp.answer(request, send)


def build_app(domains: Domains, *, has_token: bool) -> Starlette:
    app = Starlette(lifespan=domains.running)  # FastAPI's own layers would slow every call

    async def index(request: Request) -> Response:
        routes = {"mcp": "mcp", "docs": "docs", "openapi": "openapi.json"}
        return JSONResponse(
            {
                name: {what: f"{request.base_url}{name}/{path}" for what, path in routes.items()}
                for name in domains.names()
            }
        )

    async def health(request: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def call(request: Request) -> Response:
        return await (await domains.of(request)).rest.answer(request, request.path_params["path"])

    async def openapi(request: Request) -> Response:
        return JSONResponse((await domains.of(request)).rest.describe(has_token=has_token))

    async def docs(request: Request) -> Response:
        served = (await domains.of(request)).sessions.served
        return HTMLResponse(docs_page(served.name, [tool.name for tool in served.pack.endpoints]))

    async def explain(request: Request, error: HTTPException) -> Response:
        message = error.detail
        if message == HTTPStatus(error.status_code).phrase:  # the router's own, which says no more
            where = "/mcp" if domains.only else "/DOMAIN/mcp"
            message = (
                f"There is no route {request.method} {shorten(request.url.path)}. MCP is at "
                f"{where}, over Streamable HTTP. Every other route takes GET, and / lists them."
            )
        return JSONResponse({"error": message}, error.status_code, error.headers)

    for prefix in ("", "/{domain}"):
        app.add_route(f"{prefix}/mcp", _McpRoute(domains))  # type: ignore[arg-type]
        app.add_route(f"{prefix}/openapi.json", openapi)
        app.add_route(f"{prefix}/docs", docs)
    app.add_route("/v1/{domain}/{path:path}", call)
    app.add_route("/healthz", health)
    app.add_route("/", index)
    app.mount("/_static", StaticFiles(packages=[("fastapi_offline", "static")]))
    app.add_exception_handler(HTTPException, explain)  # type: ignore[arg-type]
    return app
