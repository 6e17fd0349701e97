"""What a release made public stays: later ones may add to it, and never remove or change it.

Each text file here lists released facts as `owner: fact`. Add lines at a release; never edit or
delete one. A `requires` line works the other way round: it may stop being true, but an owner that
was released may not gain one. Only public surfaces are used, so internal modules are free to move.
"""

import dataclasses
import importlib
import inspect
import json
import os
import re
import sqlite3
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import get_args

import anyio
import httpx2
import pytest
from mcp import Client, StdioServerParameters

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
DOMAIN = "european_football"
CONTROL_TOOLS = {"list_tasks", "start_task", "submit_answer", "call_tool"}
JSON_TYPES = {bool: "boolean", int: "number", float: "number", str: "string", list: "list"}

CODE = "Which team has the code FCB?"
GROUND = "What is the home ground of Dundee United?"
PASSING = "What is the build-up play passing of Inter Milan?"
# A question, a tool and its arguments. The answer is whatever the tool returns.
RUNS = {
    "before": [
        (CODE, "get_team_by_code", {"team_code": "FCB"}),
        (GROUND, "get_team_stadium", {"team_name": "Dundee FC"}),
        (PASSING, "get_team_chance_passing", {"team_name": "Inter Milan"}),
    ],
    "after": [
        (CODE, "get_team_by_code", {"code": "FCB"}),
        (GROUND, "get_team_stadium", {"team_name": "Dundee United"}),
    ],
}


def released(name):
    return [tuple(line.split(": ", 1)) for line in (HERE / name).read_text("utf-8").splitlines()]


def assert_kept(name, facts):
    then, now = set(released(name)), set(facts)
    owners = {owner for owner, _ in then}
    lost = [f"lost  {o}: {fact}" for o, fact in then - now if not fact.startswith("requires ")]
    new = [f"new   {o}: {f}" for o, f in now - then if f.startswith("requires ") and o in owners]
    assert not lost + new, "\n".join([f"This breaks {name}:", *sorted(lost + new)])


def run(*arguments):
    command = [sys.executable, "-m", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stderr
    return done.stdout


def json_facts(owner, value, path=""):
    """The path of every field, and its type where it is not null."""
    if path:
        yield owner, path
    if value is not None:
        yield owner, f"{path or '.'} is {JSON_TYPES.get(type(value), 'object')}"
    if isinstance(value, list):
        for item in value:
            yield from json_facts(owner, item, f"{path}[]")
    elif isinstance(value, dict) and not path.endswith((".arguments", ".inputSchema")):
        for key, item in value.items():
            yield from json_facts(owner, item, f"{path}.{key}")


def tool_facts(name, schema):
    yield name, "exists"
    for parameter, about in schema.get("properties", {}).items():
        yield name, f"takes {parameter}"
        if name in CONTROL_TOOLS:
            yield name, f"takes {parameter} as {about.get('type')}"
            yield from ((name, f"takes {parameter}={choice}") for choice in about.get("enum", ()))
    yield from ((name, f"requires {parameter}") for parameter in schema.get("required", ()))


def help_facts(command):
    text = run(*command.split(), "--help")
    for section, body in re.findall(r"^(Arguments|Options|Commands):\n((?: .*\n)+)", text, re.M):
        for place, entry in enumerate(re.split(r"^  (?=\S)", body, flags=re.M)[1:], 1):
            head = re.split(r"  |\n", entry)[0]
            if section == "Commands":
                yield command, f"has the subcommand {head}"
                yield from help_facts(f"{command} {head}")
                continue
            if section == "Arguments":
                names = [f"argument {place}"]
                if "list[" in head or "..." in head:
                    yield command, f"takes several of argument {place}"
            else:
                names = re.findall(r"(?<!\S)--?[a-z][\w-]*", head)
                takes_value = not head.split()[-1].startswith("-")
                for name in names:
                    yield command, f"takes {name} {'with a value' if takes_value else 'alone'}"
                for choices in re.findall(r"<(\w+(?:\|\w+)+)>", head):
                    yield from ((command, f"takes {names[0]} {c}") for c in choices.split("|"))
            if section == "Arguments":
                yield command, f"takes {names[0]}"
            if "required]" in entry:
                yield command, f"requires {names[0]}"


def signature_facts(owner, function):
    yield owner, "is callable"
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for place, p in enumerate(parameters, 1):
        if p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD):
            yield owner, f"takes {p.kind.description} arguments"
            continue
        if p.kind != p.KEYWORD_ONLY:
            yield owner, f"takes {p.name} in place {place}"
        if p.kind != p.POSITIONAL_ONLY:
            yield owner, f"takes {p.name} by name"
        if p.default is p.empty:
            yield owner, f"requires {p.name}"


