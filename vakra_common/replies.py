"""How a model is asked to end its reply, and which parts of a reply are what it said."""

import re
from collections.abc import Mapping
from typing import Any

HOW_TO_ANSWER = (
    "End your answer with one last line of the form\n"
    "ANSWER: <value>\n"
    "where <value> is only the name, number or date that was asked for. For several values, give a "
    'JSON list such as ["a", "b"], with an inner list for each row if there are several columns. '
    "If the tools that you may use cannot give the answer, end with\n"
    "ANSWER: cannot answer"
)

_NAME = r"(?:\w+:)?(?:think(?:ing)?|thoughts?|reason(?:ing)?|reflection|scratchpad|analysis)"
_OPENS = rf"<{_NAME}>|\[THINK\]|◁think▷|<\|(?:begin_of_thought|START_THINKING)\|>"
_CLOSES = rf"</{_NAME}>|\[/THINK\]|◁/think▷|<\|(?:end_of_thought|END_THINKING)\|>"
# OpenAI's open models name a channel, and end each message with a mark.
_CHANNELS = (r"<\|channel\|>analysis<\|message\|>", r"<\|channel\|>final<\|message\|>")
_EDGE = re.compile(rf"({_OPENS}|{_CHANNELS[0]})|{_CLOSES}|{_CHANNELS[1]}", re.IGNORECASE)


def without_reasoning(text: str) -> str:
    """A block may lack its start, which a chat template wrote, or its end, if it was cut off."""
    said: list[str] = []
    position, is_inside = 0, False
    for edge in _EDGE.finditer(text):
        if not is_inside:
            said.append(text[position : edge.start()])
            if not edge[1]:
                said.clear()
        position, is_inside = edge.end(), bool(edge[1])
    return "".join([*said, "" if is_inside else text[position:]]).strip()


def text_of(message: Mapping[str, Any]) -> str:
    """What a chat message said, without its reasoning. Its content may come in parts."""
    content = message.get("content")
    if isinstance(content, list):
        content = "".join(map(_text_of_part, content))
    said = message.get("refusal") or "" if content in (None, "") else content
    return without_reasoning(str(said))


def _text_of_part(part: Any) -> str:
    match part:
        case {"type": "thinking" | "reasoning" | "reasoning_text"} | {"thought": True}:
            return ""
        case str(text) | {"text": str(text)} | {"refusal": str(text)}:
            return text
    return ""
