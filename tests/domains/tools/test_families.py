from dataclasses import replace

import pytest

from domains.catalog import open_domain
from domains.check import policy_breach
from domains.model import Call
from domains.pack import BUILT_IN
from domains.replay import replay
from domains.toolbox import Toolbox
from domains.tools.families import FAMILIES, family_named
from domains.tools.tool import Family, Tool
from domains.tools.workspace import Output
from tests.evaluator.verdicts.zoo import call, play, quiz
from vakra_common.errors import InputError


def count_teams(workspace, arguments):
    [(teams,)] = workspace.database().rows("SELECT count(*) FROM teams")
    return Output({"teams": teams})


def trial_tools(family, pack):
    return [
        Tool("count_nodes", "Count.", {"type": "object", "properties": {}}, family, count_teams)
    ]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return tmp_path_factory.mktemp("data")


@pytest.fixture
def trial():
    row = Family(
        name="graph",
        source="documents",
        gives="rows",
        runs_again=True,
        capabilities=(3,),
        pack_tools=trial_tools,
    )
    FAMILIES.append(row)
    yield row
    FAMILIES.remove(row)


def test_an_unknown_family_is_an_error():
    with pytest.raises(InputError, match="no tool family 'graph'; this release has rest, "):
        family_named("graph")


def test_a_new_row_is_listed_for_its_capabilities_and_made_once(data, trial):
    domain = open_domain(BUILT_IN, data)
    offered = [c for c in (None, 1, 2, 3, 4) if "count_nodes" in Toolbox(domain, c).tools]
    assert offered == [None, 3]
    tool = Toolbox(domain, 3).tools["count_nodes"]
    assert tool is Toolbox(domain).tools["count_nodes"]
    assert family_named(tool.family) is trial


def test_a_new_rows_tools_run_and_are_seen_by_policies(data, trial):
    domain = open_domain(BUILT_IN, data)
    calls = replay(Toolbox(domain, 3), [Call(name="count_nodes", arguments={})])
    assert calls[0].result.value == {"teams": 64}
    assert "forbids document retrievers" in policy_breach(
        domain, "rules: [deny: {source: documents}]", calls
    )
    assert policy_breach(domain, "rules: [deny: {source: api}]", calls) is None


def test_families_are_listed_in_the_order_of_the_table(data):
    tools = Toolbox(open_domain(BUILT_IN, data)).tools.values()
    own = [row.name for row in FAMILIES if row.name != "upstream"]
    assert list(dict.fromkeys(tool.family for tool in tools)) == own


@pytest.mark.parametrize(("team", "verdict"), [("Ajax", "pass"), ("AFC Ajax", "undecided")])
def test_a_new_rows_tool_can_stand_in_for_golds(data, team, verdict):
    schema = {"type": "object", "properties": {"team": {"type": "string"}}}

    def tools(family, pack):
        return [Tool("founded", "", schema, family, lambda workspace, _: Output({"year": 1900}))]

    FAMILIES.append(replace(FAMILIES[0], name="graph", pack_tools=tools))
    try:
        task = quiz(
            "When was Ajax founded?", [call("get_team_founded_year", team_name="Ajax")], 1900
        )
        outcome = play(open_domain(BUILT_IN, data), task, [call("founded", team=team)], "1900")
    finally:
        FAMILIES.pop()
    assert outcome.verdict == verdict, outcome.reason
