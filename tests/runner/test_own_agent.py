"""--agent and --agent-command, with real functions, programs and processes."""

import json
import shlex
import signal
import subprocess
import sys
import time
import uuid
from pathlib import Path

import pytest

from tests.runner.conftest import TOKEN
from tests.runner.museum import AWKWARD_NAME, outcomes, tool_calls, traces_of, verdicts
from tests.runner.scripted import fails

AGENT = """
import asyncio, json, os, re, signal, subprocess, sys, time
from pathlib import Path

HERE = Path(__file__).parent


def ask(url, method, **params):
    from urllib.request import Request, urlopen

    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
    headers = {"content-type": "application/json", "accept": "application/json"}
    return json.load(urlopen(Request(url, body, headers)))["result"]


def call(url, name, arguments):
    return ask(url, "tools/call", name=name, arguments=arguments)["content"][0]["text"]


def look_up(prompt, url):
    [name] = re.findall(r"When was (.*) made", prompt)
    return "ANSWER: %d" % json.loads(call(url, "get_year", {"name": name}))["values"][0]


def solve(task):
    return look_up(task.prompt, task.url)


def server_pid():
    for child in Path(f"/proc/{os.getppid()}/task").glob("*/children"):
        for pid in child.read_text().split():
            if b"mcp_server" in Path(f"/proc/{pid}/cmdline").read_bytes():
                return int(pid)
"""


@pytest.fixture
def agent(tmp_path):
    """Write an agent whose function `play` has this body."""

    def write(*body, header="def play(task):"):
        path = tmp_path / "my agents" / "agent.py"
        path.parent.mkdir(exist_ok=True)
        path.write_text("\n    ".join([f"{AGENT}\n\n{header}", *body]) + "\n")
        return path

    return write


@pytest.fixture
def play(vakra_run, server, monkeypatch):
    monkeypatch.setenv("VAKRA_TOKEN", TOKEN)
    name = uuid.uuid4().hex

    def run(player, tasks, *options, domain="museum"):
        who = ("--agent", f"{player}:play") if isinstance(player, Path) else player
        places = ("--domain", domain, "--tasks", tasks, "--server", server.url, "--run", name)
        finished = vakra_run(*places, *who, *options)
        finished.traces = traces_of(server.traces, name)
        finished.outcomes = lambda museum: outcomes(server.traces, "--data", museum, "--run", name)
        return finished

    return run


def endings(finished):
    return [(trace.answer.status, trace.answer.error) for trace in finished.traces]


def is_gone(pid):
    for _ in range(200):
        stat = Path(f"/proc/{pid}/stat")
        if not stat.exists() or ") Z " in stat.read_text():
            return True
        time.sleep(0.05)
    return False


def test_an_async_function_plays_side_by_side_with_an_mcp_client(play, agent, museum):
    path = agent(
        "from mcp import Client",
        "async with Client(task.url) as client:",
        "    name = task.question[9:-6]",
        "    [seen] = (await client.call_tool('get_year', {'name': name})).content",
        "print('thinking aloud')",
        "messages = [{'role': 'user', 'content': task.prompt}]",
        "[year] = json.loads(seen.text)['values']",
        "return {'answer': year, 'messages': messages, 'usage': {'prompt_tokens': 5}}",
        header="async def play(task):",
    )
    finished = play(path, "years", "--limit", "3", "--trials", "2", "--concurrency", "2")
    assert "6 answered. Tokens: 30." in finished.out and "thinking aloud" in finished.err
    assert [e["verdict"] for e in finished.outcomes(museum)] == ["pass"] * 6
    answer = finished.traces[0].answer
    assert answer.usage == {"prompt_tokens": 5, "agent": "agent:play"}
    assert "ANSWER: <value>" in answer.messages[0]["content"]


def test_the_address_serves_the_shortlist_and_nothing_else(play, agent):
    path = agent(
        "names = [tool['name'] for tool in ask(task.url, 'tools/list')['tools']]",
        "refusal = call(task.url, 'submit_answer', {'answer': 'mine'})",
        "return [names, refusal, os.environ.get('VAKRA_TOKEN'), task.url]",
    )
    [trace] = play(path, "annex-0", "--shortlist", "5", domain="annex").traces
    names, refusal, token, url = json.loads(trace.answer.answer)
    assert len(names) == 5 and "get_year" in names and "submit_answer" not in names
    assert "not found" in refusal and token is None and url.startswith("http://127.0.0.1:")


