"""An agent on pydantic-ai, for `vakra-run --agent`. MODEL names its model."""

import os

from pydantic_ai import Agent, UnexpectedModelBehavior, capture_run_messages
from pydantic_ai.mcp import MCPToolset


async def solve(task):
    agent = Agent(f"openai-chat:{os.environ['MODEL']}", toolsets=[MCPToolset(task.url)], retries=5)
    with capture_run_messages() as history:
        try:
            ending = {"answer": (await agent.run(task.prompt)).output}
        except UnexpectedModelBehavior as error:  # its calls still say where it broke
            ending = {"error": str(error)}
    messages = [{"role": "user", "content": task.prompt}]
    for reply in (message for message in history if message.kind == "response"):
        functions = [{"name": c.tool_name, "arguments": c.args} for c in reply.tool_calls]
        calls = [{"type": "function", "function": function} for function in functions]
        messages.append({"role": "assistant", "content": reply.text, "tool_calls": calls})
    return ending | {"messages": messages}
