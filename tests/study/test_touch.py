"""Phones, and answers that nobody meant to give, in Chromium."""

import time
from io import BytesIO

import pytest
from matplotlib.image import imread
from playwright.sync_api import expect

from inducta import study
from tests.study.helpers import edit, make_study, ratings
from tests.study.pages import PHONE, answer_quiz, at_trial, begin, press, rate, sees, visit

SCREENS = {"upright": {"width": 375, "height": 553}, "sideways": {"width": 844, "height": 340}}


def centre(target):
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def named(page, name):
    return page.get_by_role("button", name=name)


def tap_twice(page, target, device="touch"):
    """Two taps 420 ms apart by the page's clock, which a busy machine cannot stretch."""
    hit = page.touchscreen.tap if device == "touch" else page.mouse.click
    spot = centre(target)
    hit(*spot)
    page.locator(".shield").wait_for()
    page.clock.run_for(420)
    hit(*spot)
    time.sleep(0.05)
    page.clock.run_for(300)


def stop_clock(page):
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 60)


@pytest.mark.parametrize("device", ["touch", "mouse"])
def test_a_double_tap_answers_one_number(tmp_path, serve, open_browser, device):
    folder = make_study(tmp_path, "numbers")
    context = open_browser(**PHONE if device == "touch" else {})
    context.clock.install()
    page = begin(visit(context, serve(folder).base_url), folder)
    stop_clock(page)
    for number in (2, 3):
        tap_twice(page, named(page, "Yes"), device)
        at_trial(page, number)
    tap_twice(page, named(page, "Yes"), device)
    sees(page, "Nearly done")
    expect(page.locator(":checked, dialog")).to_have_count(0)
    tap_twice(page, named(page, "Withdraw"), device)
    expect(page.get_by_role("dialog")).to_be_visible()


def test_a_double_tap_places_no_prediction_and_makes_no_choice(tmp_path, serve, open_browser):
    folder = make_study(tmp_path, "prediction")
    context = open_browser(**PHONE)
    context.clock.install()
    page = visit(context, serve(folder).base_url)
    press(page, "I agree")
    sees(page, "Instructions")
    stop_clock(page)
    tap_twice(page, named(page, "Continue"))
    expect(page.locator(":checked")).to_have_count(0)
    answer_quiz(page, folder)
    at_trial(page, 1)
    page.clock.run_for(1000)
    tap_twice(page, named(page, "Function A"))
    expect(named(page, "Next")).to_be_disabled()
    page.locator(".marking svg").tap()
    tap_twice(page, named(page, "Next"))
    at_trial(page, 2)
    sees(page, "Which function")


def swipe(page, start, across, down):
    touch = page.context.new_cdp_session(page)
    x, y = start
    for step in range(11):
        point = {"x": x + across * step / 10, "y": y + down * step / 10}
        kind = "touchMove" if step else "touchStart"
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def fits(page):
    for part in page.locator("main :is(h1, button, .plot, .slider, .tile, .object)").all():
        expect(part).to_be_in_viewport(ratio=0.999)
    expect(page.locator(".keys:visible")).to_have_count(0)


@pytest.mark.parametrize("screen", SCREENS)
@pytest.mark.parametrize(
    "task", ["predictability", "prediction", "numbers", "categories", "drawing"]
)
def test_each_task_fits_a_phone_and_a_swipe_moves_no_answer(
    tmp_path, serve, open_browser, task, screen
):
    short = {"targets_per_set": 1, "set_size": 4} if task == "numbers" else {"trials": 1}
    folder = make_study(tmp_path, task, feedback=True, ask_age_and_gender=False, **short)
    context = open_browser(**PHONE | {"viewport": SCREENS[screen], "device_scale_factor": 1})
    page = begin(visit(context, serve(folder).base_url), folder)
    fits(page)
    if task == "numbers":
        named(page, "Yes").tap()
    elif task == "categories":
        page.locator(".category").first.tap()
    elif task == "drawing":
        band = page.locator(".band").bounding_box()
        swipe(page, (band["x"] + 1, band["y"] + 20), band["width"] - 2, 30)
        fits(page)
        named(page, "Next").tap()
    else:
        if task == "prediction":
            named(page, "Function B").tap()
            fits(page)
        surface = page.locator(".slider input, .marking svg")
        box = surface.bounding_box()
        surface.tap(position={"x": 0.9 * box["width"], "y": 0.3 * box["height"]})
        given = page.get_by_role("slider").input_value()
        swipe(page, centre(surface), 3, -70)
        assert page.get_by_role("slider").input_value() == given
        if task == "predictability":
            swipe(page, centre(surface), -centre(surface)[0] + box["x"], 2)
            expect(page.get_by_role("slider")).to_have_value("0")
        named(page, "Next").tap()
    expect(page.locator(".feedback")).to_be_visible()
    fits(page)
    named(page, "Continue").tap()
    sees(page, "Thank you")


def test_enter_ends_nothing_and_own_words_count_only_when_chosen(folder, serve, open_browser):
    page = begin(visit(open_browser(), serve(edit(folder, trials=1)).base_url), folder)
    rate(page, 5)
    page.get_by_label("Age").fill("2.5")
    press(page, "Finish")
    expect(page.get_by_role("alert")).to_contain_text("whole number")
    page.get_by_label("Age").fill("31")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Woman")).to_be_focused()
    page.get_by_label("In my own words").check()
    page.get_by_label("Your own words").fill("private")
    page.get_by_label("Prefer not to say").check()
    press(page, "Finish")
    sees(page, "Thank you")
    person = study.load_data(folder).participants.fillna({"gender": "none"})
    assert person[["age", "gender"]].to_numpy().tolist() == [[31, "none"]]


def test_long_words_and_large_text_stay_on_a_narrow_screen(tmp_path, serve, open_browser):
    folder = make_study(
        tmp_path, language="de", trials=1, title="Vorhersagbarkeitseinschätzung" * 3
    )
    loaded = study.load_study(folder)
    page = visit(open_browser(viewport={"width": 360, "height": 660}), serve(folder).base_url)
    page.evaluate("document.documentElement.style.fontSize = '200%'")

    def onward(key):
        control = named(page, loaded.wording.page[key])
        control.wait_for()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, key
        control.press("Enter")

    onward("agree")
    onward("continue")
    for question in loaded.design.quiz():
        page.get_by_label(question.correct).check()
    onward("quiz_submit")
    page.get_by_role("slider").fill("7")
    for key in ("next", "finish", "next_person", "who_earlier", "go_back"):
        onward(key)
    assert ratings(folder) == [7]


def test_the_sliders_line_shows_in_forced_colours(folder, serve, open_browser):
    context = open_browser(forced_colors="active")
    page = begin(visit(context, serve(folder).base_url), folder)
    picture = imread(BytesIO(page.get_by_role("slider").screenshot()))[..., :3].mean(axis=2)
    assert abs(picture[len(picture) // 2, 100] - picture[0, 100]) > 0.5
