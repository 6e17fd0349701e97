"""NQ301's labels are by Kamalloo, Dziri, Clarke and Rafiei (ACL 2023)."""

from benchmarks.answers import measure, read_labelled


def test_rules_agree_with_people_on_open_domain_answers(test_data):
    result = measure(read_labelled(test_data))
    assert result.answers == 1490
    assert result.decided_share >= 0.30
    assert result.agreement >= 0.922
