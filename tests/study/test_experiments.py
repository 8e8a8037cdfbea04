"""Feedback, criteria, adaptive trials and questionnaires, through the server."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from inducta import InputError, study
from inducta.study.problems import find_problems
from inducta.study.store.database import prepare
from tests.study.helpers import LEARN, LINK, Participant, Server, edit, extend, make_study

FORM = """
[[questionnaires]]
name = "closing"
items = [
    { name = "cues", type = "choice", text = "?", options = ["Shape", "=Noise"], multiple = true },
    { name = "hard", type = "scale", text = "Hard?", min = 1, max = 7, labels = ["No", "Very"] },
    { name = "sleep", type = "number", text = "Sleep?", min = 0, max = 24 },
    { name = "more", type = "text", text = "More?", required = false },
]
"""
ANSWERS = {"cues": ["Shape", "=Noise"], "hard": 3, "sleep": 7.5, "more": None}


def parity(trial):
    return trial["stimulus"]["level"] % 2


def test_the_truth_follows_the_stored_response_and_there_is_no_second_try(tmp_path, serve):
    folder = extend(make_study(tmp_path, LEARN, feedback=True), "[bonus]\nper_point = 0.25")
    person = Participant(serve(folder), folder).begin()
    trials = person.state["trials"]
    assert "truth" not in json.dumps([person.state, person.do("progress", {"known": 0})])
    told = person.respond(0, 3, guess=5).json()["feedback"]
    assert (told["truth"], told["correct"]) == ({"truth": parity(trials[0])}, False)
    assert person.respond(0, 3, guess=parity(trials[0])).json()["feedback"] == told
    assert person.do("resume")["feedback"] == told
    for position in (1, 2):
        told = person.respond(position, 3, guess=parity(trials[position])).json()["feedback"]
    assert (told["points"], told["score"], person.do("finish")["bonus"]) == (1, 2, 0.5)
    assert study.load_data(folder).participants["bonus"].tolist() == [0.5]


def test_a_criterion_ends_its_block_and_nothing_past_it_is_taken(tmp_path, serve, database):
    blocks = """
        [[blocks]]
        name = "train"
        trials = 30
        criterion = { correct = 2 }
        [[blocks]]
        name = "test"
    """
    folder = extend(make_study(tmp_path, LEARN, database=database), blocks)
    person = Participant(serve(folder), folder).begin()
    trials = person.state["trials"]
    assert (len(trials), person.state["total"]) == (1, 33)
    both = [{"position": i, "response": {"guess": 0}, "rt_ms": 1} for i in (0, 1)]
    assert person.post("answers", {"answers": both}).status_code == 409
    for position, right in enumerate([True, False, True, True]):
        guess = parity(trials[position]) if right else 5
        reply = person.respond(position, len(trials), guess=guess).json()
        trials += reply["trials"]
        assert person.post("finish").status_code == 409
    assert (reply["more"], reply["total"]) == (False, 7)
    assert person.do("resume")["trials"] == trials
    for position in (4, 5, 6):
        person.respond(position, guess=5)
    assert person.do("finish")["code"]
    data = study.load_data(folder).trials
    assert data["block"].tolist() == ["train"] * 4 + ["test"] * 3
    assert data["level"].tolist() == [trial["stimulus"]["level"] for trial in trials]


def test_racing_browsers_get_the_same_adaptive_trial(tmp_path, serve, database):
    folder = make_study(tmp_path, LEARN, staircase=True, database=database)
    person = Participant(serve(folder), folder).begin()
    other = Participant(serve(folder), folder)
    other.headers = person.headers
    levels = [0]
    for position in range(3):

        def send(guess, position=position):
            return (person, other)[guess % 2].respond(position, position + 1, guess=guess).json()

        with ThreadPoolExecutor(6) as pool:
            replies = list(pool.map(send, range(1, 7)))
        assert replies == replies[:1] * 6
        levels += [trial["stimulus"]["level"] for trial in replies[0]["trials"]]
    assert person.do("finish")["code"]
    data = study.load_data(folder).trials
    assert data["level"].tolist() == levels == [0, *data["guess"].cumsum()[:2]]


def test_a_task_that_raises_stops_one_person_and_keeps_their_response(tmp_path, serve, caplog):
    folder = make_study(tmp_path, LEARN, staircase=True)
    client = serve(folder)
    unlucky, other = (Participant(client, folder).begin() for _ in range(2))
    reply = unlucky.respond(0, 1, guess=13).json()
    assert (reply["reason"], reply["detail"]) == ("failure", "")
    assert "learn.py, line" in caplog.text
    assert "RuntimeError: unlucky" in caplog.text
    assert other.respond(0, 1, guess=2).json()["trials"][0]["stimulus"] == {"level": 2}
    assert study.load_data(folder).trials["guess"].tolist() == [13, 2]


def test_each_block_takes_its_own_kind_of_response(tmp_path, serve):
    blocks = '[[blocks]]\nname = "a"\n[[blocks]]\nname = "b"\nresponse = "rating"\n'
    folder = extend(make_study(tmp_path, "numbers", targets_per_set=1), blocks)
    person = Participant(serve(folder), folder).begin()
    assert person.respond(0, rating=0.5).status_code == 422
    assert person.respond(0, yes=True).status_code == 200
    assert person.respond(1, yes=True).status_code == 422
    assert person.respond(1, rating=0.5).status_code == 200
    trials = study.load_data(folder).trials[["yes", "rating"]].fillna(-1)
    assert trials.to_numpy().tolist() == [[1, -1], [-1, 0.5]]


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_questionnaires_have_a_table_of_their_own(folder, serve, format):
    person = Participant(serve(extend(folder, FORM)), folder, **LINK).begin()
    for position in range(3):
        person.answer(position)
    assert person.post("finish").status_code == 409
    wrong = [{"cues": []}, {"cues": ["Size"]}, {"cues": [["Shape"]]}, {"hard": 8}, {"hard": 2.5}]
    wrong += [{"hard": True}, {"sleep": None}, {"sleep": "7"}, {"more": "x" * 2001}, {"other": 1}]
    for change in wrong:
        sent = {"name": "closing", "answers": ANSWERS | change}
        assert person.post("questionnaire", sent).status_code == 422, change
    person.do("questionnaire", {"name": "closing", "answers": ANSWERS})
    person.do("questionnaire", {"name": "closing", "answers": ANSWERS | {"hard": 7}})
    assert person.do("finish")["code"]
    table = study.load_data(study.export(folder, format=format).folder).questionnaires
    assert table["item"].tolist() == ["cues", "cues", "hard", "sleep", "more"]
    assert table["answer"].dropna().str.lstrip("'").tolist() == ["Shape", "=Noise"]
    assert table["value"].dropna().tolist() == [3, 7.5]
    person.do("withdraw")
    assert study.load_data(folder).questionnaires.empty


def test_answers_to_a_questionnaire_fix_the_design_too(folder, serve):
    person = Participant(serve(extend(folder, FORM)), folder).begin()
    person.do("questionnaire", {"name": "closing", "answers": ANSWERS})
    with pytest.raises(InputError, match="conditions was not set"):
        prepare(study.load_study(extend(folder, "[conditions.a]\n[conditions.b]\n")))


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ('type = "scale"', "needs whole numbers for min and max"),
        ('type = "scale", min = 0, max = 100', "at most 11 steps"),
        ('type = "scale", min = 1, max = 5, labels = ["a"]', "two ends, or all 5"),
        ('type = "choice", options = ["a"]', "at least two options"),
        ('type = "text", options = ["a", "b"]', "takes no options"),
        ('type = "likert"', "'choice', 'scale', 'number' or 'text'"),
        ('type = "text", requird = false', "Did you mean required"),
    ],
)
def test_a_mistake_in_an_item_is_named(folder, item, message):
    extend(
        folder, f'[[questionnaires]]\nname = "q"\nitems = [{{ name = "a", text = "?", {item} }}]'
    )
    with pytest.raises(InputError, match=rf"questionnaires \(item 1\).items \(item 1\).*{message}"):
        study.load_study(folder)


def rewrite(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_misspelt_column_is_named_and_the_response_is_exported_anyway(tmp_path, serve):
    folder = make_study(tmp_path, LEARN)
    rewrite(folder / "learn.py", '"guess": "The guess"', '"gues": "The guess"')
    with Server(folder) as server:
        warning = next(line for line in server.process.stdout if line.startswith("Warning"))
    assert "columns names 'gues'" in warning
    assert "Did you mean 'guess'?" in warning
    Participant(serve(folder), folder).begin().respond(0, guess=4)
    assert study.load_data(study.export(folder).folder).trials["guess"].tolist() == [4]


def test_a_task_that_cannot_draw_is_refused_with_its_line(tmp_path):
    folder = make_study(tmp_path, LEARN)
    rewrite(folder / "learn.py", "level % 2", "(level % 0)")
    with pytest.raises(InputError, match=r"learn\.py, line \d+: ZeroDivisionError"):
        find_problems(study.load_study(folder))


@pytest.mark.parametrize("file", ["learn.py", "learn.js"])
def test_an_edit_to_the_task_shows_in_the_data(tmp_path, serve, file):
    folder = make_study(tmp_path, LEARN)
    midway = Participant(serve(folder), folder).begin()
    midway.respond(0, guess=1)
    (folder / file).write_text((folder / file).read_text() + "\n")
    midway.client = serve(folder)
    midway.respond(1, guess=1)
    Participant(midway.client, folder).begin().respond(0, guess=1)
    before, both, after = study.load_data(folder).trials["task_version"]
    assert before != after
    assert both == f"{before}+{after}"
    assert "changed in mid-study" in repr(study.status(folder))


def test_an_age_under_the_minimum_is_flagged(folder, serve):
    client = serve(folder)
    for age in (15, 18):
        Participant(client, folder).complete(age=age)
    assert study.load_data(folder).participants["flags"].tolist() == ["under_age", ""]
    assert not study.status(edit(folder, minimum_age=14)).flagged
