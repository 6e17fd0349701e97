"""Plug your own agent in: replace `my_agent`, and run `python examples/own_agent.py`."""

import json
import re
import sys

import anyio
from mcp import Client, StdioServerParameters

SERVER = ["-m", "mcp_server", "--domain", "european_football", "--run", "own-agent"]
CONTROL_TOOLS = {"list_tasks", "start_task", "submit_answer"}
TASKS = 5


async def my_agent(task, tools, call):
    """Answer task["question"], given task["history"] and obeying task["policy"].

    Each tool has a name, a description and an input_schema; `await call(name, arguments)` gives its
    result as text. This stand-in has no model: it takes the tool whose description has the most
    words of the question, and guesses each argument.
    """

    def words(text):
        return set(re.findall(r"\w+", text.lower()))

    question = task["question"]
    tool = max(tools, key=lambda tool: len(words(tool.description) & words(question)))
    names = iter(re.findall(r"(?<=\s)[A-Z]\w*(?: [A-Z]\w*)*", question))
    numbers = map(int, re.findall(r"\d+", question))
    arguments = {
        name: next(names, "") if schema.get("type") == "string" else next(numbers, 0)
        for name, schema in tool.input_schema["properties"].items()
    }
    return await call(tool.name, arguments)


async def main():
    server = StdioServerParameters(command=sys.executable, args=[*SERVER, *sys.argv[1:]])
    async with Client(server) as client:

        async def call(name, arguments):
            return (await client.call_tool(name, arguments)).content[0].text

        listed = json.loads(await call("list_tasks", {"capability": 2}))["tasks"]
        for entry in listed[:TASKS]:
            task = json.loads(await call("start_task", {"task_id": entry["task_id"]}))
            tools = [t for t in (await client.list_tools()).tools if t.name not in CONTROL_TOOLS]
            answer = await my_agent(task, tools, call)
            receipt = json.loads(await call("submit_answer", {"answer": answer}))
            print(f"{task['question']}\n  {answer[:100]}")
    print(f"\nTo see where it broke, run:\n{receipt['evaluate']}")


if __name__ == "__main__":
    anyio.run(main)
