"""Blocks, feedback, adaptive trials, questionnaires and languages, in Chromium."""

import json
import re
import tomllib

from playwright.sync_api import expect

from inducta import study
from tests.study.helpers import LEARN, LINK, extend, make_study
from tests.study.pages import at_trial, begin, press, sees, visit

EXPERIMENT = """
[[blocks]]
name = "warm"
practice = true
feedback = true
trials = 1
[[blocks]]
name = "test"
trials = 1
break_seconds = 30
instructions = "ЖЖ"

[[questionnaires]]
name = "first"
when = "before"
items = [{ name = "sleep", type = "number", text = "Ж1", min = 0, max = 24 }]
[[questionnaires]]
name = "last"
items = [
    { name = "cues", type = "choice", text = "Ж2", options = ["Ж3", "Ж4"], multiple = true },
    { name = "hard", type = "scale", text = "Ж5", min = 1, max = 7, labels = ["Ж6", "Ж7"] },
    { name = "more", type = "text", text = "Ж8", required = false },
]

[bonus]
per_point = 0.01
currency = "EUR"
"""


def translate(folder):
    """Rewrite texts.toml in a script without Latin letters, that runs from right to left."""

    def foreign(value):
        if isinstance(value, str):
            letters = re.sub(
                r"\{\w+\}|[A-Za-z]", lambda m: m[0] if m[0][1:] else shift(m[0]), value
            )
            return json.dumps(letters, ensure_ascii=False)
        if isinstance(value, list):
            return f"[{', '.join(map(foreign, value))}]"
        return f"{{ {', '.join(f'{key} = {foreign(item)}' for key, item in value.items())} }}"

    def shift(letter):
        return chr(ord("א") + ord(letter.lower()) - ord("a"))

    tables = tomllib.loads((folder / "texts.toml").read_text(encoding="utf-8"))
    tables |= {key: (folder / f"{key}.md").read_text() for key in ("consent", "debrief")}
    lines = [
        f"{key} = {foreign(tables[key])}" for key in tables if key not in ("language", "direction")
    ]
    text = "\n".join(['language = "he"', 'direction = "rtl"', *lines])
    (folder / "texts.toml").write_text(text, encoding="utf-8")
    return study.load_study(folder)


def test_a_whole_experiment_in_another_script(tmp_path, serve, open_browser, audit):
    loaded = translate(extend(make_study(tmp_path, "prediction", title="Ж"), EXPERIMENT))
    words, context = loaded.wording.page, open_browser()
    context.clock.install()
    page = visit(context, serve(tmp_path).base_url, **LINK)

    def onward(key, heading=None):
        control = page.get_by_role("button", name=words[key], exact=True)
        expect(control).to_be_enabled()
        labels = page.eval_on_selector_all("[aria-label]", "all => all.map(e => e.ariaLabel)")
        assert not re.findall("[A-Za-z]{2,}", " ".join([page.inner_text("body"), *labels]))
        if heading:
            audit(page, words[heading])
        control.click()

    def predict():
        page.locator(".choice").first.click()
        page.get_by_role("slider").press("ArrowUp")
        onward("next")

    assert page.evaluate("[document.documentElement.lang, document.dir]") == ["he", "rtl"]
    onward("agree")
    expect(page.locator("figure .point")).to_have_count(60)
    onward("continue", "instructions_heading")
    for question in loaded.design.quiz():
        page.get_by_label(question.correct).check()
    onward("quiz_submit")
    page.get_by_label("Ж1").fill("25")
    onward("continue")
    expect(page.get_by_role("alert")).to_contain_text("24")
    page.get_by_label("Ж1").fill("7.5")
    onward("continue")
    sees(page, words["practice_heading"])
    onward("continue")
    predict()
    expect(page.locator(".truth")).to_be_visible()
    onward("continue", "feedback_heading")
    sees(page, words["break_heading"])
    expect(page.get_by_role("button", name=words["continue"])).to_be_disabled()
    page.clock.fast_forward(30_000)
    onward("continue")
    predict()
    for label in ("Ж3", "Ж4"):
        page.get_by_label(label).check()
    page.get_by_label("6", exact=True).check()
    onward("continue", "questionnaire_heading")
    onward("finish")

    expect(page.locator("#code")).to_be_visible()
    data = study.load_data(tmp_path)
    assert data.participants["score"].tolist() == data.trials["score"].tolist()[1:]
    expect(page.locator("main b")).to_contain_text(f"{data.participants['bonus'][0]:.2f}")
    answers = data.questionnaires.fillna({"answer": "", "value": 0})[["item", "answer", "value"]]
    assert answers.to_numpy().tolist() == [
        ["sleep", "", 7.5],
        ["cues", "Ж3", 0],
        ["cues", "Ж4", 0],
        ["hard", "", 6],
        ["more", "", 0],
    ]


def test_a_german_reader_gets_and_gives_decimal_commas(tmp_path, serve, open_browser):
    item = '{ name = "size", type = "number", text = "Größe", min = 0.5, max = 2.5 }'
    form = f'[[questionnaires]]\nname = "first"\nwhen = "before"\nitems = [{item}]'
    folder = extend(make_study(tmp_path, LEARN, language="de"), form)
    page = visit(open_browser(), serve(folder).base_url)
    press(page, "Ich stimme zu")
    press(page, "Fortfahren")
    for typed, limit in [("0,4", "mindestens 0,5"), ("2,6", "höchstens 2,5")]:
        page.get_by_label("Größe").fill(typed)
        press(page, "Fortfahren")
        expect(page.get_by_role("alert")).to_contain_text(limit)
    page.get_by_label("Größe").fill("1,75")
    with page.expect_response("**/api/questionnaire"):
        press(page, "Fortfahren")
    assert study.load_data(folder).questionnaires["value"].tolist() == [1.75]


def test_feedback_waits_for_the_server_and_is_no_part_of_the_next_time(
    tmp_path, serve, open_browser
):
    folder = make_study(tmp_path, LEARN, feedback=True, trials=2, ask_age_and_gender=False)
    context = open_browser(service_workers="block")
    context.clock.install()
    page = begin(visit(context, serve(folder).base_url), folder)
    page.route("**/api/*", lambda route: route.abort())
    press(page, "Guess 5")
    expect(page.get_by_role("status")).to_contain_text("once you are back online")
    page.reload()
    sees(page, "One moment")
    page.unroute("**/api/*")
    expect(page.locator("#truth")).to_contain_text("You said 5")
    page.reload()
    sees(page, "Not correct")
    page.clock.fast_forward(600_000)
    page.keyboard.press("Enter")
    at_trial(page, 2)
    press(page, "Guess 13")
    sees(page, "Not correct")
    press(page, "Continue")
    sees(page, "Thank you")
    trials = study.load_data(folder).trials
    assert trials[["guess", "reloaded"]].to_numpy().tolist() == [[5, 0], [13, 0]]
    assert trials["rt_ms"][1] < 300_000


def test_an_adaptive_trial_outlasts_a_reload_and_a_failure_has_a_way_on(
    tmp_path, serve, open_browser
):
    folder = make_study(tmp_path, LEARN, staircase=True)
    page = begin(visit(open_browser(), serve(folder).base_url), folder)
    press(page, "Guess 5")
    sees(page, "Level 5")
    page.reload()
    sees(page, "Level 5")
    expect(page.locator("#count")).to_have_text("2 of 3")
    press(page, "Guess 13")
    expect(page.locator("main")).to_contain_text("Your answers so far are safe")
    expect(page.locator("main")).not_to_contain_text("unlucky")
    expect(page.get_by_role("button", name="Try again")).to_be_visible()
