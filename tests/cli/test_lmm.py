import pytest
from pytest import approx

from tests.stats import public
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


def saved(name, folder):
    public.load(name).to_csv(folder / "data.csv", index=False)
    return folder / "data.csv"


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("Contraception", []),
        ("cbpp, probit", ["--link", "probit"]),
        ("cbpp, shares", ["--weights", "size"]),
        ("cbpp, offset", []),
    ],
)
def test_families(cli, tmp_path, name, flags):
    model, r = public.MODELS[name], public.pins()[f"{name}, glmmTMB"]
    arguments = saved(model.data, tmp_path), model.formula, "--family", model.family, *flags
    answer = cli("lmm", *arguments, "--json").json()
    assert [row["se"] for row in answer["coefficients"]] == approx(r["se"], rel=1e-3)
    assert (answer["family"], answer["separated"]) == (model.family, [])


def test_means_may_be_asked_for_in_the_words_of_emmeans(cli, tmp_path):
    arguments = saved("cbpp", tmp_path), public.HERDS, "--family", "binomial", "--json"
    answer = cli("lmm", *arguments, "--means", "pairwise ~ period", "--at", "period=c('1', '4')")
    (contrast,) = answer.json()["means"]["contrasts"]
    assert contrast["estimate"] == approx(-public.pins()["cbpp"]["estimate"][3], rel=1e-3)


def test_all_that_follows_a_fit(cli, tmp_path):
    (tmp_path / "new.csv").write_text("period,herd\n1,1\n")
    arguments = [
        *(saved("cbpp", tmp_path), public.HERDS, "--family", "binomial", "--anova", "--intervals"),
        *("--means", "period", "--at", "period=1,4", "--predict", tmp_path / "new.csv"),
        *("--group-effects", "--compare", "cbind(incidence, size - incidence) ~ (1 | herd)"),
    ]
    answer, r = cli("lmm", *arguments, "--json").json(), public.pins()["cbpp"]
    assert answer["anova"][0]["chi_squared"] == approx(r["anova"][0], rel=1e-3)
    assert answer["variance_intervals"][0]["upper"] == approx(r["upper"][0], rel=1e-3)
    assert answer["means"]["contrasts"][0]["estimate"] == approx(-r["estimate"][3], rel=1e-3)
    assert answer["predictions"][0]["prediction"] == approx(r["fitted"][0], rel=1e-3)
    assert answer["comparison"]["df"] == 3
    out = cli("lmm", *arguments, "--plot", tmp_path / "means.svg").out
    for words in "log odds", "Type III", "profile", "odds_ratio", "Predictions", "χ²(3)":
        assert words in out
    assert "Marginal means" in (tmp_path / "means.svg").read_text(encoding="utf-8")


def test_contrasts_and_reference_levels(cli, file):
    flags = "--reference", "kind=mid", "--contrasts", "session=sum"
    out = cli("lmm", file, "rating ~ kind + session + (1 | item)", *flags).out
    for words in "kindhigh", "against mid", "session2", "sum contrasts, in the order s0, s1, s2":
        assert words in out


@pytest.mark.parametrize("levels", [["1.1", "1.10", "1.2"], ["0", "5", "none"]])
def test_levels_stay_as_written(cli, tmp_path, levels):
    ids = ["p1", "P1", "p2", "p3"]
    lines = [f"{ids[i % 4]},{levels[i % 3]},{i * i % 11}" for i in range(24)]
    (tmp_path / "a.csv").write_text("\n".join(["id,v,y", *lines]))
    answer = cli("lmm", tmp_path / "a.csv", "y ~ factor(v) + (1 | id)", "--json").json()
    assert [row["term"] for row in answer["coefficients"][1:]] == [
        f"factor(v){v}" for v in levels[1:]
    ]
    assert (answer["n_obs"], answer["n_groups"]) == (24, {"id": 3})


def test_a_total_is_left_out_and_a_missing_code_needs_its_flag(cli, tmp_path):
    data, path = table().head(60)[["participant", "n", "rating"]].round(2), tmp_path / "a.csv"
    formula = "rating ~ n + (1 | participant)"
    data.to_csv(path, index=False)
    clean = cli("lmm", path, formula, "--json").json()
    path.write_text(f"{path.read_text()}Total,{data['n'].sum():.2f},{data['rating'].sum():.2f}\n")
    answer = cli("lmm", path, formula, "--json").json()
    assert answer["coefficients"] == clean["coefficients"]
    assert answer["left_out"][0]["rows"] == [62]

    data.loc[4, "n"] = -99
    data.to_csv(path, index=False)
    assert "-99 in row 6" in cli("lmm", path, formula).err
    assert "Left out row 6" in cli("lmm", path, formula, "--missing", "-99").out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--family", "gamma"], "Choose from: normal, binomial, poisson"),
        (["--link", "probit"], "needs --family binomial"),
        (["--family", "binomial"], "In row 2, rating is"),
        (["--reference", "mid"], "then =, then a value"),
        (["--at", "n=1"], "needs --means"),
        (["--anova", "--adjust", "holm"], "--adjust needs --means"),
        (["--new-levels"], "needs --predict"),
        (["--means", "s"], "It has: n, kind"),
        (["--slope", "kind"], "no slope"),
    ],
)
def test_bad_flags(cli, file, flags, message):
    status, out, err = cli("lmm", file, "rating ~ n + kind + (1 | item)", *flags)
    assert (status, out) == (2, "")
    assert message in err


def test_predictions_say_what_they_are(cli, file, tmp_path):
    new = tmp_path / "new.csv"
    arguments = "lmm", file, "rating ~ n + (1 | item)", "--predict", new
    new.write_text("n,item\n0,unseen\n,unseen\n")
    assert "new.csv: The fit has no level 'unseen'" in cli(*arguments).err
    answer = cli(*arguments, "--new-levels", "--json").json()
    assert answer["predictions"][0]["prediction"] == approx(answer["coefficients"][0]["estimate"])
    assert "lacks a value has no prediction" in cli(*arguments, "--new-levels").out
    new.write_text("n\n0\n")
    for words in "Predictions of rating", "leave out the effects of item":
        assert words in cli(*arguments).out


def test_where_a_number_is_held_is_said(cli, tmp_path):
    table().eval("age = n + 40").to_csv(path := tmp_path / "a.csv", index=False)
    out = cli("lmm", path, "rating ~ kind * age + (1 | item)", "--anova", "--means", "age").out
    for words in "kind is tested at age = 0", "held at its mean":
        assert words in " ".join(out.split())
    centred = "rating ~ kind * scale(age, scale=FALSE) + (1 | item)"
    assert "tested at" not in cli("lmm", path, centred, "--anova").out
