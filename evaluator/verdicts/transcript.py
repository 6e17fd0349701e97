"""What was said and called in an episode, kept whole for the reports unless it is very long."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from domains.model import Call
from domains.values import as_text
from evaluator.outcome import ShownCall, ShownMessage, ShownTurn
from evaluator.verdicts.calls import LinkedCall
from evaluator.verdicts.conversation import calls_in, from_question
from evaluator.verdicts.evidence import Evidence
from evaluator.verdicts.replay import ReplayedGold
from evaluator.verdicts.terms import Terms
from vakra_common.errors import shorten

# In characters. The second is for an episode's calls together, and again for its messages.
_LONGEST_TEXT = 100_000
_LONGEST_TOGETHER = 1_000_000
_ALWAYS_KEPT = 1_000
_INSTRUCTIONS = ("system", "developer")  # roles; the same long text in every episode


def agent_calls(terms: Terms, evidence: Evidence | None) -> tuple[ShownCall, ...]:
    if terms.attempt.recorded is not None:
        return _shown([ShownCall(c.tool, c.arguments, c.response, c.error) for c in terms.calls])
    return _ran(evidence.agent.calls) if evidence else _not_run(terms.attempt.claimed)


def gold_calls(terms: Terms, replayed: ReplayedGold | None) -> tuple[ShownCall, ...]:
    gold = terms.attempt.gold
    return _ran(replayed.steps) if replayed else _not_run(gold.calls if gold else ())


def answer(value: Any) -> str:
    """A reply gives its answer last, so a long one loses its middle."""
    return _cut(as_text(value), _LONGEST_TEXT, end=_LONGEST_TEXT // 2)


def history(terms: Terms) -> tuple[ShownTurn, ...]:
    turns = terms.attempt.task.history if terms.attempt.task else ()
    return tuple(
        ShownTurn(t.question, None if t.answer is None else answer(t.answer)) for t in turns
    )


def messages(terms: Terms) -> tuple[ShownMessage, ...]:
    given, task = terms.attempt.messages, terms.attempt.task
    if not given:
        return ()
    own = from_question(given, task.question) if task else given
    numbers: defaultdict[str, deque[int]] = defaultdict(deque)  # the calls with each response
    for number, call in enumerate(terms.calls, 1):
        numbers[call.response].append(number)
    read = [_message(each, numbers) for each in own if isinstance(each, dict)]
    read = [message for message in read if message.role not in _INSTRUCTIONS]
    limit = _limit([len(text) for m in read for text in (m.text, m.reasoning, *m.calls)])
    return tuple(
        ShownMessage(
            m.role,
            _cut(m.text, limit, end=limit // 2),
            _cut(m.reasoning, limit, end=limit // 2),
            tuple(_cut(call, limit) for call in m.calls),
            m.response_of,
        )
        for m in read
    )


def _message(message: dict[str, Any], numbers: Mapping[str, deque[int]]) -> ShownMessage:
    """In the chat format, or an item of the Responses API, which has a type and no role."""
    is_output = message.get("type") == "function_call_output"
    role = shorten(str(message.get("role") or ("tool" if is_output else "assistant")), 40)
    text = _text(message.get("content") or message.get("refusal") or message.get("output"))
    if role != "assistant" and numbers.get(text):
        return ShownMessage(role, response_of=numbers[text].popleft())
    thought = message.get("reasoning_content") or message.get("reasoning") or message.get("summary")
    calls = tuple(f"{call.tool}({as_text(call.arguments)})" for call in calls_in(message))
    return ShownMessage(role, text, _text(thought), calls)


def _text(content: Any) -> str:
    """With any reasoning that is written into it. A part that is not text is shown as JSON."""
    parts = content if isinstance(content, list) else [content]
    texts = (p.get("text") or p.get("thinking") or p if isinstance(p, dict) else p for p in parts)
    return "\n".join(as_text(text) for text in texts if text is not None)


def _ran(calls: Iterable[LinkedCall]) -> tuple[ShownCall, ...]:
    made = (call for call in calls if call.number)
    return _shown([ShownCall(m.name, m.arguments, m.result.text, m.result.error) for m in made])


def _not_run(calls: Iterable[Call]) -> tuple[ShownCall, ...]:
    return _shown([ShownCall(call.name, call.arguments, "") for call in calls])


def _shown(calls: Sequence[ShownCall]) -> tuple[ShownCall, ...]:
    written = [as_text(call.arguments) for call in calls]
    limit = _limit([*map(len, written), *(len(call.response) for call in calls)])
    return tuple(
        ShownCall(
            shorten(call.tool),
            call.arguments if len(text) <= limit else _cut(text, limit),
            _cut(call.response, limit),
            call.error,
        )
        for call, text in zip(calls, written, strict=True)
    )


def _limit(lengths: Sequence[int]) -> int:
    """Where to cut texts, so that the longest give way if they are too much together."""
    limit = _LONGEST_TEXT
    while limit > _ALWAYS_KEPT and sum(min(n, limit) for n in lengths) > _LONGEST_TOGETHER:
        limit = max(limit // 2, _ALWAYS_KEPT)
    return limit


def _cut(text: str, limit: int, *, end: int = 0) -> str:
    """`end` of the `limit` characters come from the end of the text."""
    if len(text) <= limit:
        return text
    mark = f"[cut: {len(text) - limit:,} of {len(text):,} characters are not shown]"
    return "\n".join(filter(None, (text[: limit - end], mark, text[len(text) - end :])))
