import numpy as np
import pytest

from benchmarks import people_simulated as simulated
from inducta import behavior, study


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def answers():
    table = behavior.human_numbers().simulate(simulated.questions(3, targets=30), rng=0)
    table.to_csv("answers.csv", index=False)
    return table


def test_numbers_reports_and_saves_the_fit(cli, answers, tmp_path):
    flags = ["--recovery", "--out", "fit", "--workers", 1, "--json"]
    found = cli("fit", "numbers", "answers.csv", *flags).json()
    assert [row["model"] for row in found["scores"]][:5:4] == ["fitted model", "constant rate"]
    assert len(found["recovery"]) == len(found["parameters"])
    assert found["simulated"]
    saved = behavior.NumberModel.load("fit/model.json").predict(answers)
    np.testing.assert_allclose(saved, behavior.fit_numbers(answers).predict(answers), atol=1e-4)
    asked = cli("numbers", 16, 8, "--model", "fit/model.json", "--json").json()
    assert asked["p_yes"] == pytest.approx(
        behavior.NumberModel.load("fit/model.json").p_yes("16 8")
    )
    assert asked["model"] == "model"
    assert "noise ceiling" in (tmp_path / "fit" / "index.html").read_text(encoding="utf-8")


OWN_MODEL = """
from inducta import modeling

@modeling.model(response="{response}", rate=modeling.Between(0, 1))
def parity(trials, rate):
    p = rate * (trials["target"] % 2 == 0) + 0.1 * (trials["target"] % 2)
    return modeling.{distribution}
"""


@pytest.mark.parametrize("kind", ["counts", "answers", "ratings"])
def test_numbers_takes_a_model_and_predictions_of_ones_own(cli, tmp_path, kind):
    table, rng = simulated.questions(2), np.random.default_rng(0)
    table["set"] = table["set"].str.replace(",", "_ ")
    p = np.where(table["target"] % 2, 0.1, 0.7)
    response, distribution = "yes", "Bernoulli(p)"
    if kind == "ratings":
        response, distribution = "rating", "Rating(p, 0.1, 0, 1)"
        table["rating"] = rng.normal(p, 0.1).clip(0, 1)
    else:
        table["yes"] = rng.binomial(9 if kind == "counts" else 1, p)
    if kind == "counts":
        table["no"] = 9 - table["yes"]
    table.assign(truth=p, simulated="yes").to_csv("a.csv", index=False)
    (tmp_path / "my.py").write_text(OWN_MODEL.format(response=response, distribution=distribution))
    flags = ["--model", "my.py", "--predictions", "truth", "--workers", 1, "--json"]
    found = cli("fit", "numbers", "a.csv", *flags).json()
    scores = {row["model"]: row["r_squared"] for row in found["scores"]}
    observed = table[response] / (9 if kind == "counts" else 1)
    best = 1 - np.mean((observed - p) ** 2) / np.var(observed)
    assert [scores["truth"], scores["parity"]] == pytest.approx([best, best], abs=0.02)
    assert found["fits"]["parity"]["population"][0]["estimate"] == pytest.approx(0.7, abs=0.1)
    assert found["simulated"]


def test_numbers_keeps_a_model_file_that_it_did_not_write(cli, answers, tmp_path):
    (tmp_path / "model.json").write_text("mine")
    assert cli("fit", "numbers", "answers.csv", "--out", ".").status == 2
    assert (tmp_path / "model.json").read_text() == "mine"


def test_numbers_reads_an_export_and_can_leave_out_the_flagged(cli):
    design = study.make_design("numbers", examples=[[16, 8], [55]], targets_per_set=6)

    def record(number):
        trials = design.trials_for(number)
        careful = [t.answer if t.instruction else {"yes": i % 2 == 0} for i, t in enumerate(trials)]
        return study.Record(
            number, trials, careful if number < 4 else [{"yes": True}] * len(trials)
        )

    study.write_data(study.tabulate(design, map(record, range(1, 5)), simulated=True), "export")
    found = cli("fit", "numbers", "export", "--exclude-flagged", "--json").json()
    assert (found["simulated"], found["participants_left_out"]) == (True, 1)
    assert sum(cell["judgments"] for cell in found["cells"]) == 3 * 12
    text = cli("fit", "numbers", "export").out
    assert "simulated participants" in text and "48 judgments" in text


@pytest.mark.parametrize(
    ("top", "options", "status", "words"),
    [
        (50, [], 0, "end at 50"),
        (200, ["--recovery"], 2, "1 to 100"),
        (100, ["--scale", 0, 7], 2, "scale"),
    ],
)
def test_numbers_minds_the_design_of_a_study(cli, top, options, status, words):
    design = study.make_design(
        "numbers", examples=[[16], [25]], targets_per_set=4, max_number=top, attention_checks=0
    )
    record = study.Record(1, design.trials_for(1), [{"yes": i % 2 == 0} for i in range(8)])
    study.write_data(study.tabulate(design, [record], simulated=True), "export")
    outcome = cli("fit", "numbers", "export", *options)
    assert outcome.status == status and words in outcome.out + outcome.err
    assert status or "There is no noise ceiling" in outcome.out


def test_numbers_names_a_study_of_another_task(cli):
    study.write_data(study.tabulate(study.make_design("predictability"), [], simulated=True), "x")
    outcome = cli("fit", "numbers", "x")
    assert outcome.status == 2 and "predictability study" in outcome.err


def test_choices_takes_its_tables_in_either_order(cli, tmp_path):
    points, trials = simulated.choices(3, stimuli=20)
    points.to_csv("points.csv", index=False, float_format="%.12f")
    trials.to_csv("trials.csv", index=False, sep=";", decimal=",")
    expected = behavior.fit_choices(points, trials).conditions["correlation"].item()
    found = cli("fit", "choices", "trials.csv", "points.csv", "--json").json()
    assert found["conditions"][0]["correlation"] == pytest.approx(expected)
    assert "600 choices" in cli("fit", "choices", "points.csv", "trials.csv", "--plot", "a.svg").out
    assert "Accuracy" in (tmp_path / "a.svg").read_text(encoding="utf-8")


def test_drawings_prints_and_plots(cli, tmp_path):
    for name, table in zip(["p.csv", "d.csv"], simulated.drawings(2, stimuli=2), strict=True):
        table.to_csv(name, index=False)
    text = cli("fit", "drawings", "p.csv", "d.csv", "--plot", "a.svg").out
    assert "8 drawings of 4 plots" in text and "each of 2 stimuli" in text
    assert "mean drawing" in (tmp_path / "a.svg").read_text(encoding="utf-8")
    assert cli("fit", "drawings", "p.csv", "d.csv", "--order", 3, "--json").json()["order"] == 3
