"""`--labels`, through the command."""

import json
import subprocess
import sys

import pytest

from evaluator.outcome import Break
from tests.evaluator.pipeline.test_other_inputs import item, write
from tests.evaluator.pipeline.trains import MIXED, Station, vakra_eval
from tests.evaluator.report.made_up import outcome, save

ID = "abcdef0123456789"


def labels_file(folder, rows):
    """Text is saved as CSV, and records as JSON Lines."""
    path = folder / ("labels.csv" if isinstance(rows, str) else "labels.jsonl")
    path.write_text(rows if isinstance(rows, str) else "\n".join(map(json.dumps, rows)), "utf-8")
    return path


def labelled(folder, outcomes, rows, *options):
    saved = save(folder / "results.json", outcomes)
    return vakra_eval(saved, "--labels", labels_file(folder, rows), *options)


def ending(episode):
    return episode["stage"] or episode["verdict"].replace("fail", "unfinished")


@pytest.mark.parametrize(
    ("before", "label", "after"),
    [
        ("tool_selection", {"verdict": "pass"}, "pass"),
        ("pass", {"verdict": "pass"}, "pass"),
        ("pass", {"verdict": "undecided"}, "undecided"),
        ("pass", {"verdict": "fail"}, "final_response"),
        ("undecided", {"verdict": "fail"}, "final_response"),
        ("tool_selection", {"verdict": "fail"}, "tool_selection"),
        ("unfinished", {"verdict": "fail"}, "unfinished"),
        ("unfinished", {"verdict": "fail", "stage": "policy"}, "policy"),
        ("tool_selection", {"verdict": "unfinished"}, "unfinished"),
        ("pass", {"verdict": " Argument values "}, "argument_values"),
        ("pass", {"verdict": None, "stage": "argument_names"}, "argument_names"),
        ("tool_selection", {"expected": ["pass", "tool_selection"]}, "tool_selection"),
        ("undecided", {"expected": ["argument_values", "pass"]}, "argument_values"),
        ("policy", {"expected": "pass; policy", "faulty_gold": False}, "policy"),
    ],
)
def test_a_label_overrules_only_what_it_does_not_accept(tmp_path, before, label, after):
    episodes = [outcome("t", before, episode_id=ID, answer_read_as="prose")]
    ran = labelled(tmp_path, episodes, [{"episode_id": ID[:12], **label}], "--json")
    [episode] = ran.json["episodes"]
    assert (ending(episode), ran.err) == (after, "")
    if before == after:
        assert (episode["answer_read_as"], episode["overruled"]) == ("prose", None)
    else:
        was = episode["overruled"]
        assert episode["answer_read_as"] == "label"
        assert (ending(was), was["reason"], was["by"]) == (before, "The reason for t.", "rules")


def test_faulty_gold_leaves_only_a_broken_policy_decided(tmp_path):
    episodes = [outcome("t", "pass", episode_id=ID), outcome("t", "policy", run="two")]
    episodes += [outcome("t", "unfinished"), outcome("t", domain="trams"), outcome("u")]
    rows = f"task_id,domain,faulty_gold,episode_id,verdict,note\nt,trains,TRUE,,,Off\n,,,{ID},pass"
    report = labelled(tmp_path, episodes, rows, "--json").json
    found = [e["undecided_cause"] or ending(e) for e in report["episodes"]]
    assert found == ["faulty_gold", "policy", "faulty_gold", "pass", "pass"]
    assert report["episodes"][0]["reason"] == "a label says that gold is faulty: Off"
    labels = report["summary"]["runs"][0]["labels"]
    assert (labels["faulty_gold"], sum(labels["rules"].values())) == (2, 0)


