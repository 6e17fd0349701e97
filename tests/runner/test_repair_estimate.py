"""Repair's estimate, held against the accuracy that a model really gains when its fault is gone."""

import pytest

from tests.runner.faulty_model import FaultyModel, long_tasks
from tests.runner.museum import report


@pytest.fixture
def study(vakra_run, model, football, tmp_path):
    class Study:
        def play(self, name, keys, *faults):
            model.script = FaultyModel(football, keys, *faults)
            ids = ",".join(key.id for key in keys)
            self.run("--domain", football.pack.name, "--model", "m", "--run", name, "--tasks", ids)
            return self.summary(name)

        def repair(self, name, *options):
            self.run("--repair", tmp_path / f"{name}.json", *options)
            return self.summary(name)

        def run(self, *options):
            common = ("--base-url", model.url, "--traces", tmp_path / "traces", "--shortlist", 0)
            finished = vakra_run(*options, *common, "--concurrency", 4)
            assert finished.status == 0, finished.err

        def summary(self, name):
            saved = tmp_path / f"{name}.json"
            [run] = report(tmp_path / "traces", "--run", name, save=saved)["summary"]["runs"]
            return run | {"repairs": {each["stage"]: each for each in run["repairs"]}}

    return Study()


@pytest.fixture(scope="module")
def hops(football):
    return long_tasks(football, 3)[:16]


@pytest.fixture(scope="module")
def chains(football):
    return long_tasks(football, 1)[:12]


def wrong_values(when):
    def fault(task, step, tool, arguments):
        last = list(arguments.items())[-1:]
        wrong = {name: "Nobody" if isinstance(value, str) else 987 for name, value in last}
        return when(task, step) and (tool, arguments | wrong)

    return fault


def wrong_names(when):
    def fault(task, step, tool, arguments):
        renamed = {f"the_{name}": value for name, value in arguments.items()}
        return when(task, step) and (tool, renamed | {"it": 1})

    return fault


def invented_tool(when):
    return lambda task, step, tool, arguments: when(task, step) and ("look_it_up", arguments)


def among(keys, *steps):
    ids = {key.id for key in keys}
    return lambda task, step: task.id in ids and step in steps


def true_gain(before, after):
    return after["score"]["accuracy"] - before["score"]["accuracy"]


def holds(repair, gain):
    low, high = repair["interval"]
    return low <= gain <= high


def test_a_single_fault_is_worth_what_removing_it_gains(study, hops, chains):
    keys = hops[:12] + chains
    before = study.play("faulty", keys, wrong_names(among(keys[::3], 1)))

    [sampled] = study.repair("faulty", "--limit", 4)["repairs"].values()
    after = study.repair("faulty")
    gain = true_gain(before, study.play("mended", keys))

    [repair] = after["repairs"].values()
    assert gain == pytest.approx(8 / 24)
    assert (repair["stage"], repair["episodes"]) == ("argument_names", 8)
    assert repair["gain"] == pytest.approx(gain)
    assert holds(repair, gain)
    assert not holds(repair, 0)
    assert (repair["repaired"], repair["controls"]) == ({"pass": 8}, {"argument_names": 8})
    assert after["score"] == before["score"]
    assert (sampled["played"], sampled["gain"]) == (4, pytest.approx(gain))
    assert sampled["interval"][0] < repair["interval"][0]
    assert sampled["interval"][1] > repair["interval"][1]


def test_counts_point_at_a_fault_that_hides_another_and_repair_at_the_rarer(study, hops, chains):
    keys = hops + chains
    common = invented_tool(among(keys[:16], 1))
    hidden = wrong_values(among(keys[:15], 2))
    rarer = wrong_names(among(keys[16:24], 1))
    before = study.play("faulty", keys, common, hidden, rarer)

    after = study.repair("faulty")
    gains = {
        "tool_selection": true_gain(before, study.play("no-common", keys, hidden, rarer)),
        "argument_names": true_gain(before, study.play("no-rarer", keys, common, hidden)),
    }

    assert (before["fix_first"]["cause"], before["fix_first"]["episodes"]) == ("invented_tool", 16)
    assert (after["fix_first"]["cause"], after["fix_first"]["episodes"]) == ("invented_argument", 8)
    assert (before["fix_first"]["rests_on"], after["fix_first"]["rests_on"]) == ("counts", "repair")
    assert list(after["repairs"]) == ["argument_names", "tool_selection"]
    assert gains == pytest.approx({"tool_selection": 1 / 28, "argument_names": 8 / 28})
    for stage, gain in gains.items():
        assert after["repairs"][stage]["gain"] == pytest.approx(gain)
        assert holds(after["repairs"][stage], gain)
    assert after["repairs"]["tool_selection"]["repaired"] == {"argument_values": 15, "pass": 1}


def test_a_fault_at_every_step_is_within_the_interval_and_further_rounds_mend_it(study, hops):
    keys = hops
    study.play("faulty", keys, wrong_names(among(keys[:8], 1, 2)))

    rounds = [study.repair("faulty")["repairs"]["argument_names"]]
    while rounds[-1]["broke_again"]:
        rounds.append(study.repair("faulty")["repairs"]["argument_names"])

    assert (rounds[0]["gain"], rounds[0]["broke_again"]) == (0, 8)
    assert all(holds(each, 0.5) for each in rounds)
    assert (rounds[-1]["gain"], rounds[-1]["repaired"]) == (0.5, {"pass": 8})
    assert rounds[-1]["controls"] == {"argument_names": 8}


def test_what_a_second_try_wins_is_luck_and_no_gain(study, hops):
    keys, tried = hops[:12], set()

    def only_at_the_first_try(task, step):
        return task.id not in tried and not tried.add(task.id)

    study.play("flaky", keys, wrong_names(only_at_the_first_try))
    after = study.repair("flaky")

    [repair] = after["repairs"].values()
    assert (repair["gain"], repair["luck"]) == (0, 1)
    assert after["fix_first"]["rests_on"] == "counts"
    assert "no repair of one stage alone did better" in after["fix_first_note"]