def test_an_address_ends_with_its_episode(play, agent):
    path = agent(
        "earlier = play.__dict__.setdefault('url', task.url)",
        "return call(earlier, 'get_first_year', {})",
    )
    first, second = play(path, "year-0,year-1").traces
    assert len(tool_calls(first)) == 1 and not tool_calls(second)
    assert "404" in second.answer.error


def test_awkward_and_malformed_calls_arrive_as_the_baselines_do(play, agent):
    path = agent(
        "tools = ask(task.url, 'tools/list')['tools']",
        "[name] = [tool['name'] for tool in tools if 'height' in tool['name']]",
        "assert re.fullmatch(r'[\\w-]{1,64}', name)",
        "call(task.url, name, {})",
        "call(task.url, 'get_year', ['Vase 0'])",
        "return 'done'",
    )
    [trace] = play(path, "year-0").traces
    assert [(call.tool, call.error) for call in tool_calls(trace)] == [
        (AWKWARD_NAME, None),
        ("get_year", "argument_names"),
    ]


@pytest.mark.parametrize(
    ("mishap", "why"),
    [
        ("raise KeyError('year')", "The agent raised KeyError: 'year'"),
        ("sys.exit('Out of ideas')", "exited with status 1. It said: Out of ideas"),
        ("os.kill(os.getpid(), signal.SIGSEGV)", "The agent died of signal 11."),
        ("while True: pass", "No answer within the time limit of 5 s."),
        ("return None", "The agent gave no answer."),
        ("return object()", "its answer is of type object, which is neither text nor JSON"),
        ("return {'error': 'Too many turns', 'messages': []}", "The agent stopped: Too many turns"),
    ],
    ids=["raises", "exits", "dies", "hangs", "nothing", "not-json", "gives-up"],
)
def test_a_mishap_costs_one_episode_and_says_why(play, agent, mishap, why):
    path = agent("if task.id == 'year-0':", f"    {mishap}", "return solve(task)")
    finished = play(path, "year-0,year-1", "--time-limit", "5")
    (status, error), after = endings(finished)
    assert (finished.status, status, after) == (0, "error", ("success", None))
    assert why in error and why in finished.err


@pytest.mark.parametrize(("status", "expected"), [(429, "provider_error"), (400, "error")])
def test_the_failure_of_the_agents_provider_is_not_its_own(play, agent, model, status, expected):
    model.play(fails(status))
    path = agent(
        "import openai",
        f"client = openai.OpenAI(base_url={model.url!r}, api_key='none', max_retries=0)",
        "try:",
        "    client.chat.completions.create(model='m', messages=[])",
        "except openai.APIError as error:",
        "    raise RuntimeError('The framework gave up') from error",
    )
    assert [status for status, _ in endings(play(path, "year-0"))] == [expected]


def test_a_command_reads_the_prompt_and_writes_the_answer(play, agent, museum):
    path = agent("pass")
    code = "import agent, sys; print(agent.look_up(sys.stdin.read(), sys.argv[1]))"
    program = shlex.join([f"PYTHONPATH={path.parent}", sys.executable, "-c", code])
    command = f'SECRET=hunter2 env {program} "$VAKRA_URL"'
    finished = play(("--agent-command", command), "year-0,year-1")
    assert [e["verdict"] for e in finished.outcomes(museum)] == ["pass"] * 2
    assert "hunter2" not in repr(finished.traces)


