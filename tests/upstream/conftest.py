import shutil

import pytest

from tests.upstream.desk import Desk


@pytest.fixture(scope="session")
def compiled(tmp_path_factory):
    desk = Desk(tmp_path_factory.mktemp("desk"))
    desk.report = desk.compile()
    return desk


@pytest.fixture
def desk(compiled, tmp_path):
    shutil.copytree(compiled.data, tmp_path / "data")
    return Desk(tmp_path)
