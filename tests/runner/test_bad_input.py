import pytest

from runner import server as remote
from vakra_common.tasks import selected_names


def assert_refused(finished, message):
    assert (finished.status, finished.out) == (2, "")
    [line] = finished.err.splitlines()
    assert line.startswith("error: ")
    assert message in line


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--strategy", "tree"], "Choose from react, plan, retry, guard"),
        (["--tasks", "yaers"], "Did you mean 'years'"),
        (["--tasks", " "], "names no task"),
        (["--capability", "1"], "There is no task to run"),
        (["--trials", "0"], "--trials"),
        (["--shard", "3/2"], "I from 1 to N"),
        (["--params", "[1]"], "must be a JSON object"),
        (["--params", '{"stream": true}'], "cannot set 'stream'"),
        (["--base-url", "localhost/v1"], "starts with http://"),
        (["--model", "a/b,a:b"], "differ only in punctuation"),
        (["--traces", "here"], "leave out --data, --traces"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_bad_options_stop_before_any_request(run, model, options, message):
    assert_refused(run("years", *options), message)
    assert model.requests == []


def test_no_key_and_no_endpoint(vakra_run):
    assert_refused(vakra_run("--domain", "museum", "--model", "m"), "Give --base-url")


def test_a_key_that_cannot_be_sent_is_not_shown(run, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret\nsecond line")
    finished = run("years")
    assert_refused(finished, "Copy it again")
    assert "secret" not in finished.err


def test_the_servers_own_complaint_is_passed_on(vakra_run, model, museum, tmp_path):
    places = ("--data", museum, "--traces", tmp_path, "--base-url", model.url)
    finished = vakra_run("--domain", "musuem", "--model", "m", *places)
    assert_refused(finished, "Did you mean 'museum'")


def test_a_wrong_token(run, monkeypatch):
    monkeypatch.setenv("VAKRA_TOKEN", "another")
    assert_refused(run("years"), "Check --server and VAKRA_TOKEN")


def test_a_server_of_another_domain(run, server):
    finished = run("years", "--server", server.url.format(domain="annex"))
    assert_refused(finished, "does not serve 'museum'")


def test_an_older_server_that_sends_no_prompt(run, model, monkeypatch):
    control = remote._control

    async def older(*arguments):
        return {k: v for k, v in (await control(*arguments)).items() if k != "prompt"}

    monkeypatch.setattr(remote, "_control", older)
    finished = run("years")
    assert finished.status == 2
    assert "sends no prompt. Upgrade and restart it" in finished.err
    assert model.requests == []
    assert [trace.answer.status for trace in finished.traces] == ["provider_error"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["# café\r\n\r\na1 \r\nb2", '["a1", "b2"]', "a1;b2\r"])
def test_a_file_of_ids_reads_however_it_was_saved(tmp_path, text, encoding):
    path = tmp_path / "ids.txt"
    path.write_bytes(text.encode(encoding))
    assert selected_names(str(path)) == ["a1", "b2"]


def test_a_file_of_ids_may_be_named_from_the_home_folder(run, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "ids.txt").write_text("year-3\nyear-5\n")
    assert [trace.episode.task_id for trace in run("~/ids.txt").traces] == ["year-3", "year-5"]
    assert_refused(run("~/others.txt"), f"Cannot read {tmp_path / 'others.txt'}")
