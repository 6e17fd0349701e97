import gc
import multiprocessing
import re
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import pytest
from jsonschema import Draft202012Validator

from domains.model import Call, Gold, Manifest, Task
from domains.pack_writer import write_pack
from tests.mcp_server.harness import attempts
from tests.mcp_server.zoo import endpoint, write_database, write_zoo
from tests.vakra_mcp.sample import DOMAIN, RIGHT, STADIUM, TASK, play, solve
from vakra_mcp import Env, InputError

PLAY = f"""
import sys, vakra_mcp
env = vakra_mcp.Env({DOMAIN!r})
env.reset({TASK!r})
env.call({STADIUM!r}, {RIGHT!r})
print(env.submit("ANSWER: Tannadice Park").reward)
"""


@pytest.fixture(scope="module")
def zoo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zoo")
    write_zoo(folder)
    return partial(Env, "zoo", data=folder)


def python(code, folder):
    return subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)


def test_it_imports_no_mcp_starts_no_process_and_writes_no_file(football, tmp_path):
    watch = (
        "import sys\n"
        "sys.addaudithook(lambda event, _: event.startswith(('subprocess', 'os.fork', 'socket'))"
        " and print(event))"
    )
    loaded = "print([name for name in sys.modules if name.split('.')[0] in ('mcp', 'mcp_types')])"
    done = python(watch + PLAY + loaded, tmp_path)
    assert done.stdout == "1.0\n[]\n", done.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("file", "named"),
    [
        ("policies.py", "policies.py"),
        ("evaluator.py", "evaluator.py"),
        ("domains/__init__.py", "domains"),
    ],
)
def test_a_file_that_hides_a_package_is_named_and_not_run(tmp_path, file, named):
    (tmp_path / file).parent.mkdir(exist_ok=True)
    (tmp_path / file).write_text("print('ran')")
    done = python(PLAY, tmp_path)
    assert f"ImportError: {tmp_path / named} hides vakra-mcp's own package" in done.stderr
    assert done.stdout == ""


def test_a_plain_folder_or_a_runner_of_the_users_hides_nothing(football, tmp_path):
    (tmp_path / "policies").mkdir()
    (tmp_path / "runner.py").touch()
    assert python(PLAY, tmp_path).stdout == "1.0\n"


def test_tasks_are_chosen_by_split_id_file_or_capability(zoo, tmp_path):
    (tmp_path / "ids.txt").write_text("guarded\nchain\n")
    assert zoo(tasks="test").task_ids == ["weight-0"]
    assert len(zoo(tasks="train").task_ids) == 69
    assert zoo(tasks=iter(["guarded", "chain"])).task_ids == ["guarded", "chain"]
    assert zoo(tasks=tmp_path / "ids.txt").task_ids == ["chain", "guarded"]
    assert zoo(capability=4).task_ids == ["guarded", "twice/4"]
    assert [zoo().reset(id).capability for id in zoo(tasks="twice").task_ids] == [3, 4]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda zoo: Env("european_futball"), "Did you mean 'european_football'?"),
        (lambda zoo: zoo(tasks="tset"), "Did you mean 'test'?"),
        (lambda zoo: zoo(tasks=["chian"]), "Did you mean 'chain'?"),
        (lambda zoo: zoo(tasks=[]), "Name at least one"),
        (lambda zoo: zoo(tasks="test", capability=1), "Set capability to one of the numbers [2]"),
        (lambda zoo: zoo(max_calls=0), "max_calls is 0"),
        (lambda zoo: zoo(shortlist="9"), "shortlist is '9'"),
        (lambda zoo: zoo(run=""), "cannot name a run"),
        (lambda zoo: zoo(traces=__file__), "is a file"),
        (lambda zoo: zoo().reset(0), "An id is text"),
        (lambda zoo: zoo().reset(["chain"]), "An id is text"),
        (lambda zoo: zoo(tasks="train").reset("weight-0"), "among those selected"),
        (lambda zoo: zoo().call("get_kg"), "Call reset"),
        (lambda zoo: zoo().hold_out(20), "For 20%, write 0.2"),
        (lambda zoo: zoo(tasks="test").hold_out(0.5), "too few questions"),
    ],
)
def test_a_mistake_says_what_to_do(zoo, mistake, message):
    with pytest.raises(InputError, match=re.escape(message)):
        mistake(zoo)


def test_a_refused_call_or_answer_leaves_the_episode_open(football):
    env = Env(DOMAIN)
    env.reset(TASK)
    env.call(STADIUM, '{"team_name": "Dundee United"}')
    for mistake in (
        lambda: env.call(STADIUM, {"team_name": object()}),
        lambda: env.submit({"Tannadice Park"}),
        lambda: env.submit("", status="done"),
        lambda: env.submit("", messages=[object()]),
        lambda: env.submit("", messages="Hello"),
    ):
        with pytest.raises(InputError):
            mistake()
    assert env.submit("ANSWER: Tannadice Park").reward == 1
    with pytest.raises(InputError, match="No episode is open"):
        env.submit("ANSWER: Anfield")


