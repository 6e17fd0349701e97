"""Translate a chat request into one for OpenAI's Responses API, and the reply back."""

from typing import Any

Json = dict[str, Any]

# The field of an assistant's message that keeps the reply's own items, to be sent back.
ITEMS = "response_items"

_RENAMED = {"max_tokens": "max_output_tokens", "max_completion_tokens": "max_output_tokens"}


def responses_request(chat: Json) -> Json:
    """Nothing is stored at the provider, so reasoning comes back encrypted and is sent again."""
    request: Json = {"store": False, "include": ["reasoning.encrypted_content"]}
    request |= {_RENAMED.get(name, name): value for name, value in chat.items()}
    request["input"] = [item for message in request.pop("messages") for item in _items(message)]
    if "tools" in request:
        # Strict is this API's default. It would make every parameter required.
        request["tools"] = [{"strict": False, **_flat(tool)} for tool in request["tools"]]
    if "tool_choice" in request:
        request["tool_choice"] = _flat(request["tool_choice"])
    for name, group, field in (
        ("reasoning_effort", "reasoning", "effort"),
        ("verbosity", "text", "verbosity"),
        ("response_format", "text", "format"),
    ):
        if name in request:
            request[group] = {**request.get(group, {}), field: _flat(request.pop(name))}
    return request


def chat_reply(reply: Json) -> Json:
    items = reply["output"]
    said = [item for item in items if item["type"] == "message"]
    said = [item for item in said if item.get("phase") == "final_answer"] or said
    texts = [
        "".join(part.get("text") or part.get("refusal") or "" for part in item["content"])
        for item in said
    ]
    message = {"content": "\n".join(texts) or None, ITEMS: items}
    if calls := [_call(item) for item in items if item["type"] == "function_call"]:
        message["tool_calls"] = calls
    counts = reply.get("usage") or {}
    usage = {
        "prompt_tokens": counts.get("input_tokens"),
        "completion_tokens": counts.get("output_tokens"),
        "prompt_tokens_details": counts.get("input_tokens_details"),
    }
    return {"choices": [{"message": message, "finish_reason": _finish(reply)}], "usage": usage}


def _flat(value: Any) -> Any:
    """Chat nests what a tool or a format is under the name of its type."""
    if isinstance(value, dict) and value.get("type") in value:
        return {"type": value["type"], **value[value["type"]]}
    return value


def _input_part(part: Json) -> Json:
    match part:
        case {"type": "text", "text": text}:
            return {"type": "input_text", "text": text}
        case {"type": "image_url", "image_url": {"url": url}}:
            return {"type": "input_image", "image_url": url}
        case {"type": "file", "file": file}:
            return {"type": "input_file", **file}
    return part


def _items(message: Json) -> list[Json]:
    if message["role"] == "tool":
        result = {"call_id": message["tool_call_id"], "output": message["content"]}
        return [{"type": "function_call_output", **result}]
    # The caller may have mended or dropped calls, so they are taken from the message itself.
    calls = [
        {"type": "function_call", "call_id": call["id"], **call["function"]}
        for call in message.get("tool_calls") or ()
    ]
    if ITEMS not in message:
        content = message.get("content")
        content = list(map(_input_part, content)) if isinstance(content, list) else content
        return [{"role": message["role"], "content": content}, *calls] if content else calls
    items = []
    for item in message[ITEMS]:
        if item["type"] != "function_call":
            items.append(item)
        elif calls:
            items.append(item | calls.pop(0))
    while items and items[-1]["type"] == "reasoning":  # refused without the item that it led to
        items.pop()
    return items


def _call(item: Json) -> Json:
    function = {"name": item["name"], "arguments": item["arguments"]}
    return {"id": item.get("call_id"), "type": "function", "function": function}


def _finish(reply: Json) -> str:
    status = reply.get("status", "completed")
    if status != "incomplete":
        return "stop" if status == "completed" else "error"
    reason = (reply.get("incomplete_details") or {}).get("reason")
    return "content_filter" if reason == "content_filter" else "length"
