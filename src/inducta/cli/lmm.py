"""`inducta lmm`: fit a mixed model to a table."""

from __future__ import annotations

import re
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from inducta.cli import options
from inducta.cli.output import print_blocks, print_json, progress
from inducta.display import Block, Table
from inducta.errors import InputError, choose

if TYPE_CHECKING:
    import pandas as pd

    from inducta.stats import MixedFit

_MANY_ROWS = 20_000


def _text(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


def _flag(name: str, help: str) -> Any:
    return typer.Option(name, help=help)


Formula = Annotated[
    str, typer.Argument(metavar="FORMULA", help="The model in lme4's language, in quotes.")
]
Family = Annotated[str, _text("NAME", "normal, binomial (yes or no) or poisson (counts).")]
Link = Annotated[str | None, _text("NAME", "logit or probit, for the binomial family.")]
Ml = Annotated[bool, _flag("--ml", "Fit by maximum likelihood, not REML.")]
Weights = Annotated[str | None, _text("COL", "The rows' weights, or binomial trials.")]
Contrasts = Annotated[
    list[str] | None,
    _text("COL=NAME", "treatment, sum, poly or helmert. NAME alone sets all factors."),
]
Reference = Annotated[list[str] | None, _text("COL=LEVEL", "A factor's first level.")]
Compare = Annotated[str | None, _text("FORMULA", "Test against this model by likelihood ratio.")]
Anova = Annotated[bool, _flag("--anova", "Type III tests of the terms.")]
Means = Annotated[
    str | None, _text("COLS", 'Marginal means and their contrasts: a, a:b or "a | b".')
]
Slope = Annotated[str | None, _text("COL", "Slopes by this column, in place of means.")]
At = Annotated[list[str] | None, _text("COL=A,B", "Take the means at these values.")]
Adjust = Annotated[
    str | None, _text("NAME", "Correct the contrasts by tukey (the default), holm or none.")
]
Intervals = Annotated[
    bool, _flag("--intervals", "95% intervals of the fixed effects and the variances.")
]
GroupEffects = Annotated[
    bool, _flag("--group-effects", "Each group's own effects, with standard errors.")
]
Predict = Annotated[
    Path | None, _text("FILE", "Predict these rows, with the groups that they name.")
]
NewLevels = Annotated[
    bool, _flag("--new-levels", "With --predict: take a group that was not seen as average.")
]


@options.reads_tables
def command(
    file: options.File,
    formula: Formula,
    family: Family = "normal",
    link: Link = None,
    ml: Ml = False,
    weights: Weights = None,
    contrasts: Contrasts = None,
    reference: Reference = None,
    compare: Compare = None,
    anova: Anova = False,
    means: Means = None,
    slope: Slope = None,
    at: At = None,
    adjust: Adjust = None,
    intervals: Intervals = False,
    group_effects: GroupEffects = False,
    predict: Predict = None,
    new_levels: NewLevels = False,
    plot: options.Plot = None,
    json: options.Json = False,
    **reading: Any,
) -> None:
    """Fit a mixed model to measurements, yes-or-no answers or counts.

    Column names match in any letter case. Rows with a missing value are dropped and named.

    Example: inducta lmm ratings.csv "rating ~ n * noise + (1 + n | participant)"
    """
    from inducta import stats

    family = "normal" if family.lower() == "gaussian" else family.lower()
    choose("family", family, ["normal", "binomial", "poisson"])
    if family == "normal" and link not in (None, "identity"):
        raise InputError("--link needs --family binomial.")
    wants_means = means is not None or slope is not None
    if (at or adjust) and not wants_means:
        raise InputError(f"{'--at' if at else '--adjust'} needs --means or --slope.")
    if new_levels and predict is None:
        raise InputError("--new-levels needs --predict.")
    coding = {"contrasts": _contrasts(contrasts), "reference": _pairs("--reference", reference)}
    values = {name: _values(given) for name, given in _pairs("--at", at).items()}
    formulas = [formula] if compare is None else [formula, compare]
    frame = _read(file, formulas, reading)
    if compare is not None:
        _keep_shared_rows(frame, formulas)

    def fitted(text: str, reml: bool, **coding: Any) -> MixedFit:
        if family == "normal":
            return stats.lmm(text, frame, reml=reml, weights=weights, **coding)
        return stats.glmm(text, frame, family=family, link=link, weights=weights, **coding)

    more: dict[str, Any] = {"comparison": None}
    with progress("Fitting") if len(frame) > _MANY_ROWS else nullcontext():
        fit = fitted(formula, not ml, **coding)
        if compare is not None:
            more["comparison"] = stats.compare(fit, fitted(compare, False))
        if anova:
            more["anova"] = fit.anova()
        if wants_means:
            more["means"] = fit.means(means or (), slope=slope, at=values, adjust=adjust or "tukey")
        if predict is not None:
            more["predictions"] = _predictions(fit, predict, reading.get("decimal"), new_levels)
        if intervals:
            more |= {"intervals": fit.intervals(), "variance_intervals": fit.variance_intervals()}
        if group_effects:
            more["group_effects_se"] = fit.group_effects_se
    if plot is not None:
        from inducta.report.style import save

        save(more.get("means", fit).plot(), plot)
    if json:
        print_json(fit.to_dict() | more)
    else:
        print_blocks(fit.summary() + _blocks(fit, more))


def _pairs(flag: str, given: list[str] | None) -> dict[str, str]:
    pairs = {}
    for text in given or ():
        name, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"{flag} needs a column, then =, then a value, not {text!r}.")
        pairs[name.strip()] = value.strip()
    return pairs


