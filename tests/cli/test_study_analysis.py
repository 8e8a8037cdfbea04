from pathlib import Path

import pytest

from inducta import study, workflows
from tests.study.helpers import Participant, make_study, served
from tests.workflows.samples import FLAGS, cohort, jspsych_rows, write_jspsych


@pytest.fixture
def folder(tmp_path):
    return study.new_study(tmp_path / "study", task="prediction").folder


def test_a_cohort_is_simulated_apart_from_the_study_and_analysed(cli, folder, tmp_path):
    first, second = (
        cli("study", "simulate", folder, "--participants", 4, "--json").json() for _ in range(2)
    )
    assert Path(first["folder"]) == folder / "simulated" / "known-kernel" != Path(second["folder"])
    assert not (folder / "study.db").exists()
    refusal = cli("study", "analyze", folder)
    assert refusal.status == 2
    assert "no responses yet" in refusal.err
    assert first["folder"] in refusal.err

    answer = cli("study", "analyze", first["folder"], "--plot", tmp_path / "a.svg")
    assert answer.out.startswith("Simulated participants.")
    assert "known-kernel account" in Path(first["folder"], "report", "index.html").read_text(
        "utf-8"
    )
    assert "Simulated participants" in (tmp_path / "a.svg").read_text("utf-8")


def test_a_cohort_replaces_no_files(cli, folder):
    assert cli("study", "simulate", folder, "--participants", 2, "--out", folder).status == 2
    assert not (folder / "trials.csv").exists()


def test_jspsychs_csv_with_columns_named_by_flags(cli, tmp_path):
    path = write_jspsych(jspsych_rows(cohort().data), tmp_path / "results.csv")
    answer = cli("study", "analyze", path, *FLAGS, "--rating", "response", "--json").json()
    expected = workflows.analyze(cohort()).results
    estimates = [row["estimate"] for row in answer["results"]["coefficients"]]
    assert estimates == pytest.approx(expected.coefficients["estimate"].tolist())
    assert answer["results"]["accounts"]["best"] == expected.accounts.best
    assert Path(answer["report"]) == tmp_path / "results-report" / "index.html"
    assert (tmp_path / "results-report" / "figures" / "study-figure-5.svg").is_file()


def test_power_prints_and_plots(cli, folder):
    flags = ["--participants", "20, 3", "--trials", 10, "--simulations", 40, "--json"]
    answer = cli("study", "power", folder, *flags).json()
    few, many = (row for row in answer["table"] if row["effect"] == "choice")
    assert (few["participants"], many["participants"], answer["simulated"]) == (3, 20, True)
    assert few["power"] < 0.8 < many["power"]
    assert Path(answer["plot"]).read_bytes().startswith(b"\x89PNG")


def test_recovery_prints_its_confusion_table(cli, tmp_path):
    folder = study.new_study(tmp_path / "ratings").folder
    flags = ["--recovery", 1, "--participants", 6, "--plot", tmp_path / "a.svg", "--json"]
    confusion = cli("study", "simulate", folder, *flags).json()["confusion"]
    assert [sum(list(row.values())[1:]) for row in confusion] == [1] * 4
    assert "True account" in (tmp_path / "a.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["power", "--participants", "ten"], "whole numbers"),
        (["power", "--participants", "1,000"], "whole numbers"),
        (["power", "--effect", "n"], "NAME=SIZE"),
        (["simulate", "--plot", "a.png"], "only with --recovery"),
        (["simulate", "--recovery", 2], "two models of one response"),
    ],
)
def test_bad_flags_get_a_short_message(cli, folder, arguments, message):
    outcome = cli("study", arguments[0], folder, *arguments[1:])
    assert outcome.status == 2
    assert message in outcome.err


def test_a_running_study_is_analysed_without_its_simulated_cohorts(cli, tmp_path):
    folder = make_study(tmp_path / "live", trials=12, attention_checks=0)
    assert cli("study", "simulate", folder, "--participants", 5).status == 0
    with served(folder) as client:
        for age in (20, 30):
            Participant(client, folder).complete(age=age)
        Participant(client, folder).begin().answer(0)
        answer = cli("study", "analyze", folder, "--json").json()
    assert (answer["simulated"], answer["n_trials"]) == (False, 24)
    assert answer["exclusions"] == [{"reason": "still taking part", "participants": 1}]
    assert "Mean age 25.0" in Path(answer["report"]).read_text("utf-8")
