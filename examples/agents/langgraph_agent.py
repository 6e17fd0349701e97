"""An agent on LangGraph, for `vakra-run --agent`. MODEL names its model."""

import os

from langchain.agents import create_agent
from langchain.mcp import MCPAdapter
from langchain_core.messages import convert_to_openai_messages


async def solve(task):
    async with MCPAdapter(task.url) as server:
        agent = create_agent(f"openai:{os.environ['MODEL']}", await server.list_tools())
        state = await agent.ainvoke({"messages": [task.prompt]})
    messages, last = convert_to_openai_messages(state["messages"]), state["messages"][-1]
    for call in last.invalid_tool_calls:  # it stops at arguments that are not JSON, and drops them
        function = {"name": call["name"], "arguments": call["args"]}
        messages.append({"role": "assistant", "tool_calls": [{"function": function}]})
    return {"answer": last.text, "messages": messages}
