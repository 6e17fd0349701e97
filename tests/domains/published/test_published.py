"""The real checkout, against recordings of the benchmark's own servers."""

import json
from collections import Counter
from functools import cache

import pytest

from domains.catalog import open_domain
from domains.published.corrections import corrected_behaviour
from domains.published.importing.checksums import checksum, verify
from domains.published.topics import TOPICS
from domains.replay import replay
from domains.toolbox import Toolbox
from evaluator.predictions import read_attempts
from tests.domains.published import zoo

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def imported(upstream, test_data, tmp_path_factory):
    data = tmp_path_factory.mktemp("published")
    zoo.run(data, repo=upstream, databases=test_data / "data/databases")
    return data


@pytest.fixture(scope="module")
def domain(imported):
    return cache(lambda name: open_domain(name, imported))


def recorded(test_data, name):
    with (test_data / "benchmark/recordings" / name).open() as file:
        return [json.loads(line) for line in file]


def without_descriptions(schema):
    if isinstance(schema, dict):
        return {
            key: without_descriptions(value)
            for key, value in schema.items()
            if not (key == "description" and isinstance(value, str))
        }
    return [without_descriptions(x) for x in schema] if isinstance(schema, list) else schema


def test_every_endpoint_is_data(domain):
    endpoints = [endpoint for name in TOPICS for endpoint in domain(name).pack.endpoints]
    assert (len(TOPICS), len(endpoints)) == (80, 9_891)
    assert [endpoint.name for endpoint in endpoints if endpoint.problem] == []
    assert sum(domain(name).pack.count("universes") for name in TOPICS) == 2_085
    assert sum(len(domain(name).pack.manifest.aliases) for name in TOPICS) == 6


def test_rest_calls_match_byte_for_byte(domain, test_data):
    calls = recorded(test_data, "rest_calls.jsonl")
    different = []
    for call in calls:
        result = Toolbox(domain(call["domain"]), 2).call(call["tool"], call["arguments"])
        if call.get("upstream_bug"):
            assert result.text.startswith("SQL error: ")
        elif (result.text, bool(result.error)) != (call["response_text"], call["is_error"]):
            different.append((call, result.text))
    assert (len(calls), different) == (1_089, [])


def test_tool_lists_match_by_name_order_and_schema(domain, test_data):
    lists = [line for line in recorded(test_data, "tools_list.jsonl") if line["domain"] != "bpo"]
    assert len(lists) == 25
    for line in lists:
        toolbox = Toolbox(domain(line["domain"]), line["capability"], line.get("universe_id"))
        ours = [(tool.name, without_descriptions(tool.schema)) for tool in toolbox.tools.values()]
        theirs = [(tool["name"], tool["inputSchema"]) for tool in line["tools"]]
        getters = [t.name for t in toolbox.tools.values() if t.operation == "get_column"]
        if line["capability"] == 4:  # the recorded order of the retrievers means nothing
            ours[-5:], theirs[-5:] = sorted(ours[-5:]), sorted(theirs[-5:])
        elif line.get("state") == "at_start":  # their server lists no getters at first
            ours = ours[len(getters) :]
        elif getters:  # and later keeps those of earlier universes
            theirs = theirs[: len(getters)] + theirs[-26:]
        assert ours == theirs, (line["domain"], line["capability"])


def test_88_of_the_95_checksums_reproduce(domain):
    matches = {
        (name, capability): checksum(Toolbox(domain(name), capability).tools.values()) == published
        for name in TOPICS
        for capability, published in domain(name).pack.manifest.checksums.items()
    }
    assert Counter(matches.values()) == {True: 88, False: 7}
    different = {name for (name, _), same in matches.items() if not same}
    assert different == {"movie", "genes", "food_inspection", "world"}
    assert [problem for name in TOPICS for problem in verify(domain(name))] == []


def test_the_real_predictions_replay(domain, imported, test_data):
    path = test_data / "data/vakra/predictions/capability_2/video_games.json"
    attempts, problems = read_attempts([path], None, imported)
    toolbox = Toolbox(domain("video_games"), 2)
    errors = Counter(step.result.error for a in attempts for step in replay(toolbox, a.claimed))
    assert (len(attempts), problems, errors) == (63, [], {None: 64})


def test_every_recorded_bug_is_recognised_as_corrected(domain, test_data):
    missed, false_alarms = [], []
    for chain in recorded(test_data, "cap1_chains.jsonl"):
        if chain.get("upstream_bug") == "foreign_universe":
            continue
        toolbox = Toolbox(domain(chain["domain"]), 1, chain["universe_id"])
        tables = {}
        for call in chain["calls"]:
            tool = toolbox.tools.get(call["name"])
            found = tool and corrected_behaviour(tool, call["arguments"], tables)
            if call.get("upstream_bug") and not found:
                missed.append((chain["scenario"], call["arguments"]))
            if found and not call.get("upstream_bug"):
                false_alarms.append((chain["scenario"], found))
            if table := (result := toolbox.call(call["name"], call["arguments"])).table:
                tables[result.value["handle"]] = table
    assert missed == []
    assert false_alarms == []
