"""Episodes that a model played blind and labelled. The rules were developed on these."""

import json

import pytest

from benchmarks.labelled_episodes import measure, sound_episodes
from evaluator.outcome import ending


@pytest.fixture(scope="module")
def episodes(test_data):
    with sound_episodes(test_data / "episodes") as found:
        yield found


@pytest.mark.parametrize(
    ("form", "total", "least_right", "most_wrong"),
    [("prose", 250, 238, 7), ("marked", 126, 123, 1)],
)
def test_verdicts_agree_with_the_labels(episodes, form, total, least_right, most_wrong):
    counts = measure(episodes)[form]
    assert counts.total() == total
    assert counts["right"] >= least_right
    assert total - counts["right"] - counts["undecided"] <= most_wrong


@pytest.mark.slow
def test_no_answer_moves_an_episode_between_a_pass_and_a_faulty_call(episodes):
    for episode in episodes:
        right = json.dumps(episode.attempt.gold.answer)
        answers = (episode.attempt.answer, f"ANSWER: {right}", "It is Zork.", "I cannot answer.")
        endings = {ending(episode.answering(answer)) for answer in answers} - {"undecided"}
        assert len(endings) == 1 or endings == {"pass", "final_response"}, episode.label
