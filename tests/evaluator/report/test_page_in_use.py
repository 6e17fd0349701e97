"""Finding, reading, sharing and marking episodes in a browser."""

import json
from itertools import pairwise

import pytest

from evaluator.outcome import STAGES, Pairing, ShownCall, ShownMessage, ShownTurn
from tests.evaluator.report.made_up import outcome
from tests.evaluator.report.reader import page_of

pytestmark = pytest.mark.browser


def test_a_regression_is_found_and_sent_to_a_colleague(visit, two_runs):
    reader = visit(two_runs.page)
    assert "2 better, 1 worse" in reader.text(".view")
    assert reader.page.locator(".row").first.bounding_box()["y"] < 720  # on the first screen
    assert reader.press("Got worse").listed == ["t0"]
    assert "Where does train 0 go?" in reader.text(".row")
    address = reader.open("t0").press("Copy link").clipboard.partition("#")[2]

    colleague = visit(two_runs.page, f"#{address}")
    assert colleague.texts(".verdict .badge") == ["pass", "fail at argument values"]
    assert colleague.texts(".agent mark") == ['train="train 99"']
    assert colleague.texts(".gold mark") == ['train="train 0"']
    boxes = [call.bounding_box() for call in colleague.page.locator(".step .call").all()]
    assert len(boxes) == 3
    assert all(a["x"] < b["x"] and a["y"] == b["y"] for a, b in pairwise(boxes))
    assert "Hmm." in colleague.text(".messages")
    assert colleague.click("Back to the list").listed == ["t0"]


def test_tags_and_doubts_about_gold_lead_to_their_episodes(visit, tmp_path):
    wrong = {"wrong_value": "Leeds", "gold_answer": "Ely"}
    outcomes = [
        outcome("t0", "final_response", tags=("ids", "units"), gold_warnings=("No year.",)),
        outcome("t1", tags=("units",)),
        *(outcome("t2", "final_response", run=run, **wrong) for run in ("one", "two")),
    ]
    reader = visit(page_of(tmp_path, outcomes), "#run=one")
    assert reader.click("Failed on suspect gold").listed == ["t0"]
    assert "Gold is suspect: No year." in reader.open("t0").text("#episode")
    assert "The reason for t1." in reader.go("#episode=t1").text("#episode")
    reader.go("#run=one").page.locator(".more summary:visible").click()
    assert reader.click("units").listed == ["t0", "t1"]
    assert reader.choose("Tag", "ids").listed == ["t0"]
    reader.page.get_by_text("Gold to check").click()
    assert "Runs one, two agree on Leeds, but gold has Ely." in reader.text("#disputes")
    reader.page.locator("#disputes a").click()
    assert "The reason for t2." in reader.settled().text("#episode")


def test_the_controls_and_the_list_follow_the_address(visit, two_runs):
    reader = visit(two_runs.page).click("old (train)")

    def shown():
        labels = ("Stage", "Search", "Sort by")
        return [reader.page.get_by_label(name).input_value() for name in labels], reader.listed

    screens = [shown()]
    for act in (
        lambda: reader.choose("Sort by", "task"),
        lambda: reader.search("L").search("Le").search("Leeds"),
        lambda: reader.choose("Stage", "final_response"),
    ):
        act()
        screens.append(shown())
    assert [listed for _, listed in screens] == [
        ["t1", "t2", "t3", "t4", "t0", "t5"],
        ["t0", "t1", "t2", "t3", "t4", "t5"],
        ["t2", "t3", "t4"],
        ["t4"],
    ]
    reader.reload()
    while screens:
        assert shown() == screens.pop()
        reader.back()
    assert reader.text(".view h2") == "Run new (train) against old"


def test_the_stage_menu_is_in_the_order_of_the_stages(visit, two_runs):
    menu = visit(two_runs.page).page.get_by_label("Stage").locator("option")
    assert [option.get_attribute("value") for option in menu.all()] == ["", *STAGES[1:]]


def test_a_link_that_fits_nothing_says_so(visit, two_runs):
    reader = visit(two_runs.page, "#run=gone&stage=policy")
    assert 'no run or comparison "gone"' in reader.text("#notice")
    assert 'no single episode "xyz"' in reader.go("#episode=xyz").text("#notice")
    assert reader.go("#run=old&cause=constructor&sort=%&x=1").text("#list") == "Nothing matches."
    assert reader.page.get_by_label("Cause").input_value() == "constructor"
    assert len(reader.press("Clear filters").listed) == 6 and not reader.texts("#notice")