@pytest.mark.parametrize(
    ("name", "arguments", "stage"),
    [
        (STADIUM, '{"team_name": ', "argument_names"),
        (STADIUM, ["Dundee United"], "argument_names"),
        (STADIUM, {"team_name": float("nan")}, "argument_names"),
        (STADIUM, {"team_name": "\ud800"}, "argument_names"),
        (None, None, "tool_selection"),
        ("submit_answer", {"answer": "Tannadice Park"}, "tool_selection"),
    ],
)
def test_whatever_a_model_writes_is_a_verdict(football, tmp_path, name, arguments, stage):
    env = Env(DOMAIN, traces=tmp_path)
    env.reset(TASK)
    assert env.call(name, arguments)
    assert env.submit(None).stage == stage


def test_changing_the_arguments_afterwards_changes_nothing(football):
    env, arguments = Env(DOMAIN), dict(RIGHT)
    env.reset(TASK)
    env.call(STADIUM, arguments)
    arguments.clear()
    assert env.submit("ANSWER: Tannadice Park").reward == 1


def test_tools_are_ready_for_a_chat_api(football):
    env = Env(DOMAIN, shortlist=128)
    for capability in (1, 2, 3, 4):
        tools = env.reset(Env(DOMAIN, capability=capability).task_ids[0]).tools
        assert 0 < len(tools) <= 128 and {tool["type"] for tool in tools} == {"function"}
        for tool in tools:
            Draft202012Validator.check_schema(tool["function"]["parameters"])


def test_an_odd_tool_name_is_respelt_and_a_changed_domain_is_seen(tmp_path):
    write_database(tmp_path / "odd/zoo.sqlite")
    for number in (1, 2):
        write_pack(
            tmp_path / "odd",
            Manifest(name="odd", database="zoo.sqlite"),
            endpoints=[endpoint("get the number", "A number.", f"SELECT {number}000")],
            tasks=[
                (
                    Task(id="t", capability=2, question="Which?"),
                    Gold(calls=[Call(name="get the number", arguments={})], answer=number * 1000),
                )
            ],
        )
        env = Env("odd", data=tmp_path)
        [tool] = env.reset("t").tools
        assert re.fullmatch(r"\w+", tool["function"]["name"])
        assert env.call(tool["function"]["name"]) == f'{{"value": {number}000}}'
        assert env.submit(number * 1000).reward == 1


def test_threads_keep_their_episodes_apart_in_one_trace_file(football, tmp_path):
    envs = [Env(DOMAIN, traces=tmp_path, run="mine", capability=1) for _ in range(8)]

    def solve_some(number):
        env = envs[number]
        return [solve(env, football.pack, id).reward for id in env.task_ids[number::8]]

    with ThreadPoolExecutor(8) as pool:
        rewards = [reward for some in pool.map(solve_some, range(8)) for reward in some]
    assert rewards == [1] * len(envs[0].task_ids)
    envs.clear()
    gc.collect()
    assert [file.suffix for file in tmp_path.iterdir()] == [".sqlite"]
    assert [trace.episode.run for trace in attempts(tmp_path)] == ["mine"] * len(rewards)


def test_an_env_can_be_sent_to_other_processes(football, tmp_path):
    env, gold = Env(DOMAIN, traces=tmp_path), [Call(name=STADIUM, arguments=RIGHT)]
    env.reset(TASK)
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        played = [pool.submit(play, env, TASK, gold, a) for a in (["Tannadice Park"], ["Anfield"])]
        assert [future.result().reward for future in played] == [1, 0]
    assert env.submit("").stage == "tool_selection" and len(attempts(tmp_path)) == 3


def test_a_forked_process_opens_files_of_its_own(football, tmp_path):
    forks = f"""
import os
env = vakra_mcp.Env({DOMAIN!r}, traces="traces")
env.reset({TASK!r})
if not os.fork():
    env.reset({TASK!r})
    env.submit("")
    sys.exit()
os.wait()
env.call({STADIUM!r}, {RIGHT!r})
print(env.submit("ANSWER: Tannadice Park").reward)
"""
    done = python(PLAY + forks, tmp_path)
    assert done.stdout.endswith("1.0\n1.0\n"), done.stderr
    assert len(list(tmp_path.glob("traces/*.sqlite"))) == 2
    assert [len(trace.calls) for trace in attempts(tmp_path / "traces")] == [3, 2]


def test_a_search_that_would_hang_after_a_fork_is_refused(football, tmp_path):
    forks = """
import multiprocessing
def search():
    env.reset(vakra_mcp.Env("european_football", capability=4).task_ids[0])
    print("Everton" in env.call("query_european_football", {"question": "Toffees"}), flush=True)
for _ in range(2):
    child = multiprocessing.get_context("fork").Process(target=search, daemon=True)
    child.start()
    child.join(120)
    search()
"""
    done = python(PLAY + forks, tmp_path)
    assert done.stdout.split() == ["1.0", "True", "True", "True"]
    assert "InputError: This process was forked" in done.stderr
