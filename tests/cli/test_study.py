import socket
from contextlib import closing

import pytest

from tests.study.helpers import edit


@pytest.fixture
def folder(cli, tmp_path):
    assert cli("study", "new", tmp_path / "my study").status == 0
    return tmp_path / "my study"


def test_new_prints_what_prolific_needs(cli, tmp_path):
    out = cli("study", "new", tmp_path, "--task", "numbers").out
    assert (
        "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
        in out
    )
    lines = (tmp_path / "study.toml").read_text(encoding="utf-8").splitlines()
    codes = {line.split('"')[1] for line in lines if "_code = " in line}
    assert len(codes) == 3
    assert all(code in out for code in codes)


def test_status_and_export_work_before_anyone_has_come(cli, folder):
    assert cli("study", "status", folder, "--json").json()["places_free"] == 200
    assert "Responses stored: 0" in cli("study", "status", folder).out
    for format, file in [("csv", "trials.csv"), ("xlsx", "data.xlsx"), ("jspsych", "stimuli.json")]:
        answer = cli("study", "export", folder, "--format", format, "--lists", 1, "--json").json()
        assert file in answer["files"]
    assert not (folder / "study.db").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["new", "{}"], "study.toml exists already"),
        (
            ["new", "{}/inner", "--task", "memory"],
            "Choose from: categories, drawing, numbers, predictability, prediction",
        ),
        (["status", "{}/absent"], "inducta study new"),
        (["export", "{}", "--format", "sav"], "Choose from: csv, psych-ds, xlsx, jspsych"),
        (["backup", "{}", "{}/copy.db"], "never been served"),
        (["withdraw", "{}", "p123"], "never been served"),
    ],
)
def test_bad_input_is_named(cli, folder, arguments, message):
    outcome = cli("study", *(argument.format(folder) for argument in arguments))
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"trials": -5}, "design.trials"),
        ({"database": "mysql://127.0.0.1/x"}, "database: give a file's name"),
        ({"database": "consent.md"}, "not a database"),
    ],
)
def test_serve_refuses_a_mistake_before_anyone_takes_part(cli, folder, values, message):
    outcome = cli("study", "serve", edit(folder, **values), "--port", 0)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


def test_serve_names_a_port_that_is_taken(cli, folder):
    with closing(socket.create_server(("127.0.0.1", 0))) as taken:
        outcome = cli("study", "serve", folder, "--port", taken.getsockname()[1])
    assert outcome.status == 2
    assert "Choose another --port" in outcome.err
