"""A seeded slice of the planted-fault measurement, on the built-in domain."""

import shutil

import pytest

from benchmarks.planted_faults.broken_gold import EQUAL_ERRORS, cases_with_broken_gold
from benchmarks.planted_faults.case import cases_of
from benchmarks.planted_faults.faults import FAULTS
from benchmarks.planted_faults.harmless import HARMLESS
from benchmarks.planted_faults.measure import draw, play_and_score

NOT_IN_THE_BUILT_IN = {"percent sign"}


@pytest.mark.parametrize(
    "kinds",
    [
        pytest.param(FAULTS, id="a-fault-gets-its-stage"),
        pytest.param(HARMLESS, id="a-harmless-change-still-passes"),
    ],
)
def test_three_episodes_of_each_kind(football, data, tmp_path, kinds):
    kinds = [kind for kind in kinds if kind.name not in NOT_IN_THE_BUILT_IN]
    episodes = draw(kinds, cases_of(football, most_rows=50), count=3 * len(kinds), seed=0)

    scored = play_and_score(episodes, data, tmp_path)

    assert {episode.kind.name for episode in episodes} == {kind.name for kind in kinds}
    assert [str(episode) for episode in scored if not episode.agrees] == []


def test_two_equal_errors_are_no_evidence(football, tmp_path):
    data = tmp_path / "data"
    shutil.copytree(football.pack.folder, data / football.pack.name)
    episodes = draw([EQUAL_ERRORS], cases_with_broken_gold(data), count=3, seed=0)

    scored = play_and_score(episodes, data, tmp_path / "traces")

    assert [episode.got for episode in scored] == ["undecided"] * 3