def test_the_rules_and_the_judge_are_each_held_against_the_labels(tmp_path):
    cases = [
        ("pass", {}, "pass"),
        ("pass", {}, "fail"),
        ("policy", {}, "tool_selection"),
        ("undecided", {}, "pass"),
        ("pass", {"judged": True}, "fail"),
        ("undecided", {"undecided_cause": "judge_failed"}, "pass"),
        ("final_response", {"judged": True, "second_reading": "overturned"}, "fail"),
    ]
    episodes = [outcome(f"t{n}", before, **more) for n, (before, more, _) in enumerate(cases)]
    rows = [
        {"episode_id": episode.episode_id, "verdict": case[2]}
        for episode, case in zip(episodes, cases, strict=True)
    ]
    episodes.append(outcome("unlabelled"))
    labels = labelled(tmp_path, episodes, rows, "--json").json["summary"]["runs"][0]["labels"]
    assert labels["rules"] == {"right": 1, "wrong": 3, "undecided": 1}
    assert labels["judge"] == {"right": 1, "wrong": 1, "undecided": 1}
    out = " ".join(labelled(tmp_path, episodes, rows).out.split())
    assert "Labels cover 7 episodes, and overrule 5." in out
    assert "pass to final response 2 t1" in out
    assert "rules 1 (20.0%) 3 (60.0%) 1 (20.0%)" in out
    out = " ".join(labelled(tmp_path, episodes, rows, "--episode", "t4").out.split())
    assert "Overruled pass, by the judge: The reason for t4." in out


def test_the_figures_of_a_failure_go_with_it(tmp_path):
    first = Break(cause="wrong_column", bottleneck="field_semantics")
    fields = {"funnel": 3, "policy_failure": "compensatory", "refusal": "wrong"}
    episodes = [outcome("t", "final_response", episode_id=ID, first_break=first, **fields)]
    ran = labelled(tmp_path, episodes, f"episode_id,verdict\n{ID},pass", "--json")
    [run] = ran.json["summary"]["runs"]
    assert (run["causes"], run["funnel"]["final_response"]) == ([], 1)
    assert not any(sum(run[k].values()) for k in ("bottlenecks", "policy_failures", "refusals"))


def test_labelling_saved_labels_again_keeps_the_evaluators_verdict(tmp_path):
    path = save(
        tmp_path / "results.json", [outcome("t", "tool_selection", episode_id=ID, funnel=0)]
    )
    [original] = vakra_eval(path, "--json").json["episodes"]

    def again(**row):
        ran = vakra_eval(path, "--json", "--labels", labels_file(tmp_path, [row]))
        path.write_text(ran.out)
        assert vakra_eval(path, "--json").json == ran.json
        return ran.json["episodes"][0]

    for row, after in [
        ({"episode_id": ID, "verdict": "pass"}, "pass"),
        ({"task_id": "t", "faulty_gold": True}, "undecided"),
        ({"task_id": "t", "faulty_gold": False}, "pass"),
        ({"episode_id": ID, "verdict": "policy"}, "policy"),
    ]:
        episode = again(**row)
        assert (ending(episode), ending(episode["overruled"])) == (after, "tool_selection")
    assert {**again(episode_id=ID, verdict="fail"), "label": None} == original


def test_labels_on_traces_reach_the_gate_and_the_comparison(tmp_path):
    station = Station(tmp_path)
    station.record(MIXED, run="old")
    station.record(MIXED, run="new")
    before = station.report("--run", "new")["episodes"][1]
    path = labels_file(tmp_path, f"episode_id,verdict\n{before['episode_id']},pass")
    gate = ("--run", "new", "--fail-under", 0.5)
    assert [station.evaluate(*gate, *more).status for more in ([], ["--labels", path])] == [1, 0]
    report = station.report("--labels", path)
    assert [flip["task_id"] for flip in report["summary"]["comparisons"][0]["better"]] == ["t1"]
    after = report["episodes"][7]
    assert [after[k] == before[k] for k in ("agent_calls", "started_at")] == [True, True]


def test_labels_on_predictions(tmp_path):
    station = Station(tmp_path)
    mine = write(tmp_path / "mine", [item(0), item(1, answer="Leeds")])
    rows = "episode_id,verdict,task_id,faulty_gold\nmine/trains/train/2/t1,pass\n,,t0,yes"
    ran = vakra_eval(
        mine, "--data", station.data, "--labels", labels_file(tmp_path, rows), "--json"
    )
    assert [ending(episode) for episode in ran.json["episodes"]] == ["undecided", "pass"]


def test_a_sheet_as_a_spreadsheet_saves_it(tmp_path):
    saved = save(tmp_path / "results.json", [outcome("t", episode_id=ID), outcome("u")])
    path = tmp_path / "labels.csv"
    text = f"My review\n\nEpisode ID;Verdict;Note\n{ID};FAIL;Não, não\n;;\nfedcba;;later\n"
    path.write_text(text, "utf-8-sig", newline="\r\n")
    ran = vakra_eval(saved, "--labels", path, "--json")
    assert ran.json["episodes"][0]["reason"] == "a label says that it fails: Não, não"
    assert "left out 1 row (row 6) with no verdict" in ran.err


