"""Firefox and WebKit for tests, through WebDriver, as Playwright drives only its own builds."""

import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from selenium import webdriver


@contextmanager
def firefox():
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    geckodriver = os.environ.get("INDUCTA_GECKODRIVER") or shutil.which("geckodriver")
    if not (program and geckodriver):
        pytest.skip(
            "Firefox is not on PATH, or geckodriver is not and INDUCTA_GECKODRIVER is unset"
        )
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("-headless")
    # Tests use 127.0.0.1, and Firefox needs to reach nothing else.
    options.set_preference("network.dns.disabled", True)
    options.set_preference("network.proxy.type", 0)
    with webdriver.Firefox(options, webdriver.FirefoxService(geckodriver)) as driver:
        yield driver


@contextmanager
def display():
    """A virtual screen, as WebKitGTK has no headless mode."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x1024x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f":{server.stdout.readline().strip()}"
        finally:
            server.terminate()


@contextmanager
def webkit():
    program = shutil.which("WebKitWebDriver")
    if not (program and shutil.which("Xvfb")):
        pytest.skip("WebKitWebDriver or Xvfb is not on PATH")
    with display() as name:
        environment = {**os.environ, "DISPLAY": name, "GDK_BACKEND": "x11"}
        environment["WEBKIT_DISABLE_COMPOSITING_MODE"] = "1"
        service = webdriver.WebKitGTKService(program, env=environment)
        with webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service) as driver:
            yield driver


@pytest.fixture(scope="module", params=[firefox, webkit], ids=["firefox", "webkit"])
def driver(request):
    """A Selenium `WebDriver` for each of the two. It lasts for one module."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "localhost,127.0.0.1")
        with request.param() as opened:
            opened.set_window_size(1100, 900)
            yield opened
