"""The hand-off with Prolific: signed links, codes, payment lists and its export."""

import json
import time
from urllib.parse import urlsplit

import jwt
import pandas as pd
import pytest
from cryptography.hazmat.primitives import serialization

from inducta import InputError, study
from inducta.cli.study.new import PROLIFIC_QUERY
from inducta.study.prolific import signatures
from tests.study import prolific as stand_in
from tests.study.helpers import Participant, connect, edit, extend, free_port, make_study, served
from tests.study.pages import answer_quiz, begin, press, rate, sees, visit

ADDRESS = "https://study.example.org/my-study/"


@pytest.fixture
def prolific():
    with stand_in.running() as site:
        site.external_url = ADDRESS + PROLIFIC_QUERY
        yield site


def require_signatures(folder, prolific, address=ADDRESS, **settings):
    prolific.secure = True
    with connect(prolific.url) as client:
        (folder / "keys.json").write_bytes(client.get(stand_in.KEYS).content)
    return edit(folder, public_key="keys.json", address=address, **settings)


def admitted(client, folder, link, action="consent"):
    return Participant(client, folder, **link).post(action, link).status_code == 200


def take_part(client, folder, link, failures=0, finish=True):
    """Answer every trial, and fail this many attention checks."""
    person = Participant(client, folder, **link).begin()
    for position, trial in enumerate(person.state["trials"]):
        rating = 40 + position
        if trial["instruction"] and (failures := failures - 1) < 0:
            rating = 0 if "left" in trial["instruction"] else 100
        assert person.answer(position, rating).status_code == 200
    return person.do("finish")["participant"] if finish else person.state["participant"]


def test_from_prolific_to_the_study_and_back_to_payment(folder, prolific, open_browser, cli):
    port = free_port()
    address = f"http://127.0.0.1:{port}/"
    prolific.external_url = address + PROLIFIC_QUERY
    require_signatures(folder, prolific, address, ask_age_and_gender=False)
    codes = study.load_study(folder).settings.prolific
    prolific.codes = {codes.completion_code: "AWAITING REVIEW", codes.no_consent_code: "RETURNED"}
    prolific.codes[codes.failed_comprehension_code] = "RETURNED"

    def go_back(page, status):
        link = urlsplit(page.get_by_role("link", name="Return to Prolific").get_attribute("href"))
        assert (link.scheme, link.hostname) == ("https", "app.prolific.com")
        page.goto(f"{prolific.url}{link.path}?{link.query}")
        sees(page, status)

    good, declining, failing = (stand_in.new_id() for _ in range(3))
    context = open_browser()
    with served(folder, port):
        page = begin(visit(context, f"{prolific.url}/start?as={good}"), folder)
        for rating in (10, 20, 30):
            rate(page, rating)
        go_back(page, "AWAITING REVIEW")

        page = visit(context, f"{prolific.url}/start?as={declining}")
        press(page, "I do not")
        go_back(page, "RETURNED")

        page = visit(context, f"{prolific.url}/start?as={failing}")
        press(page, "I agree")
        press(page, "Continue")
        answer_quiz(page, folder, correct=False)
        page.locator(".warning").wait_for()
        answer_quiz(page, folder, correct=False)
        go_back(page, "RETURNED")

        page = visit(context, address, PROLIFIC_PID=stand_in.new_id(), SESSION_ID=stand_in.new_id())
        sees(page, "cannot go on")

    assert prolific.of(declining)["code"] == codes.no_consent_code
    assert prolific.of(failing)["code"] == codes.failed_comprehension_code
    export, out = prolific.export(folder / "export.csv"), folder / "pay"
    assert cli("study", "pay", folder, "--submissions", export, "--out", out).status == 0
    prolific.approve_in_bulk((out / "approve.txt").read_text())
    statuses = [one["status"] for one in prolific.submissions.values()]
    assert statuses == ["APPROVED", "RETURNED", "RETURNED"]


