import os
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.browser import browser as browser
from tests.study import cluster
from tests.study.helpers import make_study, served


@pytest.fixture(scope="session")
def postgres():
    pytest.importorskip("psycopg")
    if not (binaries := cluster.find_binaries()):
        pytest.skip("PostgreSQL's initdb is not installed")
    with cluster.running(binaries) as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    """The `database` setting, for a test that runs on both."""
    if request.param == "sqlite":
        return "study.db"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def folder(tmp_path):
    return make_study(tmp_path / "study")


@pytest.fixture
def serve():
    """`serve(folder)` runs a study in a thread until the test ends, and returns a client for it."""
    with ExitStack() as stack:
        yield lambda folder: stack.enter_context(served(folder))


@pytest.fixture
def open_browser(browser):
    """`open_browser(**options)` is a fresh profile. An error in any script fails the test."""
    contexts, errors = [], []

    def make(errors_expected=False, **options):
        contexts.append(browser.new_context(**options))
        if not errors_expected:
            contexts[-1].on("weberror", lambda error: errors.append(error.error))
        return contexts[-1]

    yield make
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture
def audit():
    """`audit(page, heading)` waits for that screen, and runs axe-core on it."""
    path = Path(os.environ.get("INDUCTA_AXE", ""))
    if not path.is_file():
        pytest.skip("INDUCTA_AXE does not name axe-core's axe.min.js")

    def run(page, heading):
        page.get_by_role("heading", level=1).filter(has_text=heading).wait_for()
        if not page.evaluate("'axe' in window"):
            page.evaluate(path.read_text(encoding="utf-8"))
        report = page.evaluate("axe.run()")
        assert report["passes"]
        assert [(item["id"], item["nodes"][0]["html"]) for item in report["violations"]] == []

    return run
