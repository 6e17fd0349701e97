import pytest

from tests.evaluator.verdicts.zoo import build


@pytest.fixture(scope="session")
def zoo(tmp_path_factory):
    return build(tmp_path_factory.mktemp("native") / "zoo", topic="Sports & Athletics")


@pytest.fixture(scope="session")
def published_zoo(tmp_path_factory):
    return build(tmp_path_factory.mktemp("published") / "zoo", dialect="published")
