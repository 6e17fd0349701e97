import pytest

from benchmarks.local_model import RUN_OPTIONS, llama_server
from tests.runner.museum import tool_calls, traces_of, verdicts


@pytest.mark.local_model
def test_a_real_model_plays_a_built_in_task(vakra_run, football, tmp_path):
    pack = football.pack
    [task] = [
        key.id
        for key in pack.task_keys()
        if key.capability == 2 and "AC Milan played at home to Inter" in pack.task(key).question
    ]
    with llama_server() as url:
        finished = vakra_run(*RUN_OPTIONS, "--base-url", url, "--tasks", task, "--traces", tmp_path)
    assert finished.status == 0, finished.err
    [trace] = traces_of(tmp_path)
    assert trace.answer.usage["prompt_tokens"] > 500
    assert "rest" in [call.family for call in tool_calls(trace)]
    # Whether so small a model gets it right can turn on the processor's rounding.
    [(_, _, verdict, _, _)] = verdicts(tmp_path)
    assert verdict in ("pass", "fail")
