import pytest

from vakra_common.replies import text_of, without_reasoning


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        pytest.param("<think>9500</think>12", "12", id="think"),
        pytest.param("[THINK]It is 9500.[/THINK]12", "12", id="square-brackets"),
        pytest.param("<Thinking>9500</Thinking>\n12", "12", id="thinking"),
        pytest.param("<seed:think>9500</seed:think>12", "12", id="prefixed"),
        pytest.param("◁think▷9500◁/think▷12", "12", id="triangles"),
        pytest.param("9500, I suppose.</think>12", "12", id="opened-by-the-template"),
        pytest.param("12 <think>or 9500", "12", id="cut-off"),
        pytest.param("<think>It is 9500.", "", id="nothing-but-reasoning"),
        pytest.param("A <think>x</think>and <think>y</think>B", "A and B", id="several"),
        pytest.param(
            "<|channel|>analysis<|message|>9500<|end|><|channel|>final<|message|>12",
            "12",
            id="channels",
        ),
        pytest.param("I think <b>12</b>", "I think <b>12</b>", id="no-block"),
    ],
)
def test_reasoning_is_not_what_was_said(reply, said):
    assert without_reasoning(reply) == said


@pytest.mark.parametrize(
    ("message", "said"),
    [
        pytest.param({"content": "<think>9500</think>12"}, "12", id="text"),
        pytest.param({"content": 0}, "0", id="a-number"),
        pytest.param({"content": None, "reasoning_content": "9500"}, "", id="no-content"),
        pytest.param({"content": None, "refusal": "No."}, "No.", id="refusal"),
        pytest.param({"content": [{"type": "refusal", "refusal": "No."}]}, "No.", id="as-a-part"),
        pytest.param(
            {"content": [{"text": "<think>95"}, {"text": "00</think>1"}, "2"]}, "12", id="parts"
        ),
        pytest.param(
            {"content": [{"type": "thinking", "text": "9500"}, {"type": "text", "text": "12"}]},
            "12",
            id="a-reasoning-part",
        ),
        pytest.param({"content": [{"text": None}, None, {"text": "12"}]}, "12", id="odd-parts"),
    ],
)
def test_what_a_message_said(message, said):
    assert text_of(message) == said
