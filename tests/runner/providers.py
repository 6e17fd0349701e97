"""Scripts and replies for a ScriptedModel that follow real providers' docs, source and reports."""

import json

from tests.runner.scripted import Response, fails

QUICK = {"retry-after-ms": "1"}

NO_TEMPERATURE = {
    "openai": fails(400, "Unsupported value: 'temperature' does not support 0 with this model."),
    "anthropic": fails(400, "`temperature` is deprecated for this model."),
}
RESPONSES_ONLY = {
    "for-tools": fails(
        400,
        "Function tools with reasoning_effort are not supported for m in /v1/chat/completions. "
        "To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
    ),
    "for-all": fails(
        404, "This model is only supported in v1/responses and not in v1/chat/completions."
    ),
    "azure": fails(400, "The chatCompletion operation does not work with the specified model, m."),
}
_FLAGS = {"reasons": ["violence"], "flagged_input": "the context length and the temperature"}
MODERATION = Response(
    {"error": {"code": 403, "message": "m requires moderation.", "metadata": _FLAGS}}, 403
)


def error_with_200(code, message="It went wrong."):
    return Response({"error": {"code": code, "message": message}}, 200, QUICK)


def groq_rejects(generation, message="Failed to call a function. Please adjust your prompt."):
    error = {"message": message, "type": "invalid_request_error", "code": "tool_use_failed"}
    return Response({"error": error | {"failed_generation": generation}}, 400)


def ollama_rejects(arguments):
    return fails(500, f"error parsing tool call: raw='{arguments}', err=invalid character ']'")


def with_usage(response, usage):
    return Response({**response.body, "usage": usage})


def without_temperature(script, refusal=NO_TEMPERATURE["openai"]):
    return lambda request: refusal if "temperature" in request else script(request)


def reasoning(number):
    return {"type": "reasoning", "id": f"rs_{number}", "summary": [], "encrypted_content": "sealed"}


def function_call(name, arguments, call_id="call_1"):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    call = {"call_id": call_id, "name": name, "arguments": text}
    return {"type": "function_call", "id": f"fc_{call_id}", **call}


def output_text(text, phase="final_answer"):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return {
        "type": "message",
        "id": "msg_1",
        "role": "assistant",
        "phase": phase,
        "content": content,
    }


def responds(*items, **fields):
    usage = {"input_tokens": 100, "output_tokens": 7}
    body = {"status": "completed", "error": None, "output": list(items), "usage": usage}
    return Response(body | fields, 200, QUICK)


def reasoning_model(*responses, refusal=RESPONSES_ONLY["for-tools"]):
    """Gives these in order, and the last from then on, if the Responses API would."""
    queue = list(responses)

    def script(request):
        if "messages" in request:
            return refusal
        if fault := _fault_of(request):
            return fails(400, fault)
        return queue.pop(0) if len(queue) > 1 else queue[0]

    return script


def _fault_of(request):
    for name in ("temperature", "max_tokens", "reasoning_effort", "response_format"):
        if name in request:
            return f"Unsupported parameter: '{name}' is not supported with this model."
    if any("name" not in tool for tool in request.get("tools", ())):
        return "Missing required parameter: 'tools[0].name'."
    items = request["input"]
    if any(item.get("role") == "tool" or "tool_calls" in item for item in items):
        return "Unknown parameter in 'input'."
    types = [item.get("type") for item in items]
    for kind, following in zip(types, [*types[1:], None], strict=True):
        if kind == "reasoning" and following not in ("reasoning", "message", "function_call"):
            return "Item of type 'reasoning' was provided without its required following item."
    called, answered = (
        [item["call_id"] for item in items if item.get("type") == kind]
        for kind in ("function_call", "function_call_output")
    )
    if called != answered or len(set(called)) < len(called):
        return "No tool output found for function call."
    return None
