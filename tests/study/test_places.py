"""Who gets in, and into which group."""

import itertools
import time
from collections import Counter
from types import SimpleNamespace

import pytest

from inducta import study
from inducta.study.store import places
from inducta.study.store.reading import read_snapshot
from tests.study.helpers import LINK, SESSION, Participant, edit, extend, make_study

CONDITIONS = "[conditions.few]\nn = 2\n[conditions.many]\nn = 3\n"
_numbers = itertools.count(1)


def from_prolific(client, folder):
    own = f"{next(_numbers):024x}"
    return Participant(client, folder, **LINK | {"PROLIFIC_PID": own, "SESSION_ID": own[::-1]})


def groups(folder, key="condition"):
    people = study.load_data(folder).participants
    return Counter(people[key][(people["status"] == "complete") & (people["checks_failed"] == 0)])


def reason(person, action="resume"):
    return person.post(action, person.link).json().get("reason")


def test_a_replacement_from_prolific_gets_in_until_enough_have_finished(folder, serve):
    client = serve(edit(folder, cap=1))
    from_prolific(client, folder).begin().answer(0)
    assert from_prolific(client, folder).complete()["code"]
    assert reason(from_prolific(client, folder)) == "full"


def test_consents_alone_fill_no_study(folder, serve):
    client = serve(edit(folder, cap=1))
    readers = [Participant(client, folder) for _ in range(3)]
    assert [reader.do("consent")["stage"] for reader in readers] == ["instructions"] * 3
    assert study.status(folder).places_free == 1
    assert Participant(client, folder).complete()["code"]
    late = readers[0].post("comprehension", {"attempt": 1, "choices": readers[0].right})
    assert (late.json()["reason"], readers[0].do("resume")["tries"]) == ("full", 0)


def test_sign_ups_past_the_rate_wait_and_nobody_else_does(folder, serve, monkeypatch):
    client = serve(edit(folder, signups_per_minute=2))
    inside = Participant(client, folder).begin()
    Participant(client, folder).do("decline")
    late = Participant(client, folder)
    assert late.post("consent").status_code == late.post("decline").status_code == 429
    assert inside.do("consent")["stage"] == "trials"
    monkeypatch.setattr(places, "time", SimpleNamespace(time=lambda: time.time() + 61))
    assert late.do("consent")["stage"] == "instructions"


def test_groups_end_level_though_one_keeps_losing_people(folder, serve, database):
    """Prolific replaces a returned submission at once, long before it times out here."""
    client = serve(extend(edit(folder, cap=6, trials=1, database=database), CONDITIONS))
    key = study.load_study(folder).settings.preview_key
    for _ in range(3):
        preview = Participant(client, folder, preview=key, condition="many").begin()
        assert len(preview.state["trials"][0]["stimulus"]["x"]) == 3
    finished, losses = 0, 5
    while finished < 6:
        person = from_prolific(client, folder).begin()
        if len(person.state["trials"][0]["stimulus"]["x"]) == 2 and losses:
            losses -= 1
        else:
            finished += bool(person.complete()["code"])
    assert groups(folder) == {"few": 3, "many": 3}
    rows = study.status(folder).conditions
    assert [(row["condition"], row["complete"], row["active"]) for row in rows] == [
        ("few", 3, 5),
        ("many", 3, 0),
    ]


def test_failed_checks_count_toward_no_group(tmp_path, serve):
    folder = extend(make_study(tmp_path, trials=1, attention_checks=1), CONDITIONS)
    client = serve(folder)

    def take_part(attentive):
        person = Participant(client, folder).begin()
        check = person.state["trials"][1]["instruction"]
        person.answer(0)
        person.answer(1, rating=(0 if "left" in check else 100) if attentive else 50)
        person.do("finish")
        return len(person.state["trials"][0]["stimulus"]["x"])

    first = take_part(attentive=True)
    assert {take_part(attentive=False) for _ in range(6)} == {5 - first}
    assert sorted(row["failed_checks"] for row in study.status(folder).conditions) == [0, 6]


def test_ties_are_broken_at_random_and_orders_are_filled_evenly(folder, serve):
    edit(folder, trials=1)
    path = folder / "study.toml"
    path.write_text(
        path.read_text().replace("[design]\n", '[design]\nblock_order="counterbalanced"\n')
    )
    client = serve(extend(folder, CONDITIONS + '[[blocks]]\nname="a"\n[[blocks]]\nname="b"\n'))
    first = Participant(client, folder)
    for _ in range(48):
        first.headers["x-token"] = f"{next(_numbers):064x}"
        state = first.begin().state
    people = study.load_data(folder).participants
    assert people.groupby(["condition", "block_order"]).size().tolist() == [12] * 4
    assert people["condition"][::2].nunique() == 2
    assert " ".join(trial["block"] for trial in state["trials"]) == people["block_order"].iloc[-1]


def test_a_changed_design_gives_those_waiting_a_condition_of_the_new_one(folder, serve):
    person = Participant(serve(extend(folder, CONDITIONS)), folder).begin()
    path = folder / "study.toml"
    path.write_text(
        path.read_text().replace("conditions.few", "conditions.x").replace("ns.many", "ns.y")
    )
    assert study.status(folder).participants["active"] == 1
    again = Participant(serve(folder), folder)
    again.headers["x-token"] = person.token
    again.complete()
    assert set(groups(folder)) <= {"x", "y"}


def stored_ids(folder):
    return [(r.study_id, r.session_id) for r in read_snapshot(study.load_study(folder)).records]


def test_a_new_session_takes_the_place_of_the_old_one(folder, serve):
    client, again = serve(folder), LINK | {"SESSION_ID": "c" * 24}
    person = Participant(client, folder, **LINK).begin()
    elsewhere = Participant(client, folder, **again)
    assert reason(elsewhere) == "other_browser"
    assert person.post("resume", again).json()["stage"] == "trials"
    assert person.do("resume")["stage"] == elsewhere.do("resume")["stage"] == "trials"
    assert stored_ids(folder) == [(LINK["STUDY_ID"], "c" * 24)]


def test_a_second_posting_on_prolific_pays_nobody_twice(folder, serve):
    client, reposted = serve(folder), LINK | {"STUDY_ID": "d" * 24, "SESSION_ID": "e" * 24}
    person = Participant(client, folder, **LINK)
    person.complete()
    assert person.post("resume", reposted).json()["reason"] == "took_part"
    assert reason(Participant(client, folder, **reposted)) == "took_part"
    assert person.do("resume")["code"]
    assert stored_ids(folder) == [(LINK["STUDY_ID"], SESSION)]


@pytest.mark.parametrize("secret", ["", "guess", "f" * 24])
def test_a_labs_link_needs_its_secret_in_its_own_browser_too(folder, serve, secret):
    person = Participant(serve(folder), folder, PROLIFIC_PID="lab01", SESSION_ID="x7Kq").begin()
    reply = person.post("resume", {"PROLIFIC_PID": "lab01", "SESSION_ID": secret}).json()
    assert reply["reason"] == "wrong_link"
    assert "Prolific" not in reply["message"]
