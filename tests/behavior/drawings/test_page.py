"""The task in a real browser."""

import numpy as np
from playwright.sync_api import expect

from inducta import study
from tests.browser import browser as browser
from tests.study.conftest import audit as audit
from tests.study.conftest import open_browser as open_browser
from tests.study.conftest import serve as serve
from tests.study.helpers import extend, make_study
from tests.study.pages import PHONE, at_trial, begin, press, sees, visit


def place(page, across, down):
    """The pixel at these shares of the shaded band."""
    expect(page.locator(".shield")).to_have_count(0)
    box = page.locator(".trial .band").bounding_box()
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def drawings(folder):
    points = study.load_data(folder).points.query("kind == 'drawn'")
    return points["y"].to_numpy().reshape(-1, 40)


def test_by_mouse_and_by_keyboard(tmp_path, serve, open_browser, audit):
    folder = make_study(tmp_path / "study", "drawing", trials=3, y_limit=4.0)
    page = begin(visit(open_browser(), serve(folder).base_url), folder)
    onward = page.get_by_role("button", name="Next")
    audit(page, "Draw")
    page.mouse.move(*place(page, 0, 0.75))
    page.mouse.down()
    page.mouse.move(*place(page, 0.5, 0.5))
    expect(onward).to_be_disabled()
    page.mouse.move(*place(page, 1, 0.25))
    page.mouse.up()
    onward.click()

    at_trial(page, 2)
    page.mouse.click(*place(page, 0.3, 0.1))
    press(page, "Start again")
    for across in (1, 0):
        page.mouse.click(*place(page, across, 0.25 + 0.25 * across))
    onward.click()

    at_trial(page, 3)
    for key in ["ArrowUp"] * 40 + ["Enter"] + ["ArrowRight"] * 13 + ["ArrowDown"] * 5 + ["Enter"]:
        page.keyboard.press(key)
    expect(page.locator(".trial")).to_have_count(0)
    expect(page.get_by_role("button", name="Finish")).to_be_visible()
    press(page, "Finish")
    expect(page.locator("#code")).to_be_visible()
    dragged, clicked, typed = drawings(folder)
    np.testing.assert_allclose(dragged, np.linspace(-2, 2, 40), atol=0.08)
    np.testing.assert_allclose(clicked, np.linspace(2, 0, 40), atol=0.08)
    np.testing.assert_allclose(typed, [4] * 37 + [11 / 3, 10 / 3, 3], atol=1e-3)


def test_practice_by_touch_in_german(tmp_path, serve, open_browser):
    folder = make_study(tmp_path / "study", "drawing", "de", region=["outside"], y_limit=4.0)
    extend(folder, '[[blocks]]\nname = "try"\npractice = true\nfeedback = true\n')
    extend(folder, '[[blocks]]\nname = "main"\n')
    page = visit(open_browser(**PHONE), serve(folder).base_url)
    press(page, "Ich stimme zu und")
    expect(page.locator(".sample .band")).to_be_visible()
    press(page, "Fortfahren")
    for question in study.load_study(folder).design.quiz():
        page.get_by_label(question.correct, exact=True).check()
    press(page, "Antworten prüfen")
    press(page, "Fortfahren")
    sees(page, "wie die Funktion weitergeht")
    finger = page.context.new_cdp_session(page)
    for kind, across, down in [
        ("touchStart", 0, 0.9),
        ("touchMove", 0.5, 0.5),
        ("touchMove", 1, 0.1),
    ]:
        x, y = place(page, across, down)
        finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    finger.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(page.locator("button.primary")).to_be_in_viewport(ratio=1)
    page.locator("button.primary").tap()
    expect(page.locator(".revealed .curve")).to_be_visible()
    np.testing.assert_allclose(drawings(folder)[0], np.linspace(-3.2, 3.2, 40), atol=0.15)