def test_only_links_signed_for_this_study_are_admitted(folder, prolific, serve, caplog):
    client = serve(require_signatures(folder, prolific, workspace_id=stand_in.WORKSPACE))
    link = prolific.start()
    ids = {name: link[name] for name in ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")}
    claims = jwt.decode(link["prolific_token"], options={"verify_signature": False})
    tokens = [
        "",
        "cut.short",
        jwt.encode(claims, None, "none", {"kid": prolific.key_id}),
        prolific.sign(ids, signer="a stranger"),
        prolific.sign(ids, age=600),
        prolific.sign(ids, aud="https://other.example.org/my-study/"),
        prolific.sign(ids, prolific={**ids, "workspace_id": stand_in.new_id()}),
        *(prolific.sign(ids | {name: stand_in.new_id()}) for name in ids),
    ]
    for wrong in [{}, ids, *(ids | {"prolific_token": token} for token in tokens)]:
        assert not any(admitted(client, folder, wrong, action) for action in ("resume", "consent"))
    assert study.load_data(folder).participants.empty
    assert "prolific.address" in caplog.text and ids["PROLIFIC_PID"] not in caplog.text

    assert admitted(client, folder, link)
    assert admitted(client, folder, {"preview": study.load_study(folder).settings.preview_key})
    assert not admitted(client, folder, ids, "resume")


def test_a_slow_reader_outlasts_the_token(folder, prolific, serve, monkeypatch, database):
    client = serve(require_signatures(folder, prolific, database=database))
    link = prolific.start()
    person = Participant(client, folder, **link)
    for _ in range(2):
        assert person.do("resume")["stage"] == "consent"
    monkeypatch.setattr(signatures, "now", lambda: time.time() + 3600)
    assert not admitted(client, folder, link)
    assert person.begin().answer(0).status_code == 200

    # Their own browser needs no token from then on, even once Prolific's keys have changed.
    prolific.key_id = "second"
    (folder / "keys.json").write_text(json.dumps(prolific.keys()))
    assert person.do("resume")["answered"] == 1
    monkeypatch.undo()
    again = Participant(client, folder, **prolific.start(link["PROLIFIC_PID"]))
    assert again.do("resume")["answered"] == 1


def test_the_key_may_be_a_pem_file_and_must_be_a_key(folder, prolific, serve):
    require_signatures(folder, prolific, "study.example.org")
    for content in ["<html>", "{}", "[]", "-----BEGIN PUBLIC KEY-----"]:
        (folder / "keys.json").write_text(content)
        with pytest.raises(InputError, match="holds no RSA public key"):
            study.serve(study.load_study(folder), port=0)
    key = stand_in.private_key(prolific.key_id).public_key()
    pem = serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    (folder / "keys.json").write_bytes(key.public_bytes(*pem))
    assert admitted(serve(folder), folder, prolific.start())


def test_a_key_needs_an_address(folder):
    with pytest.raises(InputError, match="public_key needs address"):
        study.load_study(edit(folder, public_key="keys.json"))


def test_rejection_takes_two_failed_checks_unless_the_study_is_short(folder, prolific, serve):
    client = serve(edit(folder, attention_checks=2))
    links = [prolific.start() for _ in range(3)]
    for failures, link in enumerate(links):
        take_part(client, folder, link, failures)
    take_part(client, folder, {"PROLIFIC_PID": "lab01", "SESSION_ID": "secret"})
    take_part(client, folder, {"PROLIFIC_PID": "a,99", "STUDY_ID": "b"})
    ids = [link["PROLIFIC_PID"] for link in links]

    table = pd.read_csv(study.export(folder, prolific_ids=True).prolific_ids, na_filter=False)
    assert table["checks_failed"].tolist() == [0, 1, 2, 0, 0]
    assert table["flags"].tolist()[:3] == ["", "", "attention"]
    assert table["action"].tolist() == ["approve", "approve", "review", "pay yourself", "review"]
    for minutes, approved in [(None, ids[:2]), (5, ids[:2]), (4.9, ids[:1])]:
        out = study.pay(folder, minutes=minutes).folder
        assert (out / "approve.txt").read_text().split() == approved
    assert {path.stat().st_mode & 0o077 for path in out.iterdir()} == {0}
    assert study.load_data(folder).participants["flags"].tolist()[1] == "attention"


def test_returned_submissions_are_marked_and_leave_the_lists(folder, prolific, serve, database):
    client = serve(edit(folder, database=database))
    statuses = ["AWAITING REVIEW", "APPROVED", "RETURNED", "REJECTED", "TIMED-OUT"]
    links = [prolific.start() for _ in statuses]
    for link, status in zip(links, statuses, strict=True):
        take_part(client, folder, link)
        prolific.set_status(link, status)
    # One returned a first submission and came back, one left early, and one never came.
    prolific.set_status(prolific.start(links[0]["PROLIFIC_PID"]), "RETURNED")
    early, absent = prolific.start(), prolific.start()
    take_part(client, folder, early, finish=False)
    prolific.set_status(early, "RETURNED")
    prolific.set_status(absent, "AWAITING REVIEW")

    out = study.pay(folder, submissions=prolific.export(folder / "export.csv")).folder
    assert (out / "approve.txt").read_text() == links[0]["PROLIFIC_PID"]
    table = pd.read_csv(out / "payments.csv")
    assert table["action"].tolist() == ["approve", *["none"] * 3, "review", "none", "review"]
    assert table["prolific_pid"].iloc[-1] == absent["PROLIFIC_PID"]
    expected = ["complete", "complete", "returned", "rejected", "complete", "returned"]
    for source in (folder, study.export(folder).folder):
        assert study.load_data(source).participants["status"].tolist() == expected
    assert study.status(folder).participants["returned"] == 2


def test_analyze_leaves_out_a_returned_submission(folder, prolific, serve, cli):
    client = serve(edit(folder, trials=20))
    for status in ["APPROVED", "APPROVED", "RETURNED", "APPROVED", "APPROVED"]:
        take_part(client, folder, link := prolific.start())
        prolific.set_status(link, status)
    study.pay(folder, submissions=prolific.export(folder / "export.csv"))
    printed = " ".join(cli("study", "analyze", folder, "--include-unfinished").out.split())
    assert "80 trials" in printed and "1 returned the submission on Prolific" in printed


def test_points_become_a_bonus_that_is_paid_once(tmp_path, prolific, serve):
    folder = make_study(tmp_path, "prediction", attention_checks=0)
    client = serve(extend(folder, "[bonus]\nper_point = 0.01\n"))
    design = study.load_study(folder).design

    def predict_exactly(number):
        link = prolific.start()
        person = Participant(client, folder, **link).begin()
        for position, trial in enumerate(design.trials_for(number)):
            response = {"choice": "a", "choice_ms": 500, "prediction": trial.answer["a"]}
            answer = {"position": position, "response": response, "rt_ms": 900}
            person.do("answers", {"answers": [answer]})
        prolific.set_status(link, "AWAITING REVIEW")
        return link["PROLIFIC_PID"], person.do("finish")["bonus"]

    promised, paid = {}, []
    for number in (1, 2):
        promised.update([predict_exactly(number)])
        done = study.pay(folder, submissions=prolific.export(folder / "export.csv"), paid=paid)
        prolific.approve_in_bulk((done.folder / "approve.txt").read_text())
        paid.append(done.folder / "bonus.txt")
        prolific.pay_bonuses(paid[-1].read_text())
        assert (done.approvals, done.bonuses, done.bonus_total) == (1, 1, 0.3)
    assert {person: prolific.of(person)["bonus"] for person in promised} == promised
    with pytest.raises(InputError, match="not a bonus list"):
        study.pay(folder, paid=done.folder / "approve.txt")


def test_a_wrong_export_changes_nothing(folder, prolific, serve, cli):
    link = prolific.start()
    take_part(serve(folder), folder, link)
    header, person = "Submission id,Participant id,Status\n", link["PROLIFIC_PID"]
    for content, message in [
        (f"{header}{stand_in.new_id()},{person},RETURNED\n", "the right study"),
        (f"{header}{link['SESSION_ID']},{person},GONE\n", "not a status"),
        ("participant,rating\na,1\n", "no column 'Submission id'"),
    ]:
        (folder / "export.csv").write_text(content)
        outcome = cli("study", "pay", folder, "--submissions", folder / "export.csv")
        assert outcome.status == 2 and message in outcome.err
    assert study.load_data(folder).participants["status"].tolist() == ["complete"]
