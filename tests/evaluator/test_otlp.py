"""`vakra-eval --otlp`, with OpenTelemetry's own exporter and a receiver on loopback."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.mcp_server.harness import Pipe, running
from tests.vakra_mcp.sample import DOMAIN, RIGHT, STADIUM, TASK
from tracestore import Episode, TraceWriter
from vakra_mcp import Env

TRACE, FIRST, SECOND = "ab" * 16, "01" * 8, "02" * 8
ERROR = 2  # a span's status

integration = pytest.mark.integrations


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
            ExportTraceServiceRequest,
        )

        body = self.rfile.read(int(self.headers["content-length"]))
        for sent in ExportTraceServiceRequest.FromString(body).resource_spans:
            self.server.services.add(attributes(sent.resource)["service.name"])
            self.server.spans += [span for scope in sent.scope_spans for span in scope.spans]
        self.server.requests.append((self.path, self.headers["x-key"]))
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def receiver():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.status = f"http://127.0.0.1:{server.server_port}", 200
        server.spans, server.requests, server.services = [], [], set()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def traces(football, tmp_path):
    env = Env(DOMAIN, traces=tmp_path / "traces", run="mine")
    env.reset(TASK)
    env.call(STADIUM, {"club": "\N{SOCCER BALL}" * 3000})
    env.submit("", usage={"model": "small", "prompt_tokens": 10, "completion_tokens": 10**30})
    return tmp_path / "traces"


def attributes(holder):
    return {a.key: getattr(a.value, a.value.WhichOneof("value")) for a in holder.attributes}


def vakra_eval(*arguments, before="", **variables):
    code = f"{before}\nfrom evaluator.cli import main; main()"
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


@integration
def test_a_repair_is_not_sent(receiver, traces, football):
    repair = {"run": "mine", "episode_id": "earlier", "stage": "argument_names"}
    with TraceWriter(traces) as writer:
        about = {"domain": DOMAIN, "pack_fingerprint": football.pack.fingerprint, "task_id": TASK}
        writer.write(Episode(run="mine/repaired", repair=repair, **about))
    assert "Sent 2 spans" in vakra_eval(traces, "--otlp", receiver.url).stderr


@integration
def test_a_failed_episode_has_its_verdict_its_stage_and_its_calls(receiver, traces):
    done = vakra_eval(traces, "--json", "--otlp", receiver.url)
    [outcome] = json.loads(done.stdout)["episodes"]
    episode, call = receiver.spans
    assert (done.returncode, receiver.requests) == (0, [("/v1/traces", None)])
    assert "Sent 2 spans" in done.stderr and receiver.services == {"vakra-mcp"}
    assert (episode.name, episode.parent_span_id) == ("invoke_agent mine", b"")
    assert attributes(episode) == {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.agent.name": "mine",
        "gen_ai.conversation.id": outcome["episode_id"],
        "gen_ai.request.model": "small",
        "gen_ai.usage.input_tokens": 10,
        "gen_ai.usage.output_tokens": str(10**30),
        "vakra.domain": DOMAIN,
        "vakra.task_id": TASK,
        "vakra.capability": 2,
        "vakra.verdict": "fail",
        "vakra.stage": "argument_names",
        "vakra.cause": "invented_argument",
    }
    [verdict] = episode.events
    assert verdict.name == "gen_ai.evaluation.result"
    assert list(attributes(verdict).values()) == ["vakra", "argument_names", 0, outcome["reason"]]
    assert (call.trace_id, call.parent_span_id) == (episode.trace_id, episode.span_id)
    assert (call.name, call.status.code) == (f"execute_tool {STADIUM}", ERROR)
    assert attributes(call)["error.type"] == "argument_names"
    assert len(attributes(call)["gen_ai.tool.call.arguments"]) == 2000
    assert episode.start_time_unix_nano < call.start_time_unix_nano < call.end_time_unix_nano
    assert call.end_time_unix_nano < episode.end_time_unix_nano

    from opentelemetry.semconv._incubating.attributes import gen_ai_attributes

    names = {name for holder in (episode, verdict, call) for name in attributes(holder)}
    standard = {value for value in vars(gen_ai_attributes).values() if isinstance(value, str)}
    assert {name for name in names if name.startswith("gen_ai.")} <= standard


@integration
def test_an_episode_joins_its_callers_trace(receiver, football, tmp_path):
    steps = [
        ("start_task", {"task_id": TASK}, FIRST),
        (STADIUM, RIGHT, SECOND),
        ("submit_answer", {"answer": "ANSWER: Tannadice Park"}, SECOND),
    ]
    with running("--domain", DOMAIN, "--traces", tmp_path) as process:
        pipe = Pipe(process)
        for tool, arguments, span in steps:
            meta = {"traceparent": f"00-{TRACE}-{span}-01"}
            pipe.ask("tools/call", {"name": tool, "arguments": arguments, "_meta": meta})
    vakra_eval(tmp_path, "--otlp", receiver.url)
    episode, call = receiver.spans
    assert (episode.trace_id.hex(), episode.parent_span_id.hex()) == (TRACE, FIRST)
    assert (call.trace_id.hex(), [link.span_id.hex() for link in call.links]) == (TRACE, [SECOND])
    assert attributes(episode)["vakra.verdict"] == "pass"
    assert "Tannadice Park" in attributes(call)["gen_ai.tool.call.result"]


@integration
def test_many_spans_all_arrive_and_keep_their_ids(receiver, football, tmp_path):
    env = Env(DOMAIN, traces=tmp_path)
    for _ in range(200):
        env.reset(TASK)  # and never answered
        env.call(STADIUM, RIGHT)
    variables = {"OTEL_EXPORTER_OTLP_HEADERS": "x-key=secret", "OTEL_SERVICE_NAME": "lab"}
    for _ in range(2):
        vakra_eval(tmp_path, "--otlp", f"{receiver.url}/own/path", **variables)
    assert len(receiver.spans) == 800 and len({span.span_id for span in receiver.spans}) == 400
    assert receiver.requests == [("/own/path", "secret")] * 4 and receiver.services == {"lab"}


@integration
def test_a_receiver_that_refuses_costs_no_report(receiver, traces, tmp_path):
    receiver.status = 401
    done = vakra_eval(traces, "--otlp", receiver.url, "--html", tmp_path / "report.html")
    assert done.returncode == 2 and "OTEL_EXPORTER_OTLP_HEADERS" in done.stderr
    assert "401" in done.stderr and "Traceback" not in done.stderr
    assert "argument_names" in done.stdout and (tmp_path / "report.html").exists()


@integration
def test_bad_input_is_refused_before_any_scoring(receiver, traces, tmp_path):
    (tmp_path / "saved.json").write_text(vakra_eval(traces, "--json").stdout)
    for path, url, message in [
        (tmp_path / "saved.json", receiver.url, "--otlp takes traces only"),
        (traces, receiver.url.removeprefix("http://"), "starts with http://"),
    ]:
        done = vakra_eval(path, "--otlp", url)
        assert (done.returncode, done.stdout) == (2, "") and message in done.stderr
    assert receiver.requests == []


def test_a_missing_extra_gives_the_command(receiver, traces):
    absent = "import sys; sys.modules['opentelemetry.exporter.otlp.proto.http'] = None"
    done = vakra_eval(traces, "--otlp", receiver.url, before=absent)
    assert (done.returncode, done.stdout) == (2, "") and "pip install '.[otlp]'" in done.stderr