@pytest.mark.parametrize(
    ("command", "ending", "answer"),
    [
        ("""echo '{"answer": "7", "messages": [{"role": "user"}]}'""", ("success", None), "7"),
        (r"printf '\357\273\277caf\303\251\r\n'", ("success", None), "café"),
        ("sleep 600 & echo 7", ("success", None), "7"),
        ("echo Log in first >&2; exit 3", ("error", "status 3. It said: Log in first"), ""),
        (r"printf 'TypeError: x\n at y\n' >&2; exit 1", ("error", "It said: TypeError: x"), ""),
        ("""echo Starting; echo '{"answer": 7}'""", ("success", None), "7"),
        ("""echo '{"error": "Lost"}'""", ("error", "The agent stopped: Lost"), ""),
        ("true", ("error", "gave no answer"), ""),
    ],
    ids=[
        "json",
        "as-windows-writes",
        "leaves-a-child",
        "fails",
        "stack",
        "logs",
        "error",
        "silent",
    ],
)
def test_how_a_command_ends(play, command, ending, answer):
    [trace] = play(("--agent-command", command), "year-0").traces
    assert (trace.answer.status, trace.answer.answer) == (ending[0], answer)
    assert (ending[1] or "") in (trace.answer.error or "")


def test_a_command_that_hangs_is_killed_with_all_that_it_started(play, tmp_path):
    command = f"sleep 600 & echo $! > {tmp_path}/pid; wait"
    finished = play(("--agent-command", command), "year-0", "--time-limit", "2")
    assert endings(finished) == [("error", "No answer within the time limit of 2 s.")]
    assert is_gone((tmp_path / "pid").read_text().strip())


def test_a_command_that_is_not_there_stops_the_run_and_costs_no_task(play):
    finished = play(("--agent-command", "no-such-program-anywhere"), "years")
    assert finished.status == 2 and "Check --agent-command" in finished.err.splitlines()[-1]
    assert [status for status, _ in endings(finished)] == ["provider_error"]


def test_a_reply_of_millions_of_characters_is_shortened(play, agent, museum):
    path = agent(
        "answer = 'So… ' * 1_000_000 + '\\ud800\\n' + solve(task)",
        "said = [{'role': 'assistant', 'content': answer}] * 5",
        "return {'answer': answer, 'messages': said, 'usage': {'cost': float('nan')}}",
    )
    finished = play(path, "year-0")
    [trace] = finished.traces
    assert trace.answer.answer.endswith("ANSWER: 1990") and len(trace.answer.messages) == 5
    assert [e["verdict"] for e in finished.outcomes(museum)] == ["pass"]


@pytest.mark.parametrize(
    ("extra", "warning"),
    [
        ("'messages': ['hello']", "recorded without its messages"),
        ("'messages': 'hello'", "'messages' is left out, as it is no list"),
        ("'usage': object()", "'usage' is left out, as it is no dict"),
        ("'usage': {'client': object()}, 'messages': [{'raw': object()}]", "answered"),
    ],
)
def test_odd_messages_or_usage_do_not_cost_the_answer(play, agent, extra, warning):
    finished = play(agent(f"return {{'answer': solve(task), {extra}}}"), "year-0")
    assert endings(finished) == [("success", None)] and warning in finished.err


@pytest.mark.parametrize(("first", "played"), [("pass", 5), ("solve(task)", 7)])
def test_an_agent_that_can_never_begin_stops_the_run(play, agent, first, played):
    finished = play(agent(first, "os.environ['NO_SUCH_MODEL']"), "years", "--limit", "7")
    assert (len(finished.traces), finished.status) == (played, 2 if played == 5 else 0)
    assert "KeyError" in finished.err.splitlines()[-1] and "worker.py" not in finished.err