def python_facts(owner, thing):
    yield owner, "exists"
    if inspect.isclass(thing):
        if inspect.isfunction(thing.__init__):
            yield from signature_facts(owner, thing)
        for base in thing.__mro__[1:]:
            if base.__module__ == "builtins" and base is not object:
                yield owner, f"is a subclass of {base.__name__}"
        fields = dataclasses.fields(thing) if dataclasses.is_dataclass(thing) else ()
        for name in {*dir(thing), *(field.name for field in fields)}:
            if not name.startswith("_") or name in ("__enter__", "__exit__"):
                yield owner, f"has {name}"
                member = getattr(thing, name, None)
                if name[0] != "_" and (inspect.isfunction(member) or inspect.ismethod(member)):
                    yield from signature_facts(f"{owner}.{name}", member)
    elif get_args(thing):
        yield from ((owner, f"allows {x}") for x in get_args(thing) if isinstance(x, str))
    elif callable(thing):
        yield from signature_facts(owner, thing)
    elif isinstance(thing, str):
        yield owner, f"equals {thing}"


async def call(client, tool, arguments, run_name="before"):
    result = await client.call_tool(tool, arguments, meta={"vakra/run": run_name})
    assert not result.is_error, result.content
    return json.loads(result.content[0].text)


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    return tmp_path_factory.mktemp("traces")


@pytest.fixture(scope="module")
def url(data, traces):
    command = [sys.executable, "-m", "mcp_server", "--domain", DOMAIN, "--port", "0"]
    environment = {**os.environ, "VAKRA_TRACES": str(traces)}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            said = ""
            while not (address := re.search(r"(http://127\.0\.0\.1:\d+)/mcp", said)):
                line = server.stderr.readline()
                assert line, said
                said += line
            yield address[1]
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def played(url):
    """Two runs with passes and failures, and all that the client saw on the way."""
    seen = {"list_tasks": [], "start_task": [], "submit_answer": []}

    async def play():
        async with Client(f"{url}/mcp") as client:

            async def control(tool, run_name="before", **arguments):
                seen[tool].append(await call(client, tool, arguments, run_name))
                return seen[tool][-1]

            seen["tools"] = (await client.list_tools()).tools
            seen["prompts"] = (await client.list_prompts()).prompts
            page = await control("list_tasks")
            while page["next_cursor"]:
                page = await control("list_tasks", cursor=page["next_cursor"])
            seen["tasks"] = [task for page in seen["list_tasks"] for task in page["tasks"]]
            ids = {task["question"]: task["task_id"] for task in seen["tasks"]}
            usage = {"prompt_tokens": 10, "completion_tokens": 2}
            for name, scripts in RUNS.items():
                for question, tool, arguments in scripts:
                    await control("start_task", name, task_id=ids[question])
                    answer = (await client.call_tool(tool, arguments)).content[0].text
                    await control("submit_answer", name, answer=answer, usage=usage)
            await control("start_task", capability=1)
            await control("submit_answer", answer="", status="provider_error", error="Down.")

    anyio.run(play)
    return seen


@pytest.fixture(scope="module")
def compact(url, played, tmp_path_factory):
    """The tool list of `--compact` over stdio, and its briefings for capabilities 1 and 4."""
    folder = tmp_path_factory.mktemp("compact")
    arguments = ["-m", "mcp_server", "--domain", DOMAIN, "--compact", "--traces", str(folder)]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    ids = [task["task_id"] for task in played["tasks"] if task["capability"] in (1, 4)]

    async def play():
        async with Client(server) as client:
            tools = (await client.list_tools()).tools
            return tools, [await call(client, "start_task", {"task_id": id}) for id in ids]

    return anyio.run(play)


def test_commands():
    scripts = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["scripts"]
    facts = [(name, f"runs {target}") for name, target in scripts.items()]
    for target in scripts.values():
        module, function = target.split(":")
        assert callable(getattr(importlib.import_module(module), function))
    commands = ["domains", "evaluator", "mcp_server", "runner"]
    with ThreadPoolExecutor() as pool:
        for found in pool.map(lambda command: list(help_facts(command)), commands):
            facts += [(f"python -m {command}", fact) for command, fact in found]
    assert_kept("commands.txt", facts)


def test_mcp(played, compact):
    tools, briefings = compact
    facts = [(f"prompt {prompt.name}", "exists") for prompt in played["prompts"]]
    for prompt in played["prompts"]:
        for argument in prompt.arguments or ():
            facts.append((f"prompt {prompt.name}", f"takes {argument.name}"))
            if argument.required:
                facts.append((f"prompt {prompt.name}", f"requires {argument.name}"))
    for mode, listed in (("the default", played["tools"]), ("--compact", tools)):
        for tool in listed:
            if tool.name in CONTROL_TOOLS:
                facts += [(mode, f"lists {tool.name}"), *tool_facts(tool.name, tool.input_schema)]
    for tool in ("list_tasks", "start_task", "submit_answer"):
        for reply in played[tool]:
            facts += json_facts(f"{tool} reply", reply)
    for briefing in briefings:
        facts += json_facts("start_task reply with --compact", briefing)
    assert_kept("mcp.txt", facts)


