from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from inducta import functions
from inducta.report.figures.predictability import predictability_figure

SUNSPOTS = Path(__file__).parents[2] / "examples" / "sunspots.csv"


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    dose = rng.uniform(0, 10, 40)
    effect, other = np.sin(dose) + 0.1 * rng.standard_normal(40), rng.standard_normal(40)
    return pd.DataFrame({"Dose": dose, "Effect": effect, "Other": other, "Site": "north"})


@pytest.fixture
def save(tmp_path):
    def write(frame, **options):
        frame.to_csv(tmp_path / "data.csv", index=False, **options)
        return tmp_path / "data.csv"

    return write


def test_sunspots_with_search_and_plot(cli, tmp_path):
    plot = tmp_path / "fit.svg"
    answer = cli("predictability", SUNSPOTS, "--search", "--json", "--plot", plot).json()
    assert answer["score"] > 0.9
    assert answer["held_out_end"]["observed"] > 4 * answer["error"]
    assert answer["structure"]["periods"] == pytest.approx([11], abs=0.6)
    assert "years" in answer["structure"]["description"]
    assert "Kernel search" in plot.read_text(encoding="utf-8")


def test_json_is_the_python_answer(cli, save, table):
    path = save(table.drop(columns="Other"), sep=";", decimal=",")
    answer = cli("predictability", path, "--json", "--target-error", 0.01).json()
    result = functions.predictability(table["Dose"], table["Effect"])
    assert (answer["x"], answer["y"]) == (["Dose"], "Effect")
    assert answer["interval"] == pytest.approx(result.interval, abs=1e-6)
    assert (answer["target"]["reachable"], answer["target"]["n"]) == (False, None)


def test_an_input_that_was_not_named_is_announced(cli, save, table):
    path = save(table[["Effect", "Dose"]])
    assert cli("predictability", path).out.startswith("The input is taken to be Effect, the first")
    assert cli("predictability", path, "--x", "dose").out.startswith("Predictability of Effect")


def test_a_stray_input_does_not_squeeze_the_figure(table):
    result = functions.predictability([*table["Dose"], 900], [*table["Effect"], 0])
    ax = predictability_figure(result).axes[0]
    assert ax.get_xlim() == pytest.approx((0, 10), abs=1)
    assert "data (1 off the axis)" in ax.get_legend_handles_labels()[1]


def test_an_outlier_is_named_by_its_line_in_the_file(cli, save, table):
    table.loc[5, "Effect"], table.loc[2, "Effect"] = 30, np.nan
    out = " ".join(cli("predictability", save(table), "--x", "dose", "--y", "EFFECT").out.split())
    assert "Row 7 (Effect = 30)" in out
    assert "Left out row 4 of" in out


def test_the_other_columns_are_ranked(cli, save, table, tmp_path):
    outcome = cli("predictability", save(table), "--x", "dose", "--plot", tmp_path / "rank.svg")
    assert outcome.out.index("Effect") < outcome.out.index("Other")
    assert "ceiling" in (tmp_path / "rank.svg").read_text(encoding="utf-8")


def test_several_inputs(cli, save, table, tmp_path):
    flags = ["--x", "dose,other", "--y", "effect", "--plot", tmp_path / "fit.svg", "--json"]
    answer = cli("predictability", save(table), *flags).json()
    assert np.shape(answer["next_inputs"]) == (3, 2)
    assert answer["score"] > 0.8


def test_y_alone_uses_the_other_columns_but_ids(cli, save, table):
    table = table.assign(
        PatientID=range(40), subject=np.arange(40) // 4, fluid=["oil", "water"] * 20
    ).assign(name=[f"n{i}x" for i in range(40)], note=[1.5, *[None] * 39])
    answer = cli("predictability", save(table), "--y", "effect", "--json").json()
    assert answer["x"] == ["Dose", "Other", "fluid"]
    assert answer["importance"][0]["input"] == "Dose"
    for words in (
        "Site (constant)",
        "PatientID (an ID)",
        "--group",
        "name (names)",
        "mostly empty",
    ):
        assert words in answer["notes"][0]


