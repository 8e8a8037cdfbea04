"""texts.toml, Markdown and pictures."""

import json
import re
import tomllib

import pytest
from playwright.sync_api import expect

from inducta import InputError, study
from inducta.study.problems import find_problems
from inducta.study.server.markup import Markup
from inducta.study.server.site import Site
from inducta.study.tasks import find_task, installed_paradigms
from inducta.study.texts import PLACEHOLDER, shipped
from inducta.study.wording import PAGE_TEXTS
from tests.study.helpers import edit, extend, make_study
from tests.study.pages import begin, press, sees, visit

TASKS = [name for name, entry in installed_paradigms().items() if entry.load().task]


def rewrite(folder, pattern, new):
    path = folder / "texts.toml"
    text, count = re.subn(pattern, new, path.read_text(encoding="utf-8"), count=1, flags=re.M)
    assert count
    path.write_text(text, encoding="utf-8")
    return study.load_study(folder)


@pytest.mark.parametrize("name", ["page", *TASKS])
def test_german_has_every_text_with_its_placeholders(name):
    beside = PAGE_TEXTS if name == "page" else find_task(name).script
    english, german = (
        {key: set(PLACEHOLDER.findall(str(text))) for key, text in shipped(beside, tag).items()}
        for tag in ("en", "de")
    )
    assert english
    assert german == english


@pytest.mark.parametrize("task", TASKS)
def test_every_task_has_a_picture_and_the_practice_of_a_new_file(tmp_path, task):
    path = study.new_study(tmp_path, task=task, language="de").folder / "study.toml"
    blocks = re.search(r"(?ms)^# \[\[blocks.*?\n\n", path.read_text(encoding="utf-8"))[0]
    loaded = study.load_study(extend(tmp_path, blocks.replace("# ", "")))
    assert find_problems(loaded) == []
    assert Site(loaded).instructions[""]["instructions"]["example"]["stimulus"]
    practice, test = loaded.schedule.session(1).parts.values()
    assert practice.feedback
    assert practice.length < test.length


def test_attention_checks_speak_the_studys_language(tmp_path):
    folder = make_study(tmp_path, "numbers", "de", attention_checks=1)
    checks = [t.instruction for t in study.load_study(folder).design.trials_for(1) if t.instruction]
    assert checks == ["Um zu zeigen, dass Sie mitlesen: Antworten Sie bei dieser Zahl mit Nein."]
    design = rewrite(folder, "^check_yes_no = .*", 'check_yes_no = "Sag Nein."').design
    assert "Sag Nein." in [trial.instruction for trial in design.trials_for(1)]


def test_a_missing_text_is_named(tmp_path):
    german = rewrite(make_study(tmp_path / "de", language="de"), "^agree = .*", "")
    assert "Inducta's own are shown: agree." in find_problems(german)[0]
    assert german.wording.page["agree"] == "Ich stimme zu und nehme teil"
    folder = make_study(tmp_path / "fr", language="fr")
    assert (
        "still has these in English: instructions, " in find_problems(study.load_study(folder))[1]
    )
    with pytest.raises(InputError, match=r"\[predictability\] lacks these texts: check_left\."):
        find_problems(rewrite(folder, "^check_left = .*", ""))


def test_a_consent_text_that_is_still_in_english_is_named(tmp_path):
    folder = make_study(tmp_path, language="fr")
    (folder / "debrief.md").write_text("Merci.")
    problems = "".join(find_problems(study.load_study(folder)))
    assert "The consent text is still in English" in problems
    assert "The debrief" not in problems


@pytest.mark.parametrize(
    ("pattern", "new", "message"),
    [
        ("^agree =", "agre =", "page.agre is not a text. Did you mean agree?"),
        ("^agree = .*", "agree = 3", "page.agree must be words"),
        (r"\{total\}", "{gesamt}", r"page.count has the placeholder \{gesamt\}"),
        ("^correct = .*", 'correct = "No"', r"predictability.questions \(item 1\): correct must"),
        ("^language = .*", 'language = "German"', "language: "),
        ("^language =", "langauge =", "langauge is not a setting"),
    ],
)
def test_a_mistake_in_the_texts_is_named(folder, pattern, new, message):
    with pytest.raises(InputError, match=message):
        find_problems(rewrite(folder, pattern, new))


def test_another_tasks_texts_are_never_shown(folder):
    assert "two different" in study.load_study(edit(folder, task="prediction")).design.say(
        "instructions"
    )


@pytest.mark.parametrize(
    ("markdown", "html"),
    [
        ("Teilnehmer*innen und Forscher*innen", "Teilnehmer*innen und Forscher*innen"),
        ("*Liebe Teilnehmer*innen*", "<em>Liebe Teilnehmer*innen</em>"),
        ("**Teilnehmer*innen**, *a*", "<strong>Teilnehmer*innen</strong>, <em>a</em>"),
        ("这是*重点*内容", "这是<em>重点</em>内容"),
    ],
)
def test_a_star_in_a_word_stays(tmp_path, markdown, html):
    assert Markup(tmp_path).render(markdown) == f"<p>{html}</p>\n"


