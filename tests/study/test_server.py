import hashlib
import json
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from inducta import study
from inducta.study.store import actions, arrivals, places
from tests.study.helpers import LINK, PID, SESSION, Participant, edit, make_study, ratings


def test_what_was_shown_is_what_is_stored(folder, serve, database):
    client = serve(edit(folder, database=database))
    person = Participant(client, folder, **LINK)
    ending = person.complete(age=31, gender="woman")
    assert ending["code"] == study.load_study(folder).settings.prolific.completion_code
    data = study.load_data(folder)
    assert data.trials[["trial", "rating", "rt_ms"]].to_numpy().tolist() == [
        [1, 0, 900],
        [2, 1, 900],
        [3, 2, 900],
    ]
    stored = [points[["x", "y"]].to_dict("list") for _, points in data.points.groupby("trial")]
    assert stored == [trial["stimulus"] for trial in person.state["trials"]]
    row = data.participants.iloc[0]
    assert (row["status"], row["age"], row["gender"], row["flags"]) == ("complete", 31, "woman", "")


@pytest.mark.parametrize(
    ("task", "keys"),
    [
        ("predictability", {"x", "y"}),
        ("prediction", {"a", "b", "x", "y", "target"}),
        ("numbers", {"examples", "target"}),
    ],
)
def test_the_browser_gets_no_parameter_answer_or_code(tmp_path, serve, task, keys):
    folder = make_study(tmp_path, task, seed=987654321, attention_checks=1)
    client = serve(folder)
    state = Participant(client, folder).begin().state
    seen = set()
    json.loads(json.dumps(state["trials"]), object_hook=seen.update)
    assert seen == keys | {"stimulus", "instruction"}

    page = client.get("").text
    public = json.loads(page.split('id="study">')[1].split("</script>")[0])
    reading = Participant(client, folder).do("consent")
    assert all(set(question) == {"text", "options"} for question in reading["questions"])
    assert "questions" not in public["texts"]["task"]
    sent = (
        page
        + json.dumps([state, reading])
        + "".join(client.get(name).text for name in public["files"])
    )
    settings = study.load_study(folder).settings
    codes = [value for key, value in settings.prolific if key.endswith("code")]
    for secret in [*codes, settings.preview_key, "987654321", "matern", "this study was about"]:
        assert secret not in sent
    for name in [
        "study.toml",
        "study.db",
        "texts.toml",
        "debrief.md",
        "docs",
        "openapi.json",
        "%2e%2e/task.py",
    ]:
        assert client.get(name).status_code == 404


def test_the_code_waits_for_every_response(folder, serve):
    person = Participant(serve(folder), folder)
    person.do("consent")
    assert person.post("finish").status_code == person.answer(0).status_code == 409
    person.begin()
    for position in range(3):
        assert person.post("finish").status_code == 409
        person.answer(position)
    assert "code" not in person.do("resume")
    assert person.do("finish")["code"] == person.do("resume")["code"]


def test_each_ending_has_its_own_code(folder, serve):
    client, codes = serve(folder), study.load_study(folder).settings.prolific
    assert Participant(client, folder).do("decline", LINK)["code"] == codes.no_consent_code
    assert PID.encode() not in b"".join(path.read_bytes() for path in folder.glob("study.db*"))

    person = Participant(client, folder, **LINK)
    person.do("consent")
    wrong = [(choice + 1) % 3 for choice in person.right]
    for _ in range(2):  # A request that is sent again is not a second try.
        state = person.do("comprehension", {"attempt": 1, "choices": wrong})
        assert (state["stage"], state["tries"]) == ("instructions", 1)
    state = person.do("comprehension", {"attempt": 2, "choices": wrong})
    assert state["code"] == codes.failed_comprehension_code
    again = person.do("comprehension", {"attempt": 2, "choices": person.right})
    elsewhere = Participant(client, folder, **LINK).do("consent")
    assert again["stage"] == elsewhere["stage"] == "failed_comprehension"


