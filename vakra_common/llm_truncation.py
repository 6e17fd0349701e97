"""Notice that an endpoint gave its model only a part of the prompt.

Ollama drops whatever does not fit the model's context. The only sign is its count of tokens.
"""

import re
from typing import Any

LARGER_CONTEXT = "Enlarge the model's context (for Ollama, set OLLAMA_CONTEXT_LENGTH=64000)"

# No context is smaller. A lower count is a placeholder, or only what a cache did not hold.
SMALLEST_CONTEXT = 2000

# Tokenizers cut text at least here: at each word, number, run of punctuation and end of a clause.
_PIECE = re.compile(r"[A-Za-z][A-Za-z'\u00c0-\u024f]*|[0-9]+|[!-/:-@\[-^`{-~]{2,}|[.,:;?!](?!\S)")
# Fewer than the briefest template spends, which writes a tool as a TypeScript function.
_AROUND_A_TOOL = 7
_AROUND_A_PARAMETER = 3
_CACHED = ("cache_read_input_tokens", "cache_creation_input_tokens", "prompt_cache_hit_tokens")


def truncation(request: dict[str, Any], usage: dict[str, Any]) -> str | None:
    """What shows that the prompt of this chat request was cut, if anything does."""
    read = int(usage.get("prompt_tokens") or 0)
    if read < SMALLEST_CONTEXT:
        return None
    # Some endpoints count these apart. Counting them twice can only hide a cut.
    cached = [
        *map(usage.get, _CACHED),
        (usage.get("prompt_tokens_details") or {}).get("cached_tokens"),
    ]
    sent = fewest_tokens(request)
    if read + sum(int(count or 0) for count in cached) >= sent:
        return None
    return f"it read {read:,} tokens of a prompt that has at least {sent:,}"


def fewest_tokens(request: dict[str, Any]) -> int:
    """A lower bound. It leaves out all that a chat template may drop, such as reasoning."""
    tokens = _pieces(*(m.get("content") for m in request["messages"] if m["role"] != "assistant"))
    tools = () if request.get("tool_choice") == "none" else request.get("tools", ())
    for function in (tool["function"] for tool in tools):
        tokens += _AROUND_A_TOOL + _pieces(function["name"], function.get("description"))
        for name, schema in function["parameters"].get("properties", {}).items():
            description = schema.get("description") if isinstance(schema, dict) else None
            tokens += _AROUND_A_PARAMETER + _pieces(name, description)
    return tokens


def _pieces(*texts: Any) -> int:
    return sum(len(_PIECE.findall(text)) for text in texts if isinstance(text, str))
