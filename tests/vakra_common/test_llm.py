import json

import pytest

from vakra_common.llm import failure_kind


@pytest.mark.parametrize(
    ("status", "says", "kind"),
    [
        (413, "", "too_long"),
        (400, "This model's maximum context length is 8192 tokens", "too_long"),
        (400, "the request exceeds the available context size", "too_long"),
        (400, "prompt is too long: 210000 tokens > 200000 maximum", "too_long"),
        (400, "Input is too long for requested model", "too_long"),
        (400, "The input token count exceeds the maximum number of tokens allowed", "too_long"),
        (400, "too many tokens: the prompt cannot exceed 4081", "too_long"),
        (500, "input (5000 tokens) is too large to process", "too_long"),
        (429, "Request too large for this model on tokens per min", "too_long"),
        # A shorter input would mend none of these.
        (400, "Invalid 'tools[0].function.name': string too long", "other_status"),
        (400, "max_tokens is too large: 100000", "other_status"),
        (429, "Too many tokens, please wait before trying again", "other_status"),
        (429, "Too many tokens per day", "other_status"),
        (504, "The request took too long", "other_status"),
        (401, "Incorrect key", "wrong_key"),
        (402, "", "no_credit"),
        (429, "insufficient_quota", "no_credit"),
        (403, "Your plan does not include this context window", "forbidden"),
        (404, "No such model", "not_found"),
        (400, "Unsupported value: 'temperature'", "no_temperature"),
        (500, "temperature", "other_status"),
    ],
)
def test_a_failure_is_sorted_into_its_kind(status, says, kind):
    assert failure_kind(status, json.dumps({"error": {"message": says}})) == kind
