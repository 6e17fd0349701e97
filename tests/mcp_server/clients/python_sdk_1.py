"""Play one episode with the Python SDK 1.x, or through LangChain's adapter, and print the receipt.

Usage: python_sdk_1.py sdk|langchain URL, or: python_sdk_1.py sdk|langchain COMMAND ARGUMENT...
"""

import asyncio
import json
import sys

from mcp import ClientSession, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client


async def play(call):
    task = json.loads(await call("start_task", {"task_id": "486ea46224d1"}))
    table = json.loads(await call("get_data", {"tool_universe_id": task["tool_universe_id"]}))
    for column, value in (("play_speed", 31), ("play_dribble", 53), ("play_passing", 32)):
        arguments = {"data_label": table["handle"], "key_name": column, "value": value}
        table = json.loads(await call("select_data_equal_to", arguments))
    [name] = json.loads(await call("get_team_name", {"data_label": table["handle"], "n": 1}))
    print(await call("submit_answer", {"answer": name}))


async def with_sdk(target, arguments):
    command = StdioServerParameters(command=target, args=arguments)
    transport = stdio_client(command) if arguments else streamable_http_client(target)
    async with transport as (read, write, *_), ClientSession(read, write) as session:
        await session.initialize()

        async def call(name, arguments):
            assert name in [tool.name for tool in (await session.list_tools()).tools]
            return (await session.call_tool(name, arguments)).content[0].text

        await play(call)


async def with_langchain(target, arguments):
    from langchain_mcp_adapters.client import MultiServerMCPClient
    from langchain_mcp_adapters.tools import load_mcp_tools

    def caller(get_tools):
        async def call(name, arguments):
            [tool] = [tool for tool in await get_tools() if tool.name == name]
            return (await tool.ainvoke(arguments))[0]["text"]

        return call

    if arguments:
        server = {"transport": "stdio", "command": target, "args": arguments}
        async with MultiServerMCPClient({"vakra": server}).session("vakra") as session:
            await play(caller(lambda: load_mcp_tools(session)))
    else:  # a new session for every call
        server = {"transport": "streamable_http", "url": f"{target}?episode=langchain"}
        await play(caller(MultiServerMCPClient({"vakra": server}).get_tools))


if __name__ == "__main__":
    connect = {"sdk": with_sdk, "langchain": with_langchain}[sys.argv[1]]
    asyncio.run(connect(sys.argv[2], sys.argv[3:]))
