"""Drive the participant's page as a person would."""

from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import expect

from inducta import study

PHONE = {
    "viewport": {"width": 360, "height": 660},
    "device_scale_factor": 3,
    "is_mobile": True,
    "has_touch": True,
}
expect.set_options(timeout=30_000)


def visit(context, url, **link):
    page = context.new_page()
    page.goto(f"{url}?{urlencode(link)}" if link else str(url))
    return page


def press(page, name):
    page.bring_to_front()
    page.get_by_role("button", name=name).click()


def sees(page, heading):
    expect(page.get_by_role("heading", level=1)).to_contain_text(heading)


def at_trial(page, number):
    expect(page.locator("#count")).to_contain_text(f"{number} of ")


def answer_quiz(page, folder, correct=True):
    for question in study.load_study(folder).design.quiz():
        wrong = next(option for option in question.options if option != question.correct)
        page.get_by_label(question.correct if correct else wrong, exact=True).check()
    press(page, "Check my answers")


def begin(page, folder):
    press(page, "I agree")
    press(page, "Continue")
    if study.load_study(folder).design.quiz():
        answer_quiz(page, folder)
    at_trial(page, 1)
    return page


def rate(page, rating):
    page.get_by_role("slider").fill(str(rating))
    press(page, "Next")


def marks(page):
    """Where each point is drawn."""
    return page.locator(".point").evaluate_all(
        "points => points.map(p => ['cx', 'cy'].map(a => parseFloat(p.getAttribute(a))))"
    )


def doc_block(page, words):
    """The block of code in a page of the docs that holds these words."""
    text = (Path(__file__).parents[2] / "docs" / page).read_text(encoding="utf-8")
    return next(block.partition("\n")[2] for block in text.split("```")[1::2] if words in block)