EPISODES = [
    outcome("t", episode_id=ID),
    outcome("t", episode_id="abcdef9", domain="trams", run="two"),
    outcome("twelve", episode_id="one/trains/2/twelve"),
    outcome("u", episode_id="123456789"),
]
HEAD = "episode_id,verdict,stage,task_id,faulty_gold\n"


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (HEAD + "ffffff,pass", "row 2: No episode has the id 'ffffff'. Copy it from a report"),
        (HEAD + "one/trains/2/tw,pass", "row 2: No episode has the id"),
        (HEAD + "abcdef,pass", f"starts with 'abcdef': {ID}, abcdef9. Give more of the id."),
        (HEAD + "1,pass", "row 2: '1' is too short an id"),
        (HEAD + "u,pass", "'u' is the id of a task. Give one of its episodes: 123456789."),
        (HEAD + f"{ID},good", "row 2: 'good' is no verdict. Write one of: pass, fail"),
        (HEAD + f"{ID},fail,tools", "row 2: 'tools' is no stage. Write one of: policy"),
        (HEAD + f"{ID},pass,policy", "row 2: The verdict pass cannot have the stage policy"),
        (HEAD + f"{ID},pass\n{ID[:8]},fail", "row 3: It says fail, but row 2 says pass"),
        (HEAD + f"{ID},pass,,u", "and the row says task_id 'u'. Correct the row."),
        (HEAD + ",pass,,u", "row 2: A verdict is about one episode. Add its episode_id"),
        (HEAD + ",,,,true", "row 2: faulty_gold is about a task. Add its task_id."),
        (HEAD + ",,,u,maybe", "row 2: faulty_gold is 'maybe'. Write true or false."),
        (HEAD + ",,,v,true", "row 2: No task here has task_id 'v'."),
        (HEAD + ",,,t,true", "row 2: 2 tasks have the id 't'. Add its domain: trains or trams."),
        (HEAD + ",,,u,true\n123456,pass,,,false", "row 3: It disagrees with row 2"),
        (f"episode_id,result\n{ID},pass", "holds no label. A row needs episode_id and verdict"),
        (f"id,verdict\n{ID},pass", "no header row with a 'episode_id' or 'task_id' column"),
        ([{"episode_id": ID, "verdict": "pass"}, "pass"], "line 2: It is not an object."),
        ([{"episode_id": ID, "verdict": "pass", "expected": ["pass"]}], "Keep one of them."),
    ],
)
def test_a_bad_label_is_named_with_its_fix(tmp_path, rows, message):
    ran = labelled(tmp_path, EPISODES, rows)
    assert (ran.status, ran.out) == (2, "")
    assert message in ran.err


def test_two_labels_that_can_both_hold_do_not_conflict(tmp_path):
    ran = labelled(tmp_path, EPISODES, HEAD + f"{ID},fail\n{ID},policy", "--json")
    assert ending(ran.json["episodes"][0]) == "policy"


@pytest.mark.parametrize("scope", [("--run", "one"), ("--tasks", "u"), ("--episode", "u")])
def test_in_a_narrower_scope_an_unmatched_label_is_a_warning(tmp_path, scope):
    rows = HEAD + "123456,fail\nabcdef9,fail\nffffff,pass"
    ran = labelled(tmp_path, EPISODES, rows, "--json", "--data", tmp_path, *scope)
    assert ran.json["summary"]["runs"][0]["labels"]["overruled"] == 1
    assert "no episode in scope matches 1 label (row 3)" in ran.err
    assert "row 4: No episode has the id 'ffffff'" in ran.err


def test_labelled_shards_merge_into_the_labelled_whole(tmp_path):
    rows = HEAD + "123456,fail\nabcdef9,undecided\n,,,twelve,true"
    paths = [tmp_path / f"{number}.json" for number in (1, 2, 3)]
    for path in paths:
        path.write_text(
            labelled(tmp_path, EPISODES, rows, "--json", "--shard", f"{path.stem}/3").out
        )
    assert vakra_eval(*paths, "--json").json == labelled(tmp_path, EPISODES, rows, "--json").json


def test_reading_labels_needs_no_compiler():
    code = "import sys, evaluator.cli, evaluator.labels; sys.exit('sqlglot' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
