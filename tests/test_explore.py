import itertools
import os
import re
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from inducta.explore import views
from tests.browser import browser  # noqa: F401

SUNSPOTS = Path(__file__).parent.parent / "examples" / "sunspots.csv"


def error(*settings):
    return float(re.search(r"to expect is (\S+)\.<", views.function(*settings).text)[1])


@pytest.fixture
def address():
    command = [sys.executable, "-u", "-m", "inducta", "explore", "--no-browser"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as server:
        try:
            found = (re.search(r"http://(localhost|127.0.0.1):\d+", line) for line in server.stdout)
            yield next(filter(None, found))[0]
            server.send_signal(signal.SIGINT if os.name == "posix" else signal.SIGTERM)
            assert "Traceback" not in server.communicate(timeout=30)[1]
        finally:
            server.kill()


def test_the_controls_drive_both_models_offline(browser, address):  # noqa: F811
    elsewhere = []
    with browser.new_context() as context:
        context.route(
            re.compile(f"^(?!{re.escape(address)})"),
            lambda route: (elsewhere.append(route.request.url), route.abort()),
        )
        page = context.new_page()
        page.goto(address)

        def shows(text):
            expect(page.locator("body")).to_contain_text(text, timeout=90_000)

        shows("After these 10 points")
        page.get_by_placeholder("16, 8, 2, 64").fill("2, 4, 8")
        shows("0.9948")
        for _ in range(12):
            page.get_by_role("slider").first.press("ArrowLeft")
        shows("0.9355")
        page.get_by_placeholder("16, 8, 2, 64").fill("<b>x</b>")
        expect(page.get_by_role("alert").filter(has_text="<b>x</b>")).to_be_visible(timeout=30_000)
        page.get_by_role("slider").nth(3).press("ArrowRight")
        shows("After these 11 points")
        page.locator("input[type=file]").set_input_files(SUNSPOTS)
        shows("sunspots.csv has 309 rows and 2 columns")
        shows("SUNACTIVITY")
        expect(page.get_by_alt_text("The data, the prediction")).to_be_visible(timeout=90_000)

        page.set_viewport_size({"width": 390, "height": 800})
        widths = page.locator(".scrolling img").evaluate_all("all => all.map(i => i.width)")
        assert min(widths) > 600
    assert elsewhere == []


@pytest.mark.parametrize(("order", "width"), list(itertools.product([1, 3], [1, 30])))
def test_the_far_corners_of_the_controls_give_an_error_figure(order, width):
    assert 0 <= error(order, 0.0, 100, width, "random", 0) < 1


def test_smoothness_and_further_points_only_lower_the_error():
    errors = [error(s, 0.1, n, 10, "random", 0) for s, n in [(1, 10), (2, 10), (3, 10), (3, 11)]]
    assert errors == sorted(set(errors), reverse=True)


def test_a_doubt_about_a_file_says_where_its_flag_belongs():
    rows = "".join(f"{x},{-99 if x == 7 else x % 5 + x / 10}\n" for x in range(20))
    frame, _ = views.read_upload([SimpleNamespace(name="a.csv", contents=f"x,y\n{rows}".encode())])
    answer = views.predictability(frame, ["x"], "y", None).text
    assert "y is -99 in row 9" in answer and "inducta predictability" in answer
