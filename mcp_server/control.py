"""The control tools as a client sees them, and the prompt that explains them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NoReturn

from domains.errors import ToolError, shorten
from domains.limits import check_argument_size
from domains.tools.tool import Schema, Tool

INSTRUCTIONS = """\
This server sets questions that are answered with its tools.
1. Call start_task. With no task_id you get the next unfinished task; list_tasks shows them all.
2. Read its question, history and policy. Obey the policy. If it has a tool_universe_id, call \
get_data first, and pass each result's handle to the next call as data_label.
3. Find the answer with the tools, not from memory. They change with each task.
4. Call submit_answer with a short answer. If the tools that you may use cannot answer the \
question, submit "I cannot answer this question."\
"""


@dataclass(frozen=True)
class ControlTool:
    name: str
    description: str
    properties: dict[str, Schema]
    required: tuple[str, ...] = ()
    read_only: bool = False
    unchecked: str | None = None  # an argument that takes any JSON, whatever type is listed

    @cached_property
    def schema(self) -> Schema:
        return {"type": "object", "properties": self.properties, "required": list(self.required)}

    def check(self, arguments: Any) -> dict[str, Any]:
        check_argument_size(arguments)
        if not isinstance(arguments, dict):
            raise ToolError(
                "argument_names",
                "Input validation error: the arguments must be a JSON object, "
                f"not {shorten(repr(arguments))}.",
            )
        # Some clients send null for every optional argument.
        given = {k: v for k, v in arguments.items() if v is not None or k in self.required}
        return self._checker.check(given)

    @cached_property
    def _checker(self) -> Tool:
        loosened: dict[str, Schema] = {self.unchecked: {}} if self.unchecked else {}
        schema = replace(self, properties=self.properties | loosened).schema
        return Tool(self.name, self.description, schema, "rest", _not_run)


def _not_run(*arguments: object) -> NoReturn:
    raise NotImplementedError


def _argument(type: str, description: str, **constraints: Any) -> Schema:
    return {"type": type, "description": description, **constraints}


_CAPABILITY = _argument(
    "integer",
    "Only this capability: 1 API chaining, 2 tool selection, 3 multi-hop, 4 multi-source.",
    minimum=1,
    maximum=4,
)

LIST_TASKS = ControlTool(
    "list_tasks",
    "List the tasks, a page at a time, and whether each is done.",
    {
        "capability": _CAPABILITY,
        "cursor": _argument("string", "The next_cursor of the previous page."),
    },
    read_only=True,
)
START_TASK = ControlTool(
    "start_task",
    "Begin a task; call this first. Returns its question, earlier turns and policy, and the "
    "tools become the task's own.",
    {
        "task_id": _argument("string", "Leave out for the next unfinished task."),
        "trial": _argument(
            "integer",
            "For harnesses: number this attempt. It replaces an unanswered one with that number.",
            minimum=0,
            maximum=1_000_000_000,
        ),
        "capability": _CAPABILITY,
        "split": _argument("string", "Only this split, such as train or test."),
    },
)
SUBMIT_ANSWER = ControlTool(
    "submit_answer",
    "Give the final answer to the task that is open, and end it.",
    {
        "answer": _argument("string", "The answer, or a plain statement that you cannot answer."),
        "status": _argument(
            "string",
            "For harnesses: error if the agent failed, provider_error if its model's API did.",
            enum=["success", "error", "provider_error"],
        ),
        "error": _argument("string", "For harnesses: what went wrong."),
        "usage": _argument("object", "For harnesses: token counts and the like."),
    },
    required=("answer",),
    unchecked="answer",
)
CALL_TOOL = ControlTool(
    "call_tool",
    "Call one of the tools that start_task returned.",
    {
        "name": _argument("string", "The tool's name."),
        "arguments": _argument("object", "Its arguments, as its inputSchema describes them."),
    },
    required=("name",),
    read_only=True,
    unchecked="arguments",  # the tool that is called judges them
)

CONTROL_TOOLS = {tool.name: tool for tool in (LIST_TASKS, START_TASK, SUBMIT_ANSWER)}

Listed = Tool | ControlTool


def describe(tool: Listed) -> dict[str, Any]:
    return {"name": tool.name, "description": tool.description, "inputSchema": tool.schema}