def test_the_start_of_an_id_opens_an_episode_and_keys_move_on(visit, two_runs):
    id = two_runs.report()["episodes"][1]["episode_id"]
    reader = visit(two_runs.page, f"#episode={id[:12]}")
    assert reader.texts("mark") == ["get_driver_by_train", "get_town_by_train"]
    reader.page.keyboard.press("j")
    assert reader.settled().texts("mark") == ['locomotive="train 2"', 'train="train 2"']
    reader.page.keyboard.press("Escape")
    assert reader.settled().texts(".row:focus .task") == ["t2"]
    assert len(reader.open("t2").click("Compare with new").texts(".verdict")) == 2


def test_trials_are_counted_and_each_can_be_opened(visit, tmp_path):
    trials = {"old": ["final_response", "pass"], "new": ["final_response"] * 2}
    outcomes = [outcome("t", each, run=run) for run in trials for each in trials[run]]
    outcomes += [outcome("down", run="old"), outcome("down", "undecided", run="new")]
    reader = visit(page_of(tmp_path, [*outcomes, outcome("alone", run="old")]))
    assert "Too much is undecided" in reader.text(".view") and "noise" not in reader.text(".view")
    assert reader.texts(".change") == ["Got worse: 1/2 → 0/2 passed", "Left out", "Left out"]
    assert reader.open("t").texts(".verdict .badge")[0] == "pass"
    reader.click("Trial 1").reload()
    assert reader.texts(".verdict .badge") == ["fail at final response"] * 2
    assert "Only run old played" in reader.click("Back to").open("alone").text("#episode")


def test_search_looks_everywhere_and_ignores_case_and_accents(visit, tmp_path):
    def called(arguments=None, response=""):
        return (ShownCall("get", arguments or {}, response),)

    outcomes = [
        outcome("argument", agent_calls=called({"team": "Vitória SC"})),
        outcome("response", agent_calls=called(response=json.dumps(["x" * 9000, "Bodø"]))),
        outcome("gold", gold_calls=called(response=json.dumps("Łódź"))),
        outcome("cause", "argument_values"),
        outcome("turn", history=(ShownTurn("Who won in Malmo?", "SC"),)),
        outcome("message", messages=(ShownMessage("assistant", reasoning="Perhaps not."),)),
    ]
    reader = visit(page_of(tmp_path, outcomes))
    searches = {
        "sc VITORIA": ["argument"],
        '"sc vitoria"': [],
        "bodo": ["response"],
        "lodz": ["gold"],
        "wrong entity": ["cause"],
        "wrong_entity": ["cause"],
        "Malmö": ["turn"],
        "perhaps": ["message"],
    }
    assert {words: reader.search(words).listed for words in searches} == searches


def test_the_list_sorts_with_what_is_not_known_last(visit, tmp_path):
    outcomes = [outcome(task, seconds=n) for task, n in (("t10", 2), ("t9", None), ("t1", 10))]
    reader = visit(page_of(tmp_path, outcomes))
    assert reader.choose("Sort by", "task").listed == ["t1", "t9", "t10"]
    assert reader.choose("Sort by", "seconds").listed == ["t1", "t10", "t9"]
    assert reader.click("Reverse", "checkbox").reload().listed == ["t10", "t1", "t9"]


def test_an_episode_is_shown_whole(visit, tmp_path):
    rows = [{"name": f"Vitória {n}", "id": 2**60 + n, "note": 'a "b", \\u0041'} for n in range(99)]
    cut = '{"rows": [["a", 1.0], ["b\n[cut: 5 of 100,005 characters are not shown]'
    calls = [ShownCall("list", {"id": 2**60 + 1}, text) for text in (json.dumps(rows), cut)]
    episode = outcome(
        "t",
        question="And in 2023/2024?",
        history=(ShownTurn("Who won in 2022/2023?", "Porto"),),
        agent_calls=tuple(calls),
        answer="Well.\n" * 2000 + "ANSWER: Benfica",
    )
    reader = visit(page_of(tmp_path, [episode])).open("t")
    assert "Who won in 2022/2023?\n\nPorto" in reader.text(".turns")
    assert reader.texts(".call")[0] == f"list(id={2**60 + 1})"
    whole, shortened = reader.press("Show all").texts(".response")
    assert whole == json.dumps(rows, indent=2, ensure_ascii=False)
    assert '["a", 1.0]' in shortened and "5 of 100,005 characters" in reader.text(".cut")
    frame, text = (reader.page.locator(s).bounding_box() for s in (".folded", ".folded > div"))
    assert frame["y"] + frame["height"] == pytest.approx(text["y"] + text["height"], abs=1)
    assert reader.text(".folded").endswith("ANSWER: Benfica")