def test_only_pictures_are_served_and_a_missing_one_is_named(folder, serve):
    (folder / "images").mkdir()
    (folder / "images" / "my plot.png").write_bytes(b"picture")
    (folder / "images" / "notes.txt").write_text("private")
    client = serve(edit(folder, instructions="![A plot](<images/my plot.png>)"))
    assert client.get("images/my%20plot.png").headers["content-type"] == "image/png"
    assert client.get("images/notes.txt").status_code == 404
    with pytest.raises(InputError, match=r"picture plot\.png, which the study does not have"):
        Site(study.load_study(edit(folder, instructions="![A plot](plot.png)")))


def test_the_consent_text_gives_a_duration_that_fits(folder):
    def promised():
        return int(re.search(r"about (\d+) minutes", Site(study.load_study(folder)).consent)[1])

    edit(folder, trials=15)
    assert promised() == 4
    extend(
        folder, '[[blocks]]\nname = "a"\n[[blocks]]\nname = "b"\ntrials = 150\nbreak_seconds = 60'
    )
    assert promised() == 25


def test_the_left_key_chooses_the_left_category_in_hebrew(tmp_path, serve, open_browser):
    folder = make_study(tmp_path, "categories", "he")
    page = begin(visit(open_browser(), serve(folder).base_url), folder)
    first, second = (one.bounding_box()["x"] for one in page.locator(".category").all())
    assert first < second
    page.dispatch_event("body", "keydown", {"key": "\N{HEBREW LETTER KAF}", "code": "KeyF"})
    expect(page.locator(".feedback")).to_be_visible()
    assert study.load_data(folder).trials["response"].tolist() == [0]


OWN_WORDS = """
[conditions.told]
instructions = '''
own "instructions"

in two paragraphs'''
questions = [{ text = "own question", options = ["own right", "own wrong"], correct = "own right" }]
blocks.second.instructions = "own second block"
[[blocks]]
name = "first"
instructions = "own_first_block"
attention_checks = 1
[[blocks]]
name = "second"
[[questionnaires]]
name = "closing"
title = "own heading"
instructions = "own preface"
items = [
  { name = "a", type = "choice", text = "own choice", options = ["own tea", "own milk", "12"] },
  { name = "b", type = "scale", text = "own scale", min = 1, max = 3, labels = ["own 1", "own 3"] },
]
"""


def test_a_translator_needs_only_the_texts_and_the_data_keep_their_words(
    tmp_path, serve, open_browser
):
    own = {"title": "own title", "labels": ["own A", "own B"], "ask_age_and_gender": False}
    folder = extend(make_study(tmp_path, "categories", trials=1, feedback=False, **own), OWN_WORDS)
    before = study.load_study(folder)
    assert find_problems(before) == []
    [note] = find_problems(rewrite(folder, r"^# \[translations]", "[translations]"))
    lacking = tomllib.loads(note.partition("\n")[2])
    assert len(lacking) == 17
    lines = [f"{json.dumps(key)} = {json.dumps(key.replace('own', 'neu'))}" for key in lacking]
    after = rewrite(folder, r"^\[translations]", "\n".join(["[translations]", *lines]))
    assert find_problems(after) == []
    assert after.design.fingerprint() == before.design.fingerprint()
    assert Site(after).task_version != Site(before).task_version

    page = visit(open_browser(), serve(folder).base_url)
    press(page, "I agree")
    for words, ticks, onward in [
        ("in two paragraphs", [], "Continue"),
        ("neu question", ["neu right"], "Check my answers"),
        ("neu_first_block", [], "Continue"),
        ("Which category", [], "neu A"),
        ("reading, choose neu", [], "neu A"),
        ("neu second block", [], "Continue"),
        ("Which category", [], "neu B"),
        ("neu preface", ["neu milk", "3"], "Continue"),
    ]:
        expect(page.locator("main")).to_contain_text(words)
        assert "own" not in page.locator("body").inner_text() + page.title()
        for label in ticks:
            page.get_by_label(label, exact=True).check()
        page.get_by_role("button", name=onward).press("Enter")
    sees(page, "Thank you")
    answers = study.load_data(folder).questionnaires
    assert (answers["answer"].iloc[0], answers["value"].iloc[1]) == ("own milk", 3)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('"My titel" = "Titel"', 'has "My titel", which .* Did you mean "My title"'),
        ('"My title" = "{name}"', r'"My title" has the placeholder \{name\}'),
        ('"My title" = 3', "translations.My title: should be a valid string"),
    ],
)
def test_a_mistake_in_the_translations_is_named(tmp_path, line, message):
    folder = make_study(tmp_path, language="fr", title="My title")
    assert find_problems(study.load_study(folder))[2].endswith('\n"My title" = ""')
    with pytest.raises(InputError, match=message):
        find_problems(rewrite(folder, r"^\[translations]", f"[translations]\n{line}"))
