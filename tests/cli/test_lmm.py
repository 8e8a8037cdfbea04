import pytest
from pytest import approx

from tests.stats.cases import COMPARISONS, MODELS, pins, table


@pytest.fixture
def file(tmp_path):
    table().to_csv(tmp_path / "ratings.csv", index=False)
    return tmp_path / "ratings.csv"


@pytest.mark.parametrize(("flags", "method"), [([], "REML"), (["--ml"], "ML")])
def test_json_has_rs_values_in_any_letter_case(cli, file, flags, method):
    answer = cli("lmm", file, MODELS["paper"].upper(), "--json", *flags).json()
    r = pins()[f"paper, {method}"]
    assert [row["term"] for row in answer["coefficients"]] == r["term"]
    assert [row["se"] for row in answer["coefficients"]] == approx(r["se"], rel=1e-4)
    assert answer["criterion"] == approx(r["criterion"][0])
    assert list(answer["group_effects"]["participant"][3].values()) == approx(
        ["p03", *r["p03"]], abs=1e-3
    )
    assert (answer["converged"], answer["n_groups"]) == (True, {"participant": 30})


def test_text_with_group_effects_and_a_plot(cli, file, tmp_path):
    plot = tmp_path / "fit.svg"
    status, out, _ = cli("lmm", file, MODELS["missing"], "--group-effects", "--plot", plot)
    assert status == 0
    for words in "Satterthwaite", "Residual", "a value is missing", "p29":
        assert words in out
    assert "factor(count)8" in plot.read_text(encoding="utf-8")


def test_a_comparison(cli, file):
    small, large = COMPARISONS["fixed"]
    test = cli("lmm", file, large, "--compare", small, "--json").json()["comparison"]
    assert [test["chi_square"], test["df"], test["p"]] == approx(pins()["fixed"]["test"], rel=1e-5)
    assert "χ²(1) = " in cli("lmm", file, large, "--compare", small).out


def test_a_comparison_uses_the_rows_that_both_models_have(cli, file):
    formulas = "rating ~ n + (1 | item)", "--compare", "rating ~ n + gappy + (1 | item)"
    answer = cli("lmm", file, *formulas, "--json").json()
    assert answer["n_dropped"] == table()["gappy"].isna().sum()
    assert answer["comparison"]["df"] == 1


@pytest.mark.parametrize("group", ["subject id", "subject_id"])
def test_ids_stay_as_written_and_na_is_missing(cli, tmp_path, group):
    ids = ["1.1", "1.10", "10", "007", "NA"]
    lines = [f"{ids[i % 5]};{(i * i) % 11}.5" for i in range(40)]
    (tmp_path / "ids.csv").write_text("\n".join(["Subject ID;y", *lines]))
    answer = cli("lmm", tmp_path / "ids.csv", f"y ~ (1 | {group})", "--json").json()
    levels = [row["`Subject ID`"] for row in answer["group_effects"]["`Subject ID`"]]
    assert (set(levels[:2]), levels[2:]) == ({"1.1", "1.10"}, ["007", "10"])
    assert answer["n_dropped"] == 8
    answer = cli("lmm", tmp_path / "ids.csv", f"y ~ (1 | factor({group}))", "--json").json()
    assert list(answer["n_groups"].values()) == [4]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("rating ~ size + (1 | item)", "There is no column 'size'"),
        ("rating ~ poly(n, 2.5) + (1 | item)", "whole number"),
        ("rating ~ n", "no random effects"),
        ("kind ~ n + (1 | item)", "Row 2 of column 'kind'"),
    ],
)
def test_bad_input(cli, file, formula, message):
    status, out, err = cli("lmm", file, formula)
    assert (status, out) == (2, "")
    assert message in err
