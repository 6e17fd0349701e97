"""Send scored episodes as OpenTelemetry spans, named as the GenAI conventions name them."""

import hashlib
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from importlib.metadata import version
from itertools import islice
from typing import Any
from urllib.parse import urlsplit

from domains.values import as_text
from evaluator.outcome import Outcome, cause_of, ending
from tracestore import Call, Entry, Trace, TraceError, load_traces
from vakra_common.cli import check_url
from vakra_common.errors import InputError, counted, shorten, warn

try:
    from opentelemetry import trace as api
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import OTELResourceDetector, Resource
    from opentelemetry.sdk.trace import Event, ReadableSpan
    from opentelemetry.sdk.trace.export import SpanExportResult
    from opentelemetry.sdk.util.instrumentation import InstrumentationScope
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator
except ImportError:
    raise InputError("--otlp needs an extra. In the clone, run: pip install '.[otlp]'") from None

_NAME = "vakra-mcp"
_SPANS_A_REQUEST = 256
_LONGEST_TEXT = 2_000  # so that a request stays below the 4 MB that collectors take
_EPOCH = datetime.fromtimestamp(0, UTC)
_SAMPLED = api.TraceFlags(api.TraceFlags.SAMPLED)


class SpanSender:
    def __init__(self, url: str) -> None:
        """An address with no path is a collector's, which takes spans at /v1/traces."""
        parts = urlsplit(check_url("--otlp", url))
        self._url = parts._replace(path=parts.path.removesuffix("/") or "/v1/traces").geturl()
        self._source: dict[str, Any] = {
            "resource": Resource.create({"service.name": _NAME}).merge(
                OTELResourceDetector().detect()
            ),
            "instrumentation_scope": InstrumentationScope(_NAME, version(_NAME)),
        }

    def send(self, entries: Sequence[Entry], outcomes: Sequence[Outcome]) -> int:
        """Gives the number of spans."""
        by_id = {outcome.episode_id: outcome for outcome in outcomes}
        traces = (trace for entry in entries for trace in _readable(entry))
        spans = (span for t in traces for span in self._spans(t, by_id[t.episode.id]))
        exporter, sent = OTLPSpanExporter(self._url), 0
        try:
            while batch := list(islice(spans, _SPANS_A_REQUEST)):
                if exporter.export(batch) is not SpanExportResult.SUCCESS:
                    raise InputError(
                        f"--otlp: the receiver took {counted(sent, 'span')} and then failed. Check "
                        "that it takes OTLP over HTTP, and put any key in "
                        "OTEL_EXPORTER_OTLP_HEADERS."
                    )
                sent += len(batch)
        finally:
            exporter.shutdown()
        return sent

    def _spans(self, trace: Trace, outcome: Outcome) -> Iterator[ReadableSpan]:
        """The episode's span, and one below it for each call to the domain."""
        episode = trace.episode
        caller = next(filter(None, map(_callers_span, trace.calls)), None)
        trace_id = caller.trace_id if caller else _id(16, episode.id)
        context = api.SpanContext(trace_id, _id(8, episode.id, "episode"), False, _SAMPLED)
        times = [_nanoseconds(episode.started_at), *(t for c in trace.calls for t in _times(c))]
        times += [_nanoseconds(trace.answer.submitted_at)] if trace.answer else []
        failure = trace.answer.status if trace.answer and trace.answer.status != "success" else None
        yield ReadableSpan(
            _text(f"invoke_agent {episode.run}"),
            context,
            parent=caller,
            attributes=_attributes(_of_episode(outcome) | {"error.type": failure}),
            events=[Event("gen_ai.evaluation.result", _of_verdict(outcome), max(times))],
            status=_status(failure),
            start_time=min(times),
            end_time=max(times),
            **self._source,
        )
        for call in trace.calls:
            if not call.is_control:
                (start, end), origin = _times(call), _callers_span(call)
                yield ReadableSpan(
                    _text(f"execute_tool {call.tool}"),
                    api.SpanContext(trace_id, _id(8, episode.id, call.position), False, _SAMPLED),
                    parent=context,
                    attributes=_attributes(_of_call(call)),
                    links=[api.Link(origin)] if origin else [],
                    status=_status(call.error),
                    start_time=start,
                    end_time=end,
                    **self._source,
                )


def _of_episode(outcome: Outcome) -> dict[str, Any]:
    usage = outcome.usage or {}
    return {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.agent.name": outcome.run,
        "gen_ai.conversation.id": outcome.episode_id,
        "gen_ai.request.model": usage.get("model"),
        "gen_ai.usage.input_tokens": usage.get("prompt_tokens"),
        "gen_ai.usage.output_tokens": usage.get("completion_tokens"),
        "vakra.domain": outcome.domain,
        "vakra.task_id": outcome.task_id,
        "vakra.capability": outcome.capability,
        "vakra.verdict": outcome.verdict,
        "vakra.stage": outcome.stage,
        "vakra.cause": cause_of(outcome),
    }


def _of_verdict(outcome: Outcome) -> dict[str, Any]:
    return _attributes(
        {
            "gen_ai.evaluation.name": "vakra",
            "gen_ai.evaluation.score.label": ending(outcome),
            "gen_ai.evaluation.score.value": {"pass": 1.0, "fail": 0.0}.get(outcome.verdict),
            "gen_ai.evaluation.explanation": outcome.reason,
        }
    )


def _of_call(call: Call) -> dict[str, Any]:
    return {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": call.tool,
        "gen_ai.tool.call.arguments": as_text(call.arguments),
        "gen_ai.tool.call.result": call.response,
        "error.type": call.error,
        "vakra.violation": call.violation,
    }


def _attributes(values: dict[str, Any]) -> dict[str, Any]:
    """A client's usage may hold anything, and OTLP has no number past 64 bits."""
    return {
        name: value if isinstance(value, int | float) and abs(value) < 2**63 else _text(value)
        for name, value in values.items()
        if value is not None
    }


def _text(value: Any) -> str:
    return shorten(as_text(value), _LONGEST_TEXT).encode(errors="backslashreplace").decode()


def _status(error: str | None) -> api.Status:
    return api.Status(api.StatusCode.ERROR if error else api.StatusCode.UNSET)


def _callers_span(call: Call) -> api.SpanContext | None:
    found = TraceContextTextMapPropagator().extract({"traceparent": call.traceparent or ""})
    context = api.get_current_span(found).get_span_context()
    return context if context.is_valid else None


def _readable(entry: Entry) -> list[Trace]:
    try:
        return list(load_traces([entry]))
    except TraceError as error:
        warn(f"--otlp leaves out episode {entry.episode.id}. {error}")
        return []


def _id(size: int, *parts: object) -> int:
    """The same each time, so that a receiver can tell an episode that is sent again."""
    return int.from_bytes(hashlib.sha256(ascii(parts).encode()).digest()[:size])


def _times(call: Call) -> tuple[int, int]:
    start = _nanoseconds(call.started_at)
    return start, start + round(call.duration_ms * 1e6)


def _nanoseconds(time: str) -> int:
    return (datetime.fromisoformat(time) - _EPOCH) // timedelta(microseconds=1) * 1000
