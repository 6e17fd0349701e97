"""What a client is told of the control tools, and how call_tool carries another call."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from domains.errors import ToolError
from domains.tools.tool import Schema, Signature
from mcp_server.episode import IncomingCall
from mcp_server.settings import Settings
from vakra_common.errors import shorten
from vakra_common.replies import HOW_TO_ANSWER

_INSTRUCTIONS = """\
This server sets questions that are answered with its tools.
1. Call start_task. With no task_id you get the next unfinished task; list_tasks shows them all.
2. Follow the prompt that it returns, which has the question, earlier turns and the policy to obey.
3. Find the answer with the tools, not from memory. They change with each task.{how}
4. Give your answer to submit_answer. {how_to_answer}\
"""


@dataclass(frozen=True, eq=False, kw_only=True)
class ControlTool(Signature):
    read_only: bool = False
    takes_any: str | None = None  # an argument that may be any JSON, whatever type is listed

    def check(self, arguments: Any) -> dict[str, Any]:
        if isinstance(arguments, dict):  # some clients send null for every optional argument
            arguments = {k: v for k, v in arguments.items() if v is not None or k in self.required}
        return self._lenient.check(arguments)

    @cached_property
    def _lenient(self) -> Signature:
        properties = {k: {} if k == self.takes_any else v for k, v in self.parameters.items()}
        return Signature(self.name, self.description, {**self.schema, "properties": properties})


def _arguments(*required: str, **properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": list(required)}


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
    _arguments(
        capability=_CAPABILITY, cursor=_argument("string", "The next_cursor of the previous page.")
    ),
    read_only=True,
)
START_TASK = ControlTool(
    "start_task",
    "Begin a task; call this first. Returns a prompt to follow, with the question, earlier turns "
    "and policy, and the tools become the task's own. Call submit_answer before starting another "
    "task: an unanswered one counts as failed.",
    _arguments(
        task_id=_argument("string", "Leave out for the next unfinished task."),
        trial=_argument(
            "integer",
            "For harnesses: number this attempt. It replaces an unanswered one with that number.",
            minimum=0,
            maximum=1_000_000_000,
        ),
        capability=_CAPABILITY,
        split=_argument("string", "Only this split, such as train or test."),
    ),
)
SUBMIT_ANSWER = ControlTool(
    "submit_answer",
    f"Give the final answer to the task that is open, and end it. {HOW_TO_ANSWER}",
    _arguments(
        "answer",
        answer=_argument("string", "Your answer, with its last line."),
        status=_argument(
            "string",
            "For harnesses: error if the agent failed, provider_error if its model's API did.",
            enum=["success", "error", "provider_error"],
        ),
        error=_argument("string", "For harnesses: what went wrong."),
        usage=_argument("object", "For harnesses: token counts and the like."),
        messages=_argument(
            "array",
            "For harnesses: the conversation, in OpenAI's chat format.",
            items={"type": "object"},
        ),
    ),
    takes_any="answer",
)
CALL_TOOL = ControlTool(
    "call_tool",
    "Call one of the current task's tools by its name.",
    _arguments(
        "name",
        name=_argument("string", "The tool's name."),
        arguments=_argument("object", "Its arguments, as its inputSchema describes them."),
    ),
    read_only=True,
)
FIND_TOOLS = ControlTool(
    "find_tools",
    "Search the current task's tools, by what a tool does or by its name. Returns the best matches "
    "with their schemas; run one with call_tool. If none fits, search again in other words.",
    _arguments("query", query=_argument("string", "One need, or a tool's name.", minLength=1)),
    read_only=True,
)


def control_tools(settings: Settings) -> dict[str, ControlTool]:
    """Those that can be called. `--bare` does not list them."""
    tools = [LIST_TASKS, START_TASK, SUBMIT_ANSWER, *([FIND_TOOLS] if settings.tool_search else [])]
    return {tool.name: tool for tool in tools}


def instructions(settings: Settings) -> str:
    how = ""
    if settings.has_fixed_list:
        where = (
            "Search for them with find_tools" if settings.tool_search else "start_task returns them"
        )
        how = f" {where}; run one with call_tool."
    return _INSTRUCTIONS.format(how=how, how_to_answer=HOW_TO_ANSWER)


def unwrap(call: IncomingCall) -> IncomingCall:
    """A call through call_tool is run and recorded as the call that it carries."""
    if call.tool != CALL_TOOL.name or call.fault:
        return call
    outer = call.arguments
    if not (isinstance(outer, dict) and isinstance(outer.get("name"), str)):
        try:
            CALL_TOOL.check(outer)
        except ToolError as error:
            return replace(call, fault=error)
    inner = outer.get("arguments")  # for the inner tool to judge
    call = replace(call, tool=outer["name"], arguments={} if inner is None else inner)
    if misplaced := {k: v for k, v in outer.items() if k not in CALL_TOOL.parameters}:
        message = f"call_tool takes only name and arguments, and got {shorten(repr(misplaced))}."
        hint = "Put the tool's own arguments inside 'arguments'."
        return replace(call, fault=ToolError("argument_names", message, hint))
    return call
