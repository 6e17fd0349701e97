import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")

# A background job ignores Ctrl-C, and so would every command that the tests interrupt.
if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)


def folder_from(variable, what):
    if not os.environ.get(variable):
        pytest.skip(f"set {variable} to {what}")
    return Path(os.environ[variable]).resolve()


@pytest.fixture(scope="session")
def test_data():
    return folder_from("VAKRA_TEST_DATA", "the folder of real databases and recordings")


@pytest.fixture(scope="session")
def upstream():
    return folder_from("VAKRA_UPSTREAM", "a checkout of IBM/vakra")


@pytest.fixture(scope="session", autouse=True)
def data(tmp_path_factory):
    """The default data folder, for subprocesses too, so that no test touches the user's own."""
    folder = tmp_path_factory.mktemp("data")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VAKRA_DATA", str(folder))
        patch.setenv("VAKRA_JUDGE_CACHE", str(tmp_path_factory.mktemp("judge")))
        for variable in ("VAKRA_TRACES", "VAKRA_TOKEN", "OPENAI_API_KEY", "OPENAI_BASE_URL"):
            patch.delenv(variable, raising=False)
        yield folder


@pytest.fixture(scope="session")
def football(data):
    from domains.catalog import open_domain

    return open_domain("european_football", data)


@pytest.fixture
def public():
    """A folder that any user can reach, which pytest's own are not."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    path = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    assert path, "Install Chromium, or name it in CHROMIUM."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])