def _values(given: str) -> list[str]:
    """The values of `8,10`, or of R's `c(8, 10)`."""
    if vector := re.fullmatch(r"c\((.*)\)", given):
        return [value.strip(" '\"") for value in vector[1].split(",")]
    return given.split(",")


def _contrasts(given: list[str] | None) -> str | dict[str, str]:
    if given and len(given) == 1 and "=" not in given[0]:
        return given[0]
    return _pairs("--contrasts", given)


def _read(file: Path, texts: list[str], reading: dict[str, Any]) -> pd.DataFrame:
    """The table, with IDs and the levels of `factor(...)` kept as written."""
    from inducta.stats.design import label_columns
    from inducta.stats.formula import read_formula
    from inducta.tables import read_table

    return read_table(file, text=label_columns([read_formula(text) for text in texts]), **reading)


def _keep_shared_rows(frame: pd.DataFrame, texts: list[str]) -> None:
    """Empty the response in the rows that either formula cannot use."""
    from inducta.stats.design import complete_rows
    from inducta.stats.formula import read_formula
    from inducta.tables import find_column

    complete = complete_rows(texts[0], frame) & complete_rows(texts[1], frame)
    for name in read_formula(texts[0]).response.columns():
        frame[find_column(frame, name)] = frame[find_column(frame, name)].where(complete)


def _predictions(fit: MixedFit, file: Path, decimal: str | None, new_levels: bool) -> pd.DataFrame:
    """The file's predictors and a prediction, which uses each grouping factor that it holds."""
    from inducta.stats.formula import read_formula
    from inducta.tables import find_column, has

    rows = _read(file, [fit.formula], {"decimal": decimal, "header": True, "summary_rows": "keep"})
    formula = read_formula(fit.formula)
    named = [
        ":".join(map(str, bar.group))
        for bar in formula.bars
        if all(has(rows, name) for node in bar.group for name in node.columns())
    ]
    groups = [name for name in fit.n_groups if name in named]
    try:
        prediction = fit.predict(rows, groups=groups, new_levels=new_levels)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    nodes = [*formula.groups(), *formula.predictors(), *formula.offsets]
    shown = {find_column(rows, name) for v in nodes for name in v.columns() if has(rows, name)}
    table = rows[[name for name in rows if name in shown]].assign(prediction=prediction)
    notes = []
    if absent := [name for name in fit.n_groups if name not in groups]:
        notes.append(f"These leave out the effects of {', '.join(absent)}, which the file lacks.")
    if table["prediction"].isna().any():
        notes.append("A row that lacks a value has no prediction.")
    table.attrs["notes"] = notes
    return table


def _blocks(fit: MixedFit, more: dict[str, Any]) -> list[Block]:
    """What the flags add to the fit's own summary."""
    from inducta.stats.formula import read_formula

    response = read_formula(fit.formula).response
    titles = {
        "anova": "Type III tests",
        "intervals": "95% intervals of the fixed effects",
        "variance_intervals": "95% profile intervals of standard deviations and correlations",
        "predictions": "Predictions of "
        + ("the probability" if fit.family == "binomial" else str(response)),
    }
    blocks: list[Block] = []
    for key, title in titles.items():
        if key in more:
            blocks += [Table.from_frame(more[key], title=title), *more[key].attrs.get("notes", [])]
    for group, se in more.get("group_effects_se", {}).items():
        effects = fit.group_effects[group]
        header = [name for term in effects for name in (term, "se")]
        columns = [table[term] for term in effects for table in (effects, se)]
        rows = list(zip(effects.index, *columns, strict=True))
        blocks.append(Table([group, *header], rows, "Departures from the fixed effects"))
    for result in more.get("means"), more["comparison"]:
        if result is not None:
            blocks += result.summary()
    return blocks