def test_sample_domain(played, compact):
    schemas = [(tool.name, tool.input_schema) for tool in played["tools"]]
    schemas += [(tool["name"], tool["inputSchema"]) for b in compact[1] for tool in b["tools"]]
    tools = [f for name, s in schemas if name not in CONTROL_TOOLS for f in tool_facts(name, s)]
    assert_kept("sample_tools.txt", tools)
    tasks = [(f"capability {task['capability']}", task["task_id"]) for task in played["tasks"]]
    assert_kept("sample_tasks.txt", tasks)


def test_http(url):
    async def control_tools(route):
        async with Client(url + route) as client:
            return {tool.name for tool in (await client.list_tools()).tools} & CONTROL_TOOLS

    facts = []
    with httpx2.Client(base_url=url, trust_env=False) as http:
        for prefix in ("", f"/{DOMAIN}"):
            listed = anyio.run(control_tools, f"{prefix}/mcp")
            facts += [(f"MCP {prefix}/mcp", f"lists {name}") for name in listed]
            for route in (f"{prefix}/docs", f"{prefix}/openapi.json"):
                facts.append((f"GET {route}", f"status {http.get(route).status_code}"))
        paths = http.get("/openapi.json").json()["paths"]
        facts += [("/openapi.json", f"{m.upper()} {path}") for path in paths for m in paths[path]]
        rest = f"/v1/{DOMAIN}/get_team_by_code"
        for route in ("/", "/healthz", f"{rest}?team_code=FCB", rest, f"/v1/{DOMAIN}/no_such_tool"):
            response = http.get(route)
            facts.append((f"GET {route}", f"status {response.status_code}"))
            facts += json_facts(f"GET {route}", response.json())
    assert_kept("http.txt", facts)


def test_evaluator_json(played, traces, tmp_path):
    report = json.loads(run("evaluator", traces, "--run", "before", "--run", "after", "--json"))
    assert {episode["verdict"] for episode in report["episodes"]} == {"pass", "fail", "undecided"}
    facts = list(json_facts("--json", report))
    run("evaluator", traces, "--run", "after", "--export", tmp_path)
    for file in tmp_path.rglob("*.json"):
        facts.append(("--export", f"writes {file.relative_to(tmp_path).as_posix()}"))
        facts += json_facts("--export", json.loads(file.read_text("utf-8")))
    assert_kept("evaluator_json.txt", facts)


def test_domains_json(data, tmp_path):
    database, questions = tmp_path / "shop.sqlite", tmp_path / "questions.csv"
    with closing(sqlite3.connect(database)) as shop:
        shop.executescript(
            "CREATE TABLE maker (id INTEGER PRIMARY KEY, name TEXT, country TEXT);"
            "INSERT INTO maker VALUES (1, 'Arda', 'Portugal'), (2, 'Brio', 'Italy');"
        )
        questions.write_text(
            "question,sql\n"
            "What is the country of Brio?,SELECT country FROM maker WHERE name = 'Brio'\n"
            "Who is the owner?,SELECT owner FROM nowhere\n"
        )
        options = ["--data", tmp_path / "data", "--json"]
        compiled = run(
            "domains", "compile", "shop", "--db", database, "--questions", questions, *options
        )
        shop.executescript("UPDATE maker SET country = 'Spain'")  # so that check has a mismatch
    command = [sys.executable, "-m", "domains", "check", "shop", *options]
    checked = subprocess.run(command, capture_output=True, text=True)
    assert checked.returncode == 1, checked.stderr
    listed = run("domains", "list", "--json")
    outputs = {"compile": compiled, "check": checked.stdout, "list": listed}
    facts = [f for name, text in outputs.items() for f in json_facts(name, json.loads(text))]
    assert_kept("domains_json.txt", facts)


def test_python_names():
    facts = []
    for module_name, name in released("python_names.txt"):
        module = importlib.import_module(module_name)
        assert name in getattr(module, "__all__", [name]), f"{module_name}.__all__ lacks {name}"
        facts += python_facts(f"{module_name}.{name}", getattr(module, name))
    assert_kept("python_signatures.txt", facts)


def test_python_results(played, traces):
    from domains.catalog import BUILT_IN, open_pack
    from evaluator import score_episode
    from tracestore import list_episodes

    open_pack(BUILT_IN)
    # As examples/demo.py reads them.
    entries = list_episodes([traces]).entries
    assert {entry.episode.run for entry in entries} >= set(RUNS)
    assert all(entry.path.is_file() for entry in entries)

    outcome = score_episode(traces, played["submit_answer"][1]["episode_id"])
    assert (outcome.verdict, outcome.stage) == ("fail", "argument_values")
    results = {
        "Outcome": outcome,
        "Outcome.first_break": outcome.first_break,
        "Outcome.agent_calls[]": outcome.agent_calls[0],
        "Outcome.gold_calls[]": outcome.gold_calls[0],
    }
    facts = [(o, f"has {n}") for o, x in results.items() for n in dir(x) if not n.startswith("_")]
    assert_kept("outcome.txt", facts)


def test_documented_words():
    pages = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]
    words = set(re.findall(r"\w+", " ".join(page.read_text("utf-8") for page in pages)))
    assert [entry for entry in released("words.txt") if entry[1] not in words] == []
