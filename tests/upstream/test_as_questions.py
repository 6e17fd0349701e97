"""Episodes become gold only where that is safe, and the file says what it left out."""

import re
from types import SimpleNamespace

import pytest
import yaml

from domains.catalog import open_domain
from evaluator import questions
from tests.upstream.desk import ANN, step
from tests.upstream.test_verdicts import CITY, DOWN, played


@pytest.fixture
def printed(compiled, monkeypatch):
    def printed(task, *episodes):
        traces = [played(open_domain("desk", compiled.data), task, *each) for each in episodes]
        monkeypatch.setattr(questions, "load_traces", lambda entries: traces)
        entries = [SimpleNamespace(episode=trace.episode) for trace in traces]
        return questions.as_questions(entries, compiled.data)

    return printed


def only_entry(text):
    [entry] = yaml.safe_load(text)["questions"]
    return entry


def read(path, response):
    return step("read_file", path=path) | {"response": response}


@pytest.mark.parametrize(
    ("task", "steps", "answer", "why"),
    [
        ("city", [ANN], "cannot answer", "add `refusal: true`"),
        ("ruled", [], "cannot answer", "add `refusal: true`"),
        ("ruled", [CITY | DOWN], "cannot answer", "could not run"),
        ("city", [CITY | DOWN], "Probably Nice", "could not run"),
    ],
)
def test_giving_up_or_an_outage_is_no_gold(printed, capsys, task, steps, answer, why):
    text = printed(task, (steps, answer))
    assert only_entry(text).keys().isdisjoint(["refusal", "answer", "steps"]) and why in text
    assert "No episode gave gold for 1 task" in capsys.readouterr().err


def test_giving_up_does_not_replace_an_earlier_answer(printed):
    text = printed("city", ([CITY | DOWN, CITY], "Paris"), ([], "cannot answer"))
    assert only_entry(text)["answer"] == "Paris"


def test_a_hop_that_passes_no_argument_is_kept_and_what_is_left_out_can_be_put_back(printed):
    steps = [
        step("list_files") | {"response": "The root is /srv/wiki"},
        read("/srv/wiki/menu", "Soup\u2028and bread"),
        read("/srv/wiki/rota", "This week: Ida Roos"),
        read("/srv/wiki/team", "Ida Roos, ext. 4471\nAl Berg, ext. 4480"),
    ]
    text = printed("new", (steps, 4471))
    bare = [step(each["call"], **each["arguments"]) for each in steps]
    assert only_entry(text)["steps"] == bare[2:]
    restored = re.sub(r"(?m)^  # (?!Left out)", "  ", text)
    assert only_entry(restored)["steps"] == bare
