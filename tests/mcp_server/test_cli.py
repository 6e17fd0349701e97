import socket
import sys

import pytest

from domains.model import Task
from mcp_server import cli
from mcp_server.settings import policy_text
from policies import parse_policy
from tests.mcp_server.zoo import NO_DOCUMENTS, write_zoo

ABOUT_SPORT = (
    "If a user's query pertains to Sport, which is/are about games, make sure you do not use "
    "document retrievers to try answering those questions. Use other types of tools."
)


@pytest.fixture
def start(zoo, traces, monkeypatch, capsys):
    """Run the command up to where it would serve stdio. Gives its exit status and stderr."""
    monkeypatch.setattr("mcp_server.stdio.serve_stdio", lambda server: None)
    monkeypatch.setattr(cli, "_stdin_is_client", lambda: True)

    def run(*options):
        common = ["--data", zoo, "--traces", traces]
        monkeypatch.setattr(sys, "argv", ["vakra-mcp", *map(str, [*common, *options])])
        with pytest.raises(SystemExit) as exit:
            cli.main()
        out, err = capsys.readouterr()
        assert out == ""
        return exit.value.code or 0, err

    return run


@pytest.mark.parametrize(
    ("options", "says"),
    [
        pytest.param("", "european_football, park, zoo", id="no-domain"),
        pytest.param("--domain zooo", "Did you mean 'zoo'?", id="domain"),
        pytest.param("--domain ../zoo", "cannot name a domain", id="domain-path"),
        pytest.param("--domain zoo --capability 5", "--capability", id="capability"),
        pytest.param("--domain zoo --tasks chian", "Did you mean 'chain'?", id="task"),
        pytest.param("--domain zoo --tasks chain --capability 2", "set it to 1", id="no-overlap"),
        pytest.param("--domain zoo --run=", "cannot name a run", id="run"),
        pytest.param("--domain zoo --policy rulez.yaml", "no file rulez.yaml", id="policy-file"),
        pytest.param("--domain zoo --policy .", "no file .", id="policy-folder"),
        pytest.param("--domain zoo --policy=", "empty", id="policy-empty"),
        pytest.param("--domain zoo --policy rules:", "'rules:': Structured", id="policy-rules"),
        pytest.param("--domain all --policy rules:", "Structured rules", id="policy-rules-all"),
        pytest.param("--domain zoo --policy-mode strict", "enforce", id="policy-mode"),
        pytest.param("--domain zoo --shortlist 2", "5 tools always stay", id="shortlist"),
        pytest.param("--domain zoo --bare --compact", "Choose one", id="bare-compact"),
        pytest.param("--domain all --transport stdio", "need HTTP", id="all-stdio"),
        pytest.param("--domain zoo --port 0 --token é", "ASCII", id="token"),
        pytest.param("--domain zoo --traces /dev/null/traces", "--traces", id="unwritable"),
    ],
)
def test_bad_input_stops_the_server_at_start(start, options, says):
    status, message = start(*options.split())
    assert (status, message[:7]) == (2, "error: ")
    assert says in message
    assert message.count("\n") <= 2


def test_a_port_in_use_is_named(start):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        status, message = start("--domain", "zoo", "--port", port)
    assert status == 2
    assert f"port {port}: Address already in use. Choose another --port" in message


@pytest.mark.parametrize(
    ("policy", "warning"),
    [
        pytest.param(NO_DOCUMENTS, None, id="understood"),
        pytest.param("Be careful.", "wording is not understood", id="unknown-wording"),
        pytest.param(ABOUT_SPORT, "the domain has no topic", id="no-topic"),
    ],
)
@pytest.mark.parametrize("given", [True, False], ids=["option", "task"])
def test_an_unchecked_policy_is_warned_of_at_start(start, tmp_path, policy, warning, given):
    task = Task(id="new", capability=4, question="Why?", policy=None if given else policy)
    write_zoo(tmp_path, extra_tasks=[task])
    option = ["--policy", policy] if given else []
    status, message = start("--domain", "zoo", "--data", tmp_path, *option)
    assert status == 0
    assert (warning in message and message.startswith("warning: ")) if warning else message == ""


@pytest.mark.parametrize(
    ("rule", "warning"),
    [
        pytest.param("deny: {tool: get_wieght}", "Did you mean 'get_weight'?", id="typo"),
        pytest.param("allow: {tool: GET_*}", "tools named GET_*", id="case"),
        pytest.param("deny: {tool: get_*, source: documents}", "has none", id="other-source"),
        pytest.param("deny: {tool: get_w*}", None, id="rest"),
        pytest.param("deny: {tool: get_pen}", None, id="getter"),
    ],
)
def test_a_rule_that_fits_no_tool_is_warned_of(start, rule, warning):
    status, message = start("--domain", "zoo", "--policy", f"rules:\n  - {rule}")
    assert status == 0
    assert warning in message if warning else message == ""


def test_a_tasks_malformed_rules_are_unchecked_and_stop_nothing(start, tmp_path):
    write_zoo(tmp_path, extra_tasks=[Task(id="new", capability=4, question="?", policy="rules:")])
    status, message = start("--domain", "zoo", "--data", tmp_path)
    assert status == 0
    assert "policy of 1 task(s) in zoo cannot be checked" in message


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", [NO_DOCUMENTS, "rules:\n  - deny: {source: documents}"])
def test_a_policy_file_reads_however_it_was_saved(tmp_path, encoding, text):
    path = tmp_path / "my policy.txt"
    path.write_text(f"{text}\n\n", encoding=encoding, newline="\r\n")
    assert policy_text(str(path)) == text
    assert parse_policy(text, topic=None).forbids("query_zoo", "documents")


def test_the_benchmarks_variables_count_only_with_bare(start, monkeypatch, tmp_path):
    monkeypatch.setenv("MCP_DOMAIN", "park")
    monkeypatch.setenv("CAPABILITY_ID", "two")
    monkeypatch.setenv("MCP_DB_ROOT", str(tmp_path))
    assert start("--domain", "zoo") == (0, "")
    assert "CAPABILITY_ID is 'two'" in start("--bare")[1]
    status, message = start("--bare", "--capability", "2")
    assert status == 0
    assert f"{tmp_path / 'park' / 'park.sqlite'} is missing" in message