def test_a_detour_has_its_own_row_and_a_shortcut_is_shown_once(visit, tmp_path):
    def calls(*tools):
        return tuple(ShownCall(tool, {}, "") for tool in tools)

    episode = outcome(
        "t",
        agent_calls=calls("first", "detour", "third"),
        gold_calls=calls("first", "second", "third", "fourth"),
        alignment=(Pairing(1, 1, True), Pairing(2, 3, True), Pairing(3, 3, True), Pairing(4)),
    )
    reader = visit(page_of(tmp_path, [episode])).open("t")
    rows = {}
    for step in reader.page.locator(".step:not(.answer) > p:last-child").all():
        rows.setdefault(step.locator("..").bounding_box()["y"], []).append(step.inner_text())
    assert list(rows.values()) == [
        ["first()", "first()"],
        ["detour()"],
        ["Call 3 stands for this step too.", "second()"],
        ["third()", "third()"],
        ["No call for this step.", "fourth()"],
    ]


def test_copied_ids_are_taken_by_tasks(visit, two_runs):
    ids = visit(two_runs.page).press("Got better").press("Copy task ids").clipboard
    assert {episode["task_id"] for episode in two_runs.report("--tasks", ids)["episodes"]} == {
        "t1",
        "t2",
    }


def test_without_a_clipboard_the_ids_are_shown(visit, two_runs):
    reader = visit(two_runs.page)
    reader.page.evaluate("delete Navigator.prototype.clipboard")  # as on a plain http:// host
    reader.press("Got better").press("Copy task ids")
    assert reader.page.locator("dialog[open] textarea").input_value() == "t1,t2"


def test_marks_survive_a_reload_and_are_taken_by_labels(visit, two_runs, tmp_path):
    def saved(reader):
        with reader.page.expect_download() as download:
            reader.press("Save for --labels")
        download.value.save_as(path := tmp_path / download.value.suggested_filename)
        episodes = two_runs.report("--labels", path, "--html", tmp_path / "new.html")["episodes"]
        return {
            (e["run"], e["task_id"]): (e["undecided_cause"] or e["verdict"], e["label"]["note"])
            for e in episodes
            if e["label"]
        }

    reader = visit(two_runs.page, "#run=old").open("t4").choose("verdict should be", "pass")
    reader.page.get_by_label("Note").first.fill('Near enough, "Leeds" é')
    reader.click("Back to").open("t3").click("Gold is wrong", "checkbox").reload()
    assert reader.page.get_by_label("Gold is wrong").is_checked()
    assert sorted(reader.click("2 marks").listed) == ["t3", "t3", "t4"]
    kept = {("old", "t4"): ("pass", 'Near enough, "Leeds" é')}
    assert saved(reader) == kept | {(run, "t3"): ("faulty_gold", None) for run in ("old", "new")}
    reader.page.on("dialog", lambda dialog: dialog.accept())
    assert reader.press("Discard").reload().listed == []

    # A colleague has only the page that was made with those labels, and goes on from them.
    colleague = visit(tmp_path / "new.html", "#run=new").open("t3")
    colleague.click("Gold is wrong", "checkbox").choose("verdict should be", "undecided")
    assert saved(colleague) == kept | {("new", "t3"): ("labelled", None)}


def test_5000_episodes_are_drawn_a_few_at_a_time(visit, tmp_path):
    endings = ["pass", *STAGES]
    outcomes = [outcome(f"t{n}", endings[n % 6], answer=f"A{n}.") for n in range(5000)]
    reader = visit(page_of(tmp_path, outcomes))
    assert (reader.text("#count"), len(reader.listed)) == ("5,000 of 5,000", 50)
    listed = reader.press("Show more").listed
    assert len(set(listed)) == 100 and reader.texts(".row:focus .task") == [listed[50]]
    assert reader.open(listed[70]).back().texts(".row:focus .task") == [listed[70]]
    assert len(reader.press("Copy task ids").clipboard.split(",")) == 5000
    assert reader.search("a4999.").listed == ["t4999"]
    assert "A4999." in reader.open("t4999").text(".answer")
