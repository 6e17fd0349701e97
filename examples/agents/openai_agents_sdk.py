"""An agent on the OpenAI Agents SDK, for `vakra-run --agent`. MODEL names its model."""

import os

from agents import Agent, MaxTurnsExceeded, RunConfig, Runner
from agents.mcp import MCPServerStreamableHttp
from agents.models.chatcmpl_converter import Converter
from agents.models.openai_provider import OpenAIProvider

CONFIG = RunConfig(
    model_provider=OpenAIProvider(use_responses=False),  # local servers have only the chat API
    tool_not_found_behavior="return_error_to_model",
    tracing_disabled=True,
)


async def solve(task):
    async with MCPServerStreamableHttp({"url": task.url}, client_session_timeout_seconds=60) as mcp:
        agent = Agent("solver", model=os.environ["MODEL"], mcp_servers=[mcp])
        try:
            result = await Runner.run(agent, task.prompt, run_config=CONFIG, max_turns=20)
            ending = {"answer": result.final_output}
        except MaxTurnsExceeded as error:  # its calls still say where it broke
            result, ending = error.run_data, {"error": str(error)}
    said = Converter.items_to_messages(item.to_input_item() for item in result.new_items)
    return ending | {"messages": [{"role": "user", "content": task.prompt}, *said]}
