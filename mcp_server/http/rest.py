"""The REST tools as GET routes, and their OpenAPI description."""

import re
from importlib.metadata import version
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from domains.errors import ToolError
from domains.model import Endpoint
from domains.replay import coerce
from mcp_server.episode import Caller, IncomingCall, episode_name
from mcp_server.sessions import Sessions
from vakra_common.errors import nearest, shorten

_EPISODE_HEADER = "Vakra-Episode"
_EPISODE_FIELD = {
    "name": _EPISODE_HEADER,
    "in": "header",
    "required": False,
    "description": "The episode to join. Without it, calls from /docs share one of their own.",
    "schema": {"type": "string"},
}
# Less than a replay would read, which also takes JSON and a list of one.
_SPELLINGS = {"boolean": r"true|false|[01]", "integer": r"[-+.\d_e]+", "number": r"[-+.\d_e]+"}
_STATUS = {
    "unknown_tool": 404,
    "argument_names": 422,
    "argument_values": 422,
    "limit": 422,
    "refused": 403,
    "unavailable": 503,
}
_ERRORS = {
    "403": {"description": "The policy in force refuses this tool."},
    "422": {"description": "An argument is wrong, or a limit was reached."},
    "503": {"description": "The call cannot run, or could not be recorded."},
}


class RestRoutes:
    """One route serves them all: ten thousand route objects would cost memory and time."""

    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions
        self._by_path = {endpoint.path: endpoint for endpoint in sessions.served.pack.endpoints}

    async def answer(self, http: Request, path: str) -> Response:
        query = dict(http.query_params)
        endpoint = self._by_path.get(path)
        types = {p.name: p.type for p in endpoint.parameters} if endpoint else {}
        # A tool with a parameter called "episode" keeps it, and the header names the episode.
        in_url = None if "episode" in types else query.pop("episode", None)
        name = episode_name(http.headers.get(_EPISODE_HEADER) or in_url)
        page = http.headers.get("referer", "").partition("?")[0]
        caller = Caller(
            url_name=name,
            client=shorten(http.headers.get("user-agent", "")) or None,
            over_http=True,
            is_browsing=not name and page.endswith("/docs"),
        )
        arguments = {name: _typed(text, types.get(name)) for name, text in query.items()}
        if endpoint:
            call = IncomingCall(endpoint.name, arguments)
        else:
            call = IncomingCall(http.url.path, arguments, fault=self._no_route(path))
        reply = await self._sessions.call(caller, call)
        if reply.error:
            message = f"{reply.text} {reply.note}".strip()
            return JSONResponse({"error": message, "kind": reply.error}, _STATUS[reply.error])
        return Response(reply.text, media_type="application/json")

    def describe(self, *, has_token: bool) -> dict[str, Any]:
        pack = self._sessions.served.pack
        about = (
            f"{pack.manifest.description}\n\nEvery call is checked against the policy and "
            f"recorded. `?episode=NAME`, or the `{_EPISODE_HEADER}` header, chooses its episode."
        )
        description: dict[str, Any] = {
            "openapi": "3.1.0",
            "info": {"title": pack.name, "version": version("vakra-mcp"), "description": about},
            "paths": {
                f"/v1/{pack.name}/{path}": {"get": _operation(endpoint, pack.name)}
                for path, endpoint in self._by_path.items()
            },
        }
        if has_token:
            schemes = {"token": {"type": "http", "scheme": "bearer"}}
            description |= {"components": {"securitySchemes": schemes}, "security": [{"token": []}]}
        return description

    def _no_route(self, path: str) -> ToolError:
        prefix = f"/v1/{self._sessions.served.name}/"
        meant = nearest(path, self._by_path)
        hint = f"Did you mean {prefix}{meant}?" if meant else ""
        return ToolError("unknown_tool", f"There is no route {prefix}{shorten(path)}.", hint)


def _typed(text: str, type: str | None) -> Any:
    """A query string has only text. What does not convert is left for the tool to refuse."""
    if type in _SPELLINGS and re.fullmatch(_SPELLINGS[type], text.strip(), re.IGNORECASE):
        return coerce(text.strip(), {"type": type})
    return text


def _operation(endpoint: Endpoint, domain: str) -> dict[str, Any]:
    parameters = [
        {
            "name": parameter.name,
            "in": "query",
            "required": parameter.required,
            "description": parameter.description,
            "schema": {"type": parameter.type},
        }
        for parameter in endpoint.parameters
    ]
    parameters.append(_EPISODE_FIELD)
    result = {"description": "The tool's result.", "content": {"application/json": {"schema": {}}}}
    return {
        "operationId": endpoint.name,
        "summary": endpoint.description,
        "tags": [domain],
        "parameters": parameters,
        "responses": {"200": result, **_ERRORS},
    }