def test_the_first_answer_stands(folder, serve, database):
    person = Participant(serve(edit(folder, database=database)), folder).begin()
    assert person.answer(0, rating=11).json() == person.answer(0, rating=99).json()
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda _: person.answer(1, rating=22).json(), range(8)))
    assert replies == [{"answered": 2}] * 8
    assert ratings(folder) == [11, 22]


def test_an_id_alone_gives_nothing(folder, serve):
    client = serve(folder)
    owner = Participant(client, folder, **LINK).begin()
    owner.answer(0)
    for session in ["", "another", SESSION[:-1], "{{%SESSION_ID%}}", "é"]:
        other = Participant(client, folder, PROLIFIC_PID=PID, SESSION_ID=session)
        assert other.post("resume", other.link).status_code == 403
        assert other.post("consent", other.link).status_code == 403
        assert other.answer(1).status_code == other.post("withdraw").status_code == 401

    second = Participant(client, folder, **LINK)
    state = second.do("resume")
    assert (state["answered"], state["trials"]) == (1, owner.state["trials"])
    assert second.post("withdraw").status_code == 403
    assert second.answer(1).status_code == owner.answer(2).status_code == 200
    assert len(study.load_data(folder).participants) == 1


def test_without_a_session_id_only_the_token_resumes(folder, serve):
    client = serve(folder)
    first = Participant(client, folder, PROLIFIC_PID=PID).begin()
    assert Participant(client, folder).post("resume", first.link).status_code == 403
    assert first.do("resume")["stage"] == "trials"


@pytest.mark.parametrize("unfilled", ["{{%PROLIFIC_PID%}}", "%7B%7B%PROLIFIC_PID%%7D%7D", " "])
def test_a_placeholder_is_never_an_identity(folder, serve, unfilled):
    client = serve(folder)
    link = {"PROLIFIC_PID": unfilled, "SESSION_ID": "same"}
    Participant(client, folder, **link).begin()
    assert Participant(client, folder, **link).do("resume") == {"stage": "consent"}
    assert study.load_data(folder).participants["flags"].tolist() == ["unfilled_link"]


def test_a_study_can_insist_on_prolific(folder, serve):
    client = serve(edit(folder, required=True))
    assert Participant(client, folder).post("consent").status_code == 403
    assert Participant(client, folder, **LINK | {"PROLIFIC_PID": "0abc1"}).complete()["code"]
    assert study.load_data(folder).participants["flags"].tolist() == ["unusual_id"]


def test_a_labs_own_link_is_not_flagged_or_sent_to_prolific(folder, serve):
    client, link = serve(folder), {"PROLIFIC_PID": "lab01", "SESSION_ID": "x7Kq"}
    assert not Participant(client, folder, **link).complete()["prolific"]
    assert Participant(client, folder, **link).do("resume")["stage"] == "complete"
    people = study.load_data(folder).participants
    assert people[["source", "flags"]].to_numpy().tolist() == [["link", ""]]


def test_previews_take_no_place_and_stay_out_of_the_data(folder, serve):
    client = serve(edit(folder, cap=1, preview_ids=["mine"]))
    key = study.load_study(folder).settings.preview_key
    assert Participant(client, folder).post("consent", {"preview": "guess"}).status_code == 403
    for link in [{"preview": key}, *({"PROLIFIC_PID": "mine", "SESSION_ID": s} for s in "12")]:
        assert Participant(client, folder, **link).complete()["preview"]
    Participant(client, folder, **LINK).complete()
    assert (len(ratings(folder)), study.status(folder).previews) == (3, 3)
    assert ratings(edit(folder, preview_ids=["mine", PID])) == []


def test_the_cap_frees_abandoned_places(folder, serve, database, monkeypatch):
    client = serve(edit(folder, cap=2, database=database))
    Participant(client, folder).complete()
    leaver, late = Participant(client, folder).begin(), Participant(client, folder)
    assert "full" in late.post("resume").json()["message"]
    assert late.post("consent").status_code == 403

    for module in (actions, arrivals, places):
        monkeypatch.setattr(module, "time", SimpleNamespace(time=lambda: time.time() + 31 * 60))
    assert late.begin().state["stage"] == "trials"
    assert Participant(client, folder).post("consent").status_code == 403
    assert leaver.answer(0).status_code == 200


