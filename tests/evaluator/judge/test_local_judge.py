import pytest

from benchmarks.local_model import llama_server
from evaluator.judge import Judge


@pytest.mark.local_model
def test_a_real_model_gives_a_ruling_that_outlives_its_server(tmp_path, monkeypatch):
    monkeypatch.setenv("VAKRA_JUDGE_CACHE", str(tmp_path))
    case = {"question": "Which country is Boston in?", "answer": "United States", "gold": "USA"}
    with llama_server() as url:
        judge = Judge(url, "local")
        ruling = judge.correct(**case)
    assert ruling.holds
    assert ruling.reason
    assert judge.correct(**case) == ruling
