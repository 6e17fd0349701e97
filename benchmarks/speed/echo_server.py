"""The floor: one tool on the same MCP SDK.

With no arguments it speaks stdio. With `streams PORT` it serves HTTP as the SDK does by default,
and with `json PORT` in the SDK's faster form, which is the one that vakra-mcp uses.
"""

import sys

import anyio
import mcp_types as types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

TOOL = types.Tool(name="echo", input_schema={"type": "object"})


async def list_tools(context, params) -> types.ListToolsResult:
    return types.ListToolsResult(tools=[TOOL])


async def call_tool(context, params) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=str(params.arguments))])


server = Server(
    "echo", on_list_tools=list_tools, on_call_tool=call_tool, get_tool_input_schema=lambda _: None
)


async def serve_stdio() -> None:
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


if __name__ == "__main__":
    if sys.argv[1:]:
        import uvicorn

        app = server.streamable_http_app(json_response=sys.argv[1] == "json")
        uvicorn.run(app, port=int(sys.argv[2]), log_level="error")
    else:
        anyio.run(serve_stdio)