def test_withdrawal_deletes(folder, serve, database):
    client = serve(edit(folder, database=database))
    Participant(client, folder).complete()
    person = Participant(client, folder, **LINK)
    person.complete(age=44, gender="a description of my own")
    point = repr(person.state["trials"][0]["stimulus"]["y"][0])
    traces = [text.encode() for text in (PID, SESSION, "a description of my own", point)]

    def files():
        return b"".join(path.read_bytes() for path in folder.glob("study.db*"))

    if database == "study.db":
        assert all(trace in files() for trace in traces)
        assert person.token.encode() not in files()
        assert hashlib.sha256(person.token.encode()).hexdigest().encode() in files()
    assert person.do("withdraw")["stage"] == person.do("withdraw")["stage"] == "withdrawn"
    assert not any(trace in files() for trace in traces)
    assert person.answer(0).status_code == 409
    assert Participant(client, folder).post("consent", LINK).status_code == 403
    data = study.load_data(folder)
    assert data.trials["participant"].unique().tolist() == [data.participants["participant"][0]]
    assert data.participants.loc[1, ["age", "gender", "started_at", "source"]].isna().all()


def test_bad_requests_store_nothing(folder, serve, database):
    client = serve(edit(folder, database=database))
    person = Participant(client, folder).begin()
    good = {"position": 0, "response": {"rating": 50}, "rt_ms": 900}
    changes = [
        *({"response": {"rating": v}} for v in [-1, 101, 1.5, "50", True, None, float("nan")]),
        *({"response": value} for value in [{}, [], {"rating": 50, "more": 1}]),
        *({"position": value} for value in [-1, 1, 3, 10**30, "0"]),
        *({"rt_ms": value} for value in [-1, 2**31, float("inf")]),
    ]
    bodies = [{"answers": [good | change]} for change in changes]
    bodies += [
        {"answers": []},
        {"answers": [good, good]},
        {"answers": [good, good | {"position": 9}]},
    ]
    requests = [("answers", json.dumps(body)) for body in bodies]
    requests += [("answers", raw) for raw in ["", "{", "null", "[" * 5000, b"\xff\xfe"]]
    requests += [
        ("answers", json.dumps({"answers": [good]}) + " " * 70_000),
        ("answers", iter([b" " * 40_000] * 3)),
        ("comprehension", '{"attempt": 3, "choices": [0, 0]}'),
        ("comprehension", '{"attempt": 2, "choices": [0, 9]}'),
        ("comprehension", '{"attempt": 2, "choices": []}'),
        ("finish", '{"age": 500}'),
        *(("consent", json.dumps({"PROLIFIC_PID": v})) for v in ["a" * 129, "a\0", "\ud800", 7]),
    ]
    for action, body in requests:
        reply = client.post(f"api/{action}", content=body, headers=person.headers)
        assert 400 <= reply.status_code < 500, body
    for headers in [{}, person.headers | {"x-token": "short"}]:
        assert client.post("api/consent", json={}, headers=headers).status_code == 401
    status = study.status(folder)
    assert (status.responses, sum(status.participants.values())) == (0, 1)
    assert person.post("answers", {"answers": [good]}).json() == {"answered": 1}


def test_a_page_of_another_study_is_turned_away(folder, tmp_path, serve):
    stray = Participant(serve(folder), make_study(tmp_path / "other"))
    assert stray.post("consent").status_code == 412


def test_status_shows_drop_outs_and_flags(folder, serve):
    client = serve(edit(folder, trials=10, attention_checks=1))
    careless = Participant(client, folder).begin()
    for position in range(11):
        careless.answer(position, rating=50, rt_ms=200)
    careless.do("finish")
    Participant(client, folder).begin().answer(0)
    assert study.status(folder).participants["active"] == 1

    status = study.status(edit(folder, abandon_minutes=1e-9))
    assert [row["flags"] for row in status.flagged] == ["attention fast constant"]
    assert [row["trials"] for row in status.drop_outs] == [1]
    assert (status.responses, status.places_free) == (12, 199)
    assert "failed an attention check" in repr(status)
    assert len(ratings(folder)) == 11
