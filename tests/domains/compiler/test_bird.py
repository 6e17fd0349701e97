import re

from domains.compiler import compile_domain
from domains.pack import Pack


def test_superhero_gives_a_tool_for_each_question_and_the_same_pack_twice(test_data, tmp_path):
    sources = {
        "database": test_data / "data/databases/superhero/superhero.sqlite",
        "questions": test_data / "data/bird/dev.json",
    }
    report, _ = (compile_domain("heroes", folder=tmp_path / to, **sources) for to in "ab")
    unsound = [problem for problem in report.problems if problem.missing != "chain"]
    assert all(p.missing == "task" and re.search("a tie|can write", p.reason) for p in unsound)
    assert (report.questions, report.tasks[2]) == (129, 129 - len(unsound))
    assert report.with_chain >= 100
    assert report.tasks[3] >= 25
    assert Pack(tmp_path / "a").fingerprint == Pack(tmp_path / "b").fingerprint
