"""The task in a real browser."""

from playwright.sync_api import expect

from inducta import study
from tests.browser import browser as browser
from tests.study.conftest import open_browser as open_browser
from tests.study.conftest import serve as serve
from tests.study.helpers import extend, make_study
from tests.study.pages import PHONE, begin, press, sees, visit


def right_label(page, design):
    """Read the object off the page, and apply the first participant's rule of type I to it."""
    looks = page.locator(".object").get_attribute("aria-label").split(", ")
    values, swapped = design.assignment(1)
    return int(design.say(values[0][1][1]) in looks) ^ swapped


def test_learning_by_keyboard_to_the_criterion(tmp_path, serve, open_browser):
    folder = make_study(tmp_path / "study", "categories", rule=1, trials=20)
    extend(folder, '[[blocks]]\nname = "learn"\ncriterion = { correct = 2 }\n')
    extend(folder, '[[blocks]]\nname = "next"\nshapes = ["star", "moon"]\ntrials = 1\n')
    design, client = study.load_study(folder).design, serve(folder)
    page = begin(visit(open_browser(), client.base_url), folder)
    given = []
    for wrong in (1, 0, 0):
        sees(page, "Which category")
        right = right_label(page, design)
        given.append(right ^ wrong)
        page.keyboard.press("fj"[given[-1]])
        sees(page, "Not correct" if wrong else "Correct")
        expect(page.locator(".verdict-category")).to_have_text(f"Its category is {'AB'[right]}")
        press(page, "Continue")
    sees(page, "A new rule begins")
    page.reload()
    sees(page, "A new rule begins")
    trials = study.load_data(folder).trials
    assert trials["response"].tolist() == given
    assert trials["correct"].tolist() == [0, 1, 1]


def test_in_german_on_a_phone(tmp_path, serve, open_browser):
    features = ["frame", "shape", "size", "fill"]
    folder = make_study(tmp_path / "study", "categories", "de", rule=1, features=features)
    design = study.load_study(folder).design
    page = visit(open_browser(**PHONE), serve(folder).base_url)
    press(page, "Ich stimme zu und")
    expect(page.get_by_text("Rahmen, Form, Größe, Füllung")).to_be_visible()
    press(page, "Fortfahren")
    for question in design.quiz():
        page.get_by_label(question.correct, exact=True).check()
    page.locator("button.primary").click()
    sees(page, "Zu welcher Kategorie")
    button = page.locator(".category").nth(right_label(page, design))
    expect(button).to_be_in_viewport(ratio=1)
    expect(page.locator(".object")).to_be_in_viewport(ratio=1)
    button.tap()
    sees(page, "Richtig")
