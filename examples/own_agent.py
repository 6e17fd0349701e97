"""Plug your own agent in: replace `my_agent`, and run `python examples/own_agent.py`.

Options such as --domain, --capability, --tasks and --run go to the server.
"""

import json
import os
import re
import sys
from contextlib import AsyncExitStack

import anyio
from mcp import Client, MCPError, StdioServerParameters

OPTIONS = ["--domain", "european_football", "--capability", "2", "--run", "own-agent"]
CONTROL_TOOLS = {"list_tasks", "start_task", "submit_answer"}
TASKS = 5


async def my_agent(task, tools, call):
    """Give task["prompt"] to your model with the tools, and return the model's last text.

    The prompt has the question, earlier turns and policy, and asks for a last line "ANSWER: value".
    Each tool has a name, a description and an input_schema; `await call(name, arguments)` gives its
    result as text. This stand-in has no model: it takes the tool whose description has the most
    words of the question, guesses each argument, and answers with the result's first field.
    """

    def words(text):
        return set(re.findall(r"\w+", text.lower()))

    question = re.findall(r"(?m)^Question: (.*)", task["prompt"])[-1]
    tool = max(tools, key=lambda tool: len(words(tool.description) & words(question)))
    names = iter(re.findall(r"(?<=\s)[A-Z]\w*(?: [A-Z]\w*)*", question))
    numbers = map(int, re.findall(r"\d+", question))
    arguments = {
        name: next(names, "") if schema.get("type") == "string" else next(numbers, 0)
        for name, schema in tool.input_schema["properties"].items()
    }
    try:
        [value, *_] = json.loads(await call(tool.name, arguments)).values()
    except (ValueError, AttributeError):  # an error, or a result with no fields
        return "ANSWER: cannot answer"
    return f"ANSWER: {json.dumps(value, ensure_ascii=False)}"


async def play(client):
    async def call(name, arguments):
        return (await client.call_tool(name, arguments)).content[0].text

    listed = json.loads(await call("list_tasks", {}))["tasks"]
    if not listed:
        print("The domain has no task of this capability. Choose another --capability.")
        return
    for entry in listed[:TASKS]:
        task = json.loads(await call("start_task", {"task_id": entry["task_id"]}))
        tools = [t for t in (await client.list_tools()).tools if t.name not in CONTROL_TOOLS]
        answer = await my_agent(task, tools, call)
        receipt = json.loads(await call("submit_answer", {"answer": answer}))
        print(f"{task['question']}\n  {answer[:100]}")
    print(f"\nTo see where it broke, run:\n{receipt['evaluate']}")


async def main():
    args = ["-m", "mcp_server", *OPTIONS, *sys.argv[1:]]
    # Without env, the SDK would keep VAKRA_DATA and VAKRA_TRACES from the server.
    server = StdioServerParameters(command=sys.executable, args=args, env=dict(os.environ))
    async with AsyncExitStack() as stack:
        try:
            client = await stack.enter_async_context(Client(server))
        except* MCPError:
            sys.exit("The server did not start. Its own message, above, says why.")
        await play(client)


if __name__ == "__main__":
    anyio.run(main)