def test_the_agent_may_have_modules_named_as_ours(play, agent, monkeypatch):
    path = agent("import policies, runner", "return policies.MINE + runner.MINE")
    for name in ("policies", "runner"):
        path.with_name(f"{name}.py").write_text(f"MINE = {name!r}")
    monkeypatch.chdir(path.parent)
    [trace] = play(("--agent", "agent:play"), "year-0").traces
    assert trace.answer.answer == "policiesrunner"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--agent", "{}"], "Write FILE.py:FUNCTION"),
        (["--agent", "absent.py:solve"], "there is no file"),
        (["--agent", "absent:solve"], "No module named 'absent'"),
        (["--agent", "{}:slove"], "no function 'slove', only: ask, call, look_up, solve"),
        (["--agent", "{}:look_up"], "a function of one argument"),
        (["--agent-command", " "], "--agent-command is empty"),
        (["--agent", "{}:solve", "--model", "m"], "exactly one of"),
        ([], "exactly one of"),
        (["--agent", "{}:solve", "--max-steps", "20"], "--max-steps is only for --model"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_a_bad_agent_is_refused_before_any_episode(play, agent, options, message):
    finished = play([option.format(agent("pass")) for option in options], "years")
    assert finished.status == 2 and message in finished.err.splitlines()[-1]
    assert finished.traces == []


def test_a_run_is_not_resumed_by_another_agent(play, agent, model):
    path = agent("return solve(task)")
    play(path, "year-0")
    for other, named in [
        (("--agent", f"{path}:solve"), 'agent "agent:solve"'),
        (("--model", "m", "--base-url", model.url), "the baseline"),
    ]:
        finished = play(other, "year-1")
        assert finished.status == 2 and len(finished.traces) == 1
        assert f'played with agent "agent:play", and this command has {named}' in finished.err


@pytest.fixture
def own_server(museum, tmp_path):
    """The command as a process, with a server of its own."""

    def run(path, *options):
        places = ["--domain", "museum", "--data", museum, "--traces", tmp_path / "traces"]
        command = [sys.executable, "-m", "runner", *places, "--tasks", "years", *options]
        return subprocess.run(
            [*command, "--agent", f"{path}:play"], capture_output=True, text=True, timeout=300
        )

    return run


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_stopped_run_resumes_and_nothing_is_lost_or_repeated(
    own_server, agent, museum, tmp_path, stop, status
):
    path = agent(
        "answer = solve(task)",
        "if task.id == 'year-2' and not (HERE / 'pid').exists():",
        "    (HERE / 'pid').write_text(str(subprocess.Popen(['sleep', '600']).pid))",
        f"    os.kill(os.getppid(), {int(stop)})",
        "    time.sleep(600)",
        "print(task.id, file=open(HERE / 'answered', 'a'))",
        "return answer",
    )
    stopped = own_server(path, "--limit", "5")
    assert stopped.returncode == status and "Traceback" not in stopped.stderr
    assert is_gone(path.with_name("pid").read_text())
    so_far = verdicts(tmp_path / "traces", "--data", museum)
    assert [verdict for _, _, verdict, _, _ in so_far] == ["pass", "pass", "undecided"]

    assert "2 done before, 3 answered" in own_server(path, "--limit", "5").stdout
    ids = [f"year-{n}" for n in range(5)]
    assert path.with_name("answered").read_text().split() == ids
    assert verdicts(tmp_path / "traces", "--data", museum) == [
        ("agent-play", id, "pass", None, 1) for id in ids
    ]


@pytest.mark.parametrize(("deaths", "verdict"), [(1, "pass"), (9, "undecided")])
def test_the_death_of_our_server_is_never_the_agents(
    own_server, agent, museum, tmp_path, deaths, verdict
):
    path = agent(
        f"if task.id == 'year-1' and len([*HERE.glob('death-*')]) < {deaths}:",
        "    (HERE / f'death-{time.time()}').touch()",
        "    os.kill(server_pid(), signal.SIGKILL)",
        "try:",
        "    return solve(task)",
        "except Exception:",
        "    return 'ANSWER: cannot answer'",
    )
    finished = own_server(path, "--limit", "3")
    assert "The MCP server failed" in finished.stderr and "Traceback" not in finished.stderr
    found = verdicts(tmp_path / "traces", "--data", museum)
    assert [verdict for _, _, verdict, _, _ in found] == ["pass", verdict, "pass"]


def test_time_spent_waiting_for_our_server_is_not_the_agents(own_server, agent, tmp_path):
    path = agent(
        "os.kill(pid := server_pid(), signal.SIGSTOP)",
        "subprocess.Popen(f'sleep 5; kill -CONT {pid}', shell=True, start_new_session=True)",
        "return solve(task)",
    )
    own_server(path, "--limit", "1", "--time-limit", "3")
    [trace] = traces_of(tmp_path / "traces")
    assert trace.answer.status == "provider_error" and "gave no reply" in trace.answer.error
