"""The participant's page, in Chromium: each task with each way of answering."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from inducta import study
from tests.study.helpers import LINK, edit, make_study, ratings
from tests.study.pages import (
    PHONE,
    answer_quiz,
    at_trial,
    begin,
    doc_block,
    marks,
    press,
    rate,
    sees,
    visit,
)


def act(page, device, target, across=0.5, down=0.5):
    box = target.bounding_box()
    position = {"x": across * box["width"], "y": down * box["height"]}
    (target.tap if device == "touch" else target.click)(position=position)


@pytest.mark.parametrize("device", ["mouse", "touch"])
def test_a_whole_study_by_pointer(folder, serve, open_browser, device):
    url, settings = serve(folder).base_url, study.load_study(folder).settings
    page = begin(visit(open_browser(**PHONE if device == "touch" else {}), url, **LINK), folder)
    drawn = []
    for number, across in enumerate([0.5, 0.005, 0.995], start=1):
        at_trial(page, number)
        next_button = page.get_by_role("button", name="Next")
        expect(next_button).to_be_disabled()
        expect(next_button).to_be_in_viewport(ratio=1)
        expect(page.get_by_role("slider")).to_have_attribute("aria-valuetext", "No answer yet")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        drawn += marks(page)
        act(page, device, page.get_by_role("slider"), across)
        act(page, device, next_button)
    page.get_by_label("Age").fill("28")
    page.get_by_label("Non-binary").check()
    press(page, "Finish")
    code = settings.prolific.completion_code
    expect(page.locator("#code")).to_have_text(code)
    expect(page.get_by_role("link")).to_have_attribute("href", re.compile(f"prolific.*cc={code}"))

    data = study.load_data(folder)
    assert data.trials["rating"].tolist() == [50, 0, 100]
    assert data.participants[["age", "gender"]].to_numpy().tolist() == [[28, "non-binary"]]
    places = np.c_[(data.points["x"] + 0.25) / 10.5, (4.5 - data.points["y"]) / 9]
    assert np.array(drawn) == pytest.approx(100 * places)


def test_a_whole_study_by_keyboard(folder, serve, open_browser):
    page = visit(open_browser(), serve(edit(folder, ask_age_and_gender=False)).base_url)

    def keys(text):
        for key in text.split():
            page.keyboard.press(key)

    sees(page, "Before you begin")
    keys("Tab Tab Enter")
    sees(page, "Instructions")
    keys("Tab Enter Tab Tab ArrowDown Tab ArrowDown ArrowDown Tab Enter")
    at_trial(page, 1)
    keys("Enter End ArrowLeft Enter Home Enter PageUp Tab Space")
    sees(page, "Thank you")
    expect(page.get_by_role("link")).to_have_count(0)
    assert ratings(folder) == [99, 0, 60]


def test_choosing_and_predicting(tmp_path, serve, open_browser):
    folder = make_study(tmp_path, "prediction", ask_age_and_gender=False)
    page = begin(visit(open_browser(**PHONE), serve(folder).base_url), folder)
    for device, choice, down in [("mouse", "A", 0.25), ("touch", "B", 0.75)]:
        expect(page.locator(".target")).to_have_count(0)
        act(page, device, page.get_by_role("button", name=f"Function {choice}"))
        expect(page.get_by_role("button", name="Next")).to_be_disabled()
        act(page, device, page.locator("svg"), down=down)
        press(page, "Next")
    for key in ["b", "PageUp", "Enter"]:
        page.keyboard.press(key)
    sees(page, "Thank you")
    trials = study.load_data(folder).trials
    assert trials["choice"].tolist() == ["a", "b", "b"]
    assert trials["prediction"].tolist() == pytest.approx([2.25, -2.25, 0.9], abs=0.1)


def test_judging_numbers_with_a_failed_check(tmp_path, serve, open_browser):
    settings = {"examples": [[16, 8]], "attention_checks": 1, "ask_age_and_gender": False}
    folder = make_study(tmp_path, "numbers", **settings)
    page = begin(visit(open_browser(), serve(folder).base_url), folder)
    expect(page.get_by_role("listitem")).to_have_text(["16", "8"])
    page.get_by_role("button", name="No").dblclick()
    for number in (2, 3, 4):
        at_trial(page, number)
        page.keyboard.press("y")
    sees(page, "Thank you")
    data = study.load_data(folder)
    assert data.trials[["set", "yes"]].to_numpy().tolist() == [
        ["16 8", 0],
        ["16 8", 1],
        ["16 8", 1],
    ]
    assert data.participants["flags"].tolist() == ["attention"]


def test_the_task_in_the_docs_runs(tmp_path, serve, open_browser):
    (tmp_path / "dots.py").write_text(doc_block("study-reference.md", "class Dots"))
    (tmp_path / "dots.js").write_text(doc_block("study-reference.md", "export function trial"))
    folder = make_study(tmp_path / "study", str(tmp_path / "dots.py"), ask_age_and_gender=False)
    page = begin(visit(open_browser(), serve(folder).base_url), folder)
    counts = []
    for _ in range(3):
        counts.append(len(marks(page)))
        rate(page, counts[-1])
    sees(page, "Thank you")
    data = study.load_data(study.export(folder, format="psych-ds").folder)
    assert (
        data.trials["estimate"].tolist() == data.points.groupby("trial").size().tolist() == counts
    )


def test_the_researchers_text_stays_text(folder, serve, open_browser):
    text = "</script><img src=x> $title"
    (folder / "consent.md").write_text(f"\t**Bold** {text}")
    page = visit(open_browser(), serve(edit(folder, title=text)).base_url)
    expect(page.locator(".prose")).to_have_text(f"Bold {text}")
    expect(page.locator("strong, img")).to_have_count(1)
    assert page.title() == text


def test_every_screen_is_accessible(folder, serve, open_browser, audit):
    url, codes = serve(folder).base_url, study.load_study(folder).settings.prolific
    page = visit(open_browser(**PHONE), url, **LINK)
    audit(page, "Before you begin")
    press(page, "I do not agree")
    audit(page, "not to take part")
    expect(page.locator("#code")).to_have_text(codes.no_consent_code)
    press(page, "Back")
    press(page, "I agree")
    audit(page, "Instructions")
    press(page, "Continue")
    answer_quiz(page, folder, correct=False)
    expect(page.get_by_role("alert")).to_contain_text("one more try")
    audit(page, "Check your understanding")
    answer_quiz(page, folder)
    audit(page, "How well")
    for rating in (1, 2, 3):
        rate(page, rating)
    audit(page, "Nearly done")
    press(page, "Finish")
    audit(page, "Thank you")
    press(page, "Withdraw")
    assert page.evaluate("axe.run()")["violations"] == []
    press(page, "Delete my answers")
    audit(page, "You have withdrawn")
    assert ratings(folder) == []

    page = visit(page.context, url, PROLIFIC_PID="b" * 24)
    press(page, "I agree")
    press(page, "Continue")
    answer_quiz(page, folder, correct=False)
    expect(page.get_by_role("alert")).to_be_visible()
    answer_quiz(page, folder, correct=False)
    audit(page, "The study ends here")
    expect(page.locator("#code")).to_have_text(codes.failed_comprehension_code)


def test_the_other_tasks_are_accessible(tmp_path, serve, open_browser, audit):
    def open_task(name, task, **values):
        folder = make_study(tmp_path / name, task, **values)
        return begin(visit(open_browser(), serve(folder).base_url), folder)

    page = open_task("a", "prediction")
    audit(page, "Which function")
    press(page, "Function A")
    audit(page, "Where does")
    audit(open_task("b", "numbers"), "Does it accept")
    page = open_task("c", "numbers", response="rating", targets_per_set=1, ask_age_and_gender=False)
    audit(page, "How likely")
    rate(page, 35)
    sees(page, "Thank you")
    assert ratings(tmp_path / "c") == [0.35]
