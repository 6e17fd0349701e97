"""Chains recorded from the benchmark's own server, replayed on ours."""

import json
from collections import Counter

import pytest

from domains.domain import Domain
from domains.model import Manifest
from domains.pack_writer import write_pack
from domains.published.importing.checkout import read_universes
from domains.toolbox import Toolbox
from tests.domains.tools import reference

VALIDATION = "Input validation error: "


@pytest.fixture(scope="module")
def chains(test_data):
    with (test_data / "benchmark/recordings/cap1_chains.jsonl").open() as lines:
        return [json.loads(line) for line in lines]


@pytest.fixture(scope="module")
def domains(test_data, chains, tmp_path_factory):
    universes = read_universes(test_data / "data/vakra/universes.yaml")

    def open_one(name):
        database = str(test_data / f"data/databases/{name}/{name}.sqlite")
        manifest = Manifest(name=name, dialect="published", database=database)
        return Domain(
            write_pack(tmp_path_factory.mktemp(name), manifest, universes=universes[name])
        )

    return {name: open_one(name) for name in {chain["domain"] for chain in chains}}


def test_every_chain_gives_its_recording_or_the_corrected_result(chains, domains):
    checked = Counter()
    for chain in chains:
        toolbox, tables = Toolbox(domains[chain["domain"]], 1), {}
        for call in chain["calls"]:
            universe = toolbox.universe
            result = toolbox.call(call["name"], call["arguments"])
            if chain.get("upstream_bug") == "foreign_universe" and call is not chain["calls"][0]:
                assert result.error == "argument_values" and toolbox.universe == universe
            elif "upstream_bug" in call:
                assert_corrected(toolbox.tools[call["name"]], call["arguments"], result, tables)
            else:
                assert_as_recorded(call, result)
            if result.table:
                tables[result.value["handle"]] = result.table
        checked["upstream_bug" in chain] += 1
    assert checked == {False: 420, True: 52}


def assert_as_recorded(call, result):
    recorded = call["response_text"]
    if call["is_error"] or recorded.startswith('{"error": "Invalid key_name'):
        assert result.error and result.text == recorded, call
    elif recorded.startswith((VALIDATION, '{"error": "Error: Unknown universe ID')):
        # What follows is a library's own wording, or a list of other domains' ids.
        assert result.error and result.text[: len(VALIDATION)] == recorded[: len(VALIDATION)], call
    elif isinstance(result.value, float):
        assert "." in recorded and result.value == pytest.approx(float(recorded), rel=1e-9), call
    else:
        assert result.text == ("null" if recorded == "nan" else recorded.replace("NaN", "null")), (
            call
        )


def assert_corrected(tool, arguments, result, tables):
    """Where the recording shows a bug, the plain reference says what is right."""
    arguments = {**arguments, **tool.fixed}
    if tool.operation == "calculate":
        assert result.value == arguments["input_1"] / arguments["input_2"]
        return
    if tool.operation == "truncate":
        assert result.value == {
            k: v[: arguments["n"]] for k, v in arguments["truncate_array"].items()
        }
        return
    if "datetime_pattern" in arguments:
        arguments["operation_args"] = {"pattern": arguments.pop("datetime_pattern")}
    labels = sorted(name for name in arguments if name.startswith("data_label"))
    inputs = [reference.columns_of(tables[arguments.pop(name)]) for name in labels]
    try:
        expected = getattr(reference, f"{tool.operation}_data")(*inputs, **arguments)
    except reference.Refused:
        assert result.error == "argument_values"
        return
    assert result.error is None, result.text
    if result.table:
        # Compared as JSON, where 3 and 3.0 differ.
        assert json.dumps(reference.columns_of(result.table)) == json.dumps(expected)
    else:
        assert result.value == pytest.approx(expected, rel=1e-9)
