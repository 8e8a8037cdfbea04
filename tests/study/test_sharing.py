"""Several people at one browser, one person at two, and the researcher's preview, in Chromium."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from inducta import study
from tests.browser import QUIET, chromium_path
from tests.study.helpers import LEARN, LINK, Participant, edit, extend, make_study, ratings
from tests.study.pages import answer_quiz, at_trial, begin, press, rate, sees, visit

LAB = {"PROLIFIC_PID": "lab01", "SESSION_ID": "secret"}


@pytest.fixture
def folder(tmp_path):
    return make_study(tmp_path / "study", trials=2, ask_age_and_gender=False)


def withdrawal(page):
    return page.get_by_role("button", name="Withdraw")


def test_the_next_person_starts_as_themselves_and_the_first_can_return(folder, serve, open_browser):
    url = str(serve(folder).base_url)
    page = begin(visit(open_browser(), url), folder)
    rate(page, 10)
    page.reload()
    at_trial(page, 2)

    page.goto(url)
    sees(page, "Who is taking part")
    expect(withdrawal(page)).to_have_count(0)
    press(page, "I am new")
    begin(page, folder)
    rate(page, 81)
    rate(page, 82)
    press(page, "Start for the next person")
    sees(page, "Who is taking part")

    page = visit(page.context, url)
    press(page, "I have been here before")
    page.get_by_role("button", name="That was me").last.click()
    at_trial(page, 2)
    rate(page, 20)
    sees(page, "Thank you")
    data = study.load_data(folder)
    assert data.trials[["rating", "reloaded"]].to_numpy().tolist() == [
        [10, 0],
        [20, 1],
        [81, 0],
        [82, 0],
    ]
    assert data.participants["earlier_in_browser"].tolist() == [0, 1]
    press(page, "Withdraw")
    expect(page.get_by_role("dialog")).to_contain_text("payment or credit")
    press(page, "Delete my answers")
    sees(page, "You have withdrawn")
    assert ratings(folder) == [81, 82]


@pytest.mark.parametrize(
    ("first", "second", "heading"),
    [
        ({}, {}, "Who is taking part"),
        (LAB, {"PROLIFIC_PID": "lab02", "SESSION_ID": "other"}, "we cannot go on"),
    ],
    ids=["plain", "personal"],
)
def test_the_back_button_leads_to_nobody_elses_record(
    folder, serve, open_browser, first, second, heading
):
    url = str(serve(folder).base_url)
    page = begin(visit(open_browser(), url, **first), folder)
    rate(page, 10)
    page.goto(f"{url}?{urlencode(second)}".rstrip("?"))
    if not second:
        press(page, "I am new")
    begin(page, folder)
    for move in (page.go_back, page.reload):
        move()
        sees(page, heading)
        expect(withdrawal(page)).to_have_count(0)
    page.go_forward()
    at_trial(page, 1)
    page.goto(f"{url}?{urlencode(first)}".rstrip("?"))
    if not first:
        press(page, "I have been here before")
        page.get_by_role("button", name="That was me").last.click()
    at_trial(page, 2)
    page.goto("about:blank")
    page.go_back()
    at_trial(page, 2)


def test_a_page_from_the_back_forward_cache_is_loaded_anew(folder, serve, browser):
    url = str(serve(folder).base_url)
    # Playwright turns this cache off unless told otherwise.
    with browser.browser_type.launch(
        executable_path=chromium_path(),
        args=QUIET,
        ignore_default_args=["--disable-back-forward-cache"],
    ) as caching:
        context = caching.new_context()
        context.add_init_script(
            "addEventListener('pageshow', (event) => event.persisted && sessionStorage.restored++);"
            "sessionStorage.restored ??= 0;"
        )
        page = begin(visit(context, url), folder)

        def back():
            with page.expect_event("load"):
                page.evaluate("setTimeout(() => history.back(), 50)")

        page.goto(f"{url}page.css")
        back()
        with page.expect_response("**/api/answers"):
            rate(page, 10)
        assert study.load_data(folder).trials["reloaded"].tolist() == [1]

        page.goto(f"{url}?from=poster")
        press(page, "I am new")
        begin(page, folder)
        back()
        sees(page, "Who is taking part")
        expect(withdrawal(page)).to_have_count(0)
        assert page.evaluate("sessionStorage.restored") == "2"


def test_after_a_failed_check_the_next_person_can_start(folder, serve, open_browser):
    page = visit(open_browser(), serve(folder).base_url)
    press(page, "I agree")
    press(page, "Continue")
    answer_quiz(page, folder, correct=False)
    expect(page.get_by_role("alert")).to_be_visible()
    answer_quiz(page, folder, correct=False)
    press(page, "Start for the next person")
    press(page, "I am new")
    sees(page, "Before you begin")


def test_a_guessed_link_opens_nothing_in_the_same_browser(folder, serve, open_browser):
    url, home = serve(edit(folder, contact="lab@example.org")).base_url, open_browser()
    begin(visit(home, url, **LAB), folder).close()
    sees(visit(home, url), "Before you begin")
    for guess in [{"PROLIFIC_PID": "lab01"}, LAB | {"SESSION_ID": "wrong"}]:
        page = visit(home, url, **guess)
        sees(page, "we cannot go on")
        expect(page.locator("main")).to_contain_text("lab@example.org")
        expect(page.locator("main")).not_to_contain_text("Prolific")
        expect(withdrawal(page)).to_have_count(0)
    page.route("**/api/*", lambda route: route.abort())
    page.reload()
    expect(page.get_by_role("status")).to_contain_text("No connection")
    sees(page, "One moment")
    at_trial(visit(home, url, **LAB), 1)


def test_dead_ends_tell_someone_from_prolific_what_to_do(folder, serve, open_browser):
    client = serve(edit(folder, cap=1))
    page = begin(visit(open_browser(), client.base_url, **LINK), folder)
    press(page, "Withdraw")
    expect(page.get_by_role("dialog")).to_contain_text("no longer match a payment")
    page = visit(page.context, client.base_url, **LINK | {"SESSION_ID": "c" * 24})
    rate(page, 1)
    rate(page, 2)
    sees(page, "Thank you")
    for change, words in [("STUDY_ID", "already taken part"), ("PROLIFIC_PID", "is full")]:
        link = LINK | {"SESSION_ID": "d" * 24, change: "d" * 24}
        main = visit(page.context, client.base_url, **link).locator("main")
        for part in (words, "return your submission", "message the researcher"):
            expect(main).to_contain_text(part)


def test_a_crowd_past_the_rate_is_asked_to_wait(folder, serve, open_browser):
    client = serve(edit(folder, signups_per_minute=1))
    Participant(client, folder).do("consent")
    page = visit(open_browser(), client.base_url)
    press(page, "I agree")
    expect(page.get_by_role("status")).to_contain_text("Many people")
    with closing(sqlite3.connect(folder / "study.db")) as db, db:
        db.execute("UPDATE study SET signups_since = signups_since - 60")
    sees(page, "Instructions")


def test_a_choice_stands_in_every_browser(tmp_path, serve, open_browser):
    folder = make_study(tmp_path, "prediction", trials=2)
    url = serve(folder).base_url
    first = begin(visit(open_browser(), url, **LINK), folder)
    offline = visit(open_browser(), url, **LINK)
    at_trial(offline, 1)
    offline.route("**/api/*", lambda route: route.abort())
    with first.expect_response("**/api/commit"):
        press(first, "Function A")
    sees(visit(open_browser(), url, **LINK), "Where does")

    press(offline, "Function B")
    offline.get_by_role("slider").press("PageUp")
    press(offline, "Next")
    at_trial(offline, 2)
    offline.unroute("**/api/*")
    at_trial(offline, 1)
    offline.get_by_role("slider").press("PageDown")
    size = offline.locator(".plot > svg").bounding_box()
    with offline.expect_response("**/api/answers"):
        press(offline, "Next")
    row = study.load_data(folder).trials.iloc[0]
    assert (row["choice"], row["prediction"], row["reloaded"]) == ("a", -0.9, 1)
    assert [row["plot_width"], row["plot_height"]] == [round(size["width"]), round(size["height"])]


def test_someone_midway_in_the_first_release_can_finish(tmp_path, serve, open_browser):
    """The files are from that release: one answer stored, and one still in the browser."""
    here = Path(__file__).parent
    shutil.copy(here / "midway_0001.toml", tmp_path / "study.toml")
    for name in ("consent.md", "debrief.md"):
        (tmp_path / name).write_text("Some words.")
    with closing(sqlite3.connect(tmp_path / "study.db")) as db:
        db.executescript((here / "midway_0001.sql").read_text())
        drawn = json.loads(db.execute("SELECT trials FROM plans").fetchone()[0])
    url = str(serve(tmp_path).base_url)
    kept = json.loads((here / "midway_0001.json").read_text()).items()
    origin = {"origin": url[:-1], "localStorage": [{"name": k, "value": v} for k, v in kept]}
    page = visit(open_browser(storage_state={"origins": [origin]}), url)
    press(page, "I have been here before")
    press(page, "That was me")
    at_trial(page, 3)
    press(page, "Function B")
    page.get_by_role("slider").press("PageDown")
    press(page, "Next")
    press(page, "Finish")
    sees(page, "Thank you")
    data = study.load_data(tmp_path)
    assert data.participants["status"].tolist() == ["complete"]
    assert data.trials["prediction"].tolist() == [0.9, 0.9, -0.9]
    assert data.trials["truth"].tolist() == [
        t["answer"][s] for t, s in zip(drawn, "aab", strict=True)
    ]


def test_each_preview_starts_at_once_and_shows_every_ending(folder, serve, open_browser):
    extend(folder, "[conditions.few]\nn = 2\n[conditions.many]\nn = 7\n")
    url, home, settings = serve(folder).base_url, open_browser(), study.load_study(folder).settings
    first = begin(visit(home, url, preview=settings.preview_key), folder)
    second = visit(home, url, preview=settings.preview_key)
    sees(second, "Before you begin")
    codes = settings.prolific
    for ending, code in [
        ("Completed", codes.completion_code),
        ("No consent", codes.no_consent_code),
        ("Failed the comprehension check", codes.failed_comprehension_code),
    ]:
        second.get_by_label("Ending").select_option(ending)
        expect(second.locator("#code")).to_have_text(code)
    with second.expect_navigation(url="**condition=many*"):
        second.get_by_label("Condition").select_option("many")
    sees(second, "Before you begin")
    expect(begin(second, folder).locator(".point")).to_have_count(7)
    first.reload()
    at_trial(first, 1)


@pytest.mark.parametrize(
    ("old", "new", "steps", "named"),
    [
        ("stimulus.level}", "stimulos.level}", 2, "learn.js, line 5: ReferenceError: stimulos"),
        ("const option =", "const option", 0, "learn.js, line 4: SyntaxError"),
        ("respond({ guess })", "respond({ gess: guess })", 3, "response.guess: Field required"),
    ],
    ids=["error", "syntax", "response"],
)
def test_a_fault_in_the_script_is_named(
    tmp_path, serve, open_browser, caplog, old, new, steps, named
):
    folder = make_study(tmp_path, LEARN)
    for file, slip in [("learn.js", (old, new)), ("learn.py", ('"level": "The', '"levl": "The'))]:
        (folder / file).write_text((folder / file).read_text().replace(*slip))
    key = study.load_study(folder).settings.preview_key
    context = open_browser(errors_expected=True)
    with context.expect_event("response", lambda reply: reply.url.endswith("api/fault")):
        page = visit(context, serve(folder).base_url, preview=key)
        for name in ["I agree", "Continue", "Guess 0"][:steps]:
            press(page, name)
    expect(page.locator("main")).to_contain_text(named)
    expect(page.locator("footer")).to_contain_text("columns names 'levl'")
    assert named in caplog.text
