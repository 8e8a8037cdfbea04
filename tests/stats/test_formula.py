from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inducta import InputError, stats
from inducta.stats.formula import read_formula

rng = np.random.default_rng(0)
DATA = pd.DataFrame(
    {
        "y": rng.normal(size=60),
        "a": rng.integers(-2, 5, size=60),
        "b": rng.uniform(1, 2, size=60),
        "f": rng.choice(["u", "v", "w"], size=60),
        "g": np.repeat(range(6), 10),
    }
)

TOKENS = [*"yabfg01~+-*/:^|().,`' ", "||", "%in%", "2", "1e999", "I(", "log(", "factor(", "scale("]
TOKENS += ["poly(", "offset(", "cbind(", "relevel(", "c(", "==", ">", "&", "=", "TRUE", '"u"']
FUNCTIONS = ["", "", "-", "I", "exp", "scale", "factor", "poly", "ordered", "offset"]
SIGNS = [*"+++-*/:^|>,", "||", "%in%", "=="]
expressions = st.recursive(
    st.sampled_from(["a", "b", "f", "g", "0", "1", "2", "999999", "0.5", '"u"']),
    lambda inner: (
        st.builds("{}{}{}".format, inner, st.sampled_from(SIGNS), inner)
        | st.builds("{}({})".format, st.sampled_from(FUNCTIONS), inner)
    ),
    max_leaves=5,
)


@settings(max_examples=400)
@given(
    st.text(max_size=20).map("y ~{}".format)
    | st.lists(st.sampled_from(TOKENS), max_size=10).map("".join).map("y ~ {} + (1 | g)".format)
    | st.builds("y ~ {} + (1 | g)".format, expressions)
    | st.builds("y ~ a + ({} | g)".format, expressions)
    | st.builds("y ~ a + (1 | {})".format, expressions)
    | st.builds("{} ~ 1 + (1 | g)".format, expressions)
)
def test_any_text_gives_a_fit_or_an_input_error(formula):
    try:
        fit = stats.lmm(formula, DATA)
    except InputError:
        return
    assert np.isfinite(fit.criterion)
    assert np.isfinite(fit.coefficients.to_numpy()).all()
    assert np.isfinite(fit.anova().to_numpy()).all()
    assert stats.lmm(fit.formula, DATA).criterion == fit.criterion
    assert fit.predict(DATA[fit.used]) == pytest.approx(fit.fitted, rel=1e-6, abs=1e-6)
    repr(fit)
    with suppress(InputError):
        repr(fit.means())


@pytest.mark.parametrize(
    "term",
    [
        "I(open('ran', 'w'))",
        "I(__import__('os').mkdir('ran'))",
        "{open('ran', 'w')}",
        "`open('ran', 'w')`",
        "np.save('ran')",
        "a.__class__",
        "I(a[0])",
    ],
)
def test_a_formula_runs_no_other_code(term, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError):
        stats.lmm(f"y ~ {term} + (1 | g)", DATA)
    assert not list(tmp_path.iterdir())


def test_a_huge_power_is_the_full_interaction():
    fit = stats.lmm("y ~ (a + b)^999999999999 + (1 | g)", DATA)
    assert list(fit.coefficients.index) == ["(Intercept)", "a", "b", "a:b"]


@pytest.mark.parametrize(
    ("side", "message"),
    [
        ("(" * 5000 + "a" + ")" * 5000, "more than 250 operations"),
        ("-" * 5000 + "a", "more than 250 operations"),
        ("+".join("a" * 5000), "more than 250 operations"),
        ("a" * 30_000, "The limit is 20,000"),
        ("*".join(f"x{i}" for i in range(60)), "more than 500 terms"),
        (f"({'+'.join(f'x{i}' for i in range(60))})^60", "more than 500 terms"),
        ("(1 | " + ":".join(["(a/b)"] * 60) + ")", "more than 500 terms"),
    ],
    ids=range(7),
)
def test_a_huge_formula_is_refused(side, message):
    with pytest.raises(InputError, match=message):
        read_formula(f"y ~ {side} + (1 | g)")


def test_the_deepest_formulas_allowed_still_work():
    plain = stats.lmm("y ~ a + (1 | g)", DATA).criterion
    for side in "(" * 245 + "a" + ")" * 245, "I(" * 245 + "a" + ")" * 245, "+".join("a" * 245):
        assert stats.lmm(f"y ~ {side} + (1 | g)", DATA).criterion == pytest.approx(plain)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("a + (1 | g)", "needs a response"),
        ("y ~ a", "no random effects"),
        ("y ~ a + (1 | g", "closing bracket"),
        ("y ~ a + + ", "needs a column's name"),
        ("y ~ a$b + (1 | g)", "backticks"),
        ("y ~ c + (1 | g)", "no column 'c'. The columns are: y, a, b, f, g"),
        ("y ~ a^2 + (1 | g)", r"write I\(a\^2\)"),
        ("y ~ bs(a) + (1 | g)", "Unknown function 'bs'"),
        ("y ~ poly(a, 7) + (1 | g)", "needs over 7 different values"),
        ("y ~ poly(a, b) + (1 | g)", "degree must be a number"),
        ("y ~ log(poly(a, 2)) + (1 | g)", "makes several columns"),
        ("y ~ scale(a, centre = FALSE) + (1 | g)", r"Write scale\(x, center = …, scale = …\)"),
        ("y ~ (1 | poly(g, 2))", "cannot name groups"),
        ("y ~ (a > 1) + (1 | g)", r"comparisons inside I\("),
        ("y ~ I(a = 1) + (1 | g)", "the column comes first"),
        ('y ~ I(f == "U") + (1 | g)', "f has no level 'U'. It has: u, v, w"),
        ('y ~ relevel(f, "x") + (1 | g)', "f has no level 'x'"),
        ('y ~ factor(f, levels = c("w", "u")) + (1 | g)', "leaves out v"),
        ("y ~ a:offset(b) + (1 | g)", "a term of its own"),
        ("cbind(a, b) ~ (1 | g)", "--family binomial"),
        ("y ~ a * (1 | g)", "a term of its own"),
        ("y ~ a + 1 | g", "in brackets"),
        ("y ~ (0 | g)", "has no effects"),
        ("y ~ (g | g)", "varies by itself"),
        ("y ~ y + (1 | g)", "both sides"),
        ("y ~ . + (1 | g)", "Name the predictors"),
        ("y ~ (1 | g + f)", "cannot follow a bar"),
        ("y ~ (1 | g) + (a | g)", r"\(Intercept\) of g adds nothing"),
        ("y ~ log(a) + (1 | g)", r"log\(a\) is infinite, too large or undefined in row \d"),
        ("y ~ I(9^9^9^9 * a) + (1 | g)", "too large"),
        ("y ~ scale(0 * a) + (1 | g)", "never varies"),
        ("f ~ a + (1 | g)", "not a number"),
    ],
)
def test_an_error_names_its_cause(formula, message):
    with pytest.raises(InputError, match=message):
        stats.lmm(formula, DATA)


@pytest.mark.parametrize("name", ["`Set size`", "set SIZE", "'Set size'", '"set size"'])
def test_names_with_spaces_in_any_case(name):
    data = DATA.rename(columns={"a": "Set size", "y": "resp.rt"})
    fit = stats.lmm(f"RESP.rt ~ {name} + (1 | G)", data)
    assert fit.formula == "resp.rt ~ `Set size` + (1 | g)"
    assert fit.criterion == stats.lmm("y ~ a + (1 | g)", DATA).criterion