def test_groups_details_and_a_yes_no_outcome(cli, save, table, tmp_path):
    table = table.assign(who=list("abcdefghij") * 4, ok=np.where(table["Dose"] > 5, "yes", "no"))
    flags = ["--x", "dose", "--y", "ok", "--group", "who", "--plot", tmp_path / "fit.png"]
    short, long = (cli("predictability", save(table), *flags, *f).out for f in ([], ["--details"]))
    assert "new groups (who)" in " ".join(short.split())
    assert "Matérn" in long
    assert "Matérn" not in short


def test_new_rows_from_a_density_or_a_file(cli, save, table, tmp_path):
    flags = ["predictability", save(table), "--x", "dose", "--y", "effect", "--json", "--inputs"]
    assert all(1 <= x <= 2 for x in cli(*flags, "uniform(1,2)").json()["next_inputs"])
    (tmp_path / "new.csv").write_text("dose\n1.5\n4.5\n", encoding="utf-8")
    assert set(cli(*flags, tmp_path / "new.csv").json()["next_inputs"]) <= {1.5, 4.5}


def test_rows_that_the_reader_left_out_are_named(cli, save, table):
    table = table[["Site", "Dose", "Effect"]]
    table.loc[40] = ["Total", table["Dose"].sum(), table["Effect"].sum()]
    assert "row 42" in cli("predictability", save(table), "--x", "dose", "--y", "effect").out


def test_dates_are_the_input_wherever_they_stand(cli, save, table):
    days = pd.date_range("2021-03-01", periods=40).strftime("%d/%m/%Y")
    answer = cli("predictability", save(table[["Other"]].assign(day=days)), "--json").json()
    assert answer["inputs"].endswith("day uniform from 2021-03-01 to 2021-04-09")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "Name the column to predict with --y"),
        (["--x", "dosis"], "Dose, Effect, Other, Site"),
        (["--x", "dose", "--y", "site"], "north"),
        (["--x", "dose", "--y", "dose"], "both --x and --y"),
        (["--y", "effect", "--group", "EFFECT"], "is the --group"),
        (["--y", "effect", "--inputs", "normal(0,1)"], "density is for 1 input"),
        (["--y", "effect", "--inputs", "unifrom"], "--inputs takes a file"),
        (["--y", "effect", "--inputs", SUNSPOTS], "sunspots.csv: There is no column 'Dose'"),
        (["--x", "dose", "--target-error", -1], "above 0"),
    ],
)
def test_refusals(cli, save, table, flags, message):
    outcome = cli("predictability", save(table), *flags)
    assert outcome.status == 2
    assert message in outcome.err


@pytest.mark.parametrize("name", ["", "X", "...1"])
def test_row_names_are_neither_an_input_nor_an_outcome(cli, save, table, name):
    table = table[["Other", "Effect"]].sort_values("Effect")
    table.insert(0, name, range(1, 41))
    for flags in ["--y", "effect"], ["--x", "other"], []:
        answer = cli("predictability", save(table), *flags, "--json").json()
        assert (answer["x"], answer["y"]) == (["Other"], "Effect")
        assert answer["score"] < 0.2


def test_an_id_beside_dates_is_not_predicted(cli, save, table):
    table = table[["Other"]].assign(id=range(40), day=pd.date_range("2021-03-01", periods=40))
    assert cli("predictability", save(table), "--json").json()["y"] == "Other"


def test_numbers_that_code_categories(cli, save, table, tmp_path):
    codes = ["1.1", "1.10", "2", "3"] * 10
    table = pd.DataFrame({"site": codes, "y": [0, 9, 2, 5] * 10 + 0.1 * table["Other"]})
    flags = ["--y", "y", "--categories", "SITE", "--json"]
    answer = cli("predictability", save(table), *flags).json()
    assert answer["found"]["description"].startswith("a difference between the categories")
    assert (answer["score"] > 0.99, answer["notes"]) == (True, [])
    (tmp_path / "new.csv").write_text("site\n1.10\n3\n", encoding="utf-8")
    answer = cli("predictability", save(table), *flags, "--inputs", tmp_path / "new.csv").json()
    assert set(answer["next_inputs"]) <= {"1.10", "3"}
    assert "--categories" in cli("predictability", save(table.assign(site=[1, 2, 3, 4] * 10))).out
