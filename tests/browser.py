"""A real Chromium for tests: `from tests.browser import browser`."""

import os
import shutil

import pytest

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


def chromium_path():
    return os.environ.get("INDUCTA_CHROMIUM") or shutil.which("chromium")


@pytest.fixture(scope="module")
def browser():
    """A Playwright `Browser`. Open a context of your own in each test, and close it.

    It lasts for one module, as Playwright holds an event loop that would block `asyncio.run`.
    """
    path = chromium_path()
    if not path:
        pytest.skip("Chromium is not on PATH, and INDUCTA_CHROMIUM does not name it")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path, args=QUIET)
        yield chromium
        chromium.close()
