"""texts.toml, Markdown and pictures."""

import re

import pytest

from inducta import InputError, study
from inducta.study.problems import find_problems
from inducta.study.server.markup import Markup
from inducta.study.server.site import Site
from inducta.study.tasks import find_task, installed_paradigms
from inducta.study.texts import PLACEHOLDER, shipped
from inducta.study.wording import PAGE_TEXTS
from tests.study.helpers import edit, extend, make_study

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
