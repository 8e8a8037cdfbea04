"""The answer in plain words."""

from __future__ import annotations

import math
from collections import Counter
from typing import TYPE_CHECKING

from inducta.display import Block, Table
from inducta.functions.evaluation.entropy import white_noise_forecastability
from inducta.functions.regression.columns import three_digits as number
from inducta.functions.regression.findings import listed

if TYPE_CHECKING:
    from inducta.functions.evaluation.result import Predictability
    from inducta.functions.evaluation.score import Interval

_SMOOTHNESS = {1: "rough", 2: "fairly smooth", 3: "smooth"}
_SHOWN_INPUTS = 6


def share(value: float) -> str:
    """A score, with a further digit or two if it would otherwise round up to 1."""
    places = 2 if value < 0.99 else 3 if value < 0.999 else 4
    return f"{round(value, places) + 0.0:.{places}f}"


def _shares(interval: Interval) -> str:
    return " to ".join(map(share, interval))


def scored(score: float, interval: Interval) -> str:
    """A score with its interval."""
    return f"{share(score)} (90% interval {_shares(interval)})"


def answer(r: Predictability) -> list[Block]:
    """The short answer."""
    blocks: list[Block] = [
        f"Predictability of {r.y} from {listed(r.x, _SHOWN_INPUTS)}: {r.headline}\n{r.found}",
        " ".join([_meaning(r), *_comparisons(r)]),
        *_caveats(r),
        *_importance(r),
        *([str(r.structure)] if r.structure else []),
        _more_data(r),
        " ".join([_ceiling(r), *_target(r)]),
        *_groups(r),
        *_next(r),
    ]
    return blocks + [str(note) for note in r.left_out]


def _meaning(r: Predictability) -> str:
    rows = f"these {r.n:,} rows"
    if len(r.predictor.data) < r.n:
        rows = f"a random {len(r.predictor.data):,} of {rows}"
    units = "groups" if r.groups else "rows"
    kind = ", of the predicted probability" if r.predictor.data.outcome == "yes/no" else ""
    return (
        f"That is the share of the variance that {rows} predict in {r.inputs}, judged on held-out "
        f"{units}. Expect an error of {number(r.error)} (root mean square{kind})."
    )


def _comparisons(r: Predictability) -> list[str]:
    notes = []
    if r.straight_line and r.order and any(not c.levels for c in r.predictor.data.columns):
        score = r.straight_line.score
        shown = share(score) if score > -1 else "far below 0"
        notes.append(f"A straight line through the raw values scores {shown}.")
    if log := r.on_logarithms:
        notes.append(
            f"A few large values of {r.y} rule the score; on logarithms it is "
            f"{scored(log.score, log.interval)}."
        )
    return notes


def _caveats(r: Predictability) -> list[str]:
    notes = _outliers(r)
    if r._new_rows.outside > 0.02:
        notes.append(
            f"{r._new_rows.outside:.0%} of the new rows lie beyond the range of the data, where "
            "no held-out row can test the predictions."
        )
    if r.predictor.data.is_series and r.order:
        notes.append("The score is for rows inside the range of the series, and is no forecast.")
    return notes


def _outliers(r: Predictability) -> list[str]:
    if not (found := r.outliers):
        return []
    named = [f"{row} ({r.y} = {y:.6g})" for row, y in zip(found.rows, found.values, strict=True)]
    rows = listed(named, 6)
    subject, them = (f"Row {rows} is", "it") if len(named) == 1 else (f"Rows {rows} are", "them")
    return [
        f"{subject} far out of line. Without {them} the score is {share(found.score)} "
        f"({_shares(found.interval)}) and the error {number(found.error)}. "
        f"The other figures include {them}."
    ]


def _importance(r: Predictability) -> list[str]:
    if len(r.x) == 1 or not r.order:
        return []
    large = (r.importance["share"] >= 0.02) | (r.importance.index == 0)
    shown = r.importance[large][:_SHOWN_INPUTS]
    parts = ", ".join(f"{name} {part:.0%}" for name, part in shown.itertuples(index=False))
    text, rest = f"Inputs by their share of the predictions: {parts}.", r.importance[len(shown) :]
    if len(rest):
        text += f" That leaves {rest['share'].sum():.0%} for {listed(list(rest['input']))}."
    return [text]


def _more_data(r: Predictability) -> Table:
    sizes = [(r.n, r.error, *r.error_interval), *r.more_data.itertuples(index=False)]
    rows = [
        (
            f"{n:,} ({'now' if n == r.n else f'{n // r.n}×'})",
            number(error),
            f"{number(low)} to {number(high)}",
        )
        for n, error, low, high in sizes
    ]
    title = "With more groups of the same size" if r.groups else "With more rows"
    return Table(["Rows", "Error", "90% interval"], rows, title)


def _ceiling(r: Predictability) -> str:
    if r.ceiling > 1 - 1e-6:
        return "There is next to no noise."
    return (
        f"With unlimited rows the score would be about {share(r.ceiling)} "
        f"({_shares(r.ceiling_interval)})."
    )


def _target(r: Predictability) -> list[str]:
    notes = [str(r.target)] if r.target else []
    if r.outliers and r.outliers.target:
        rows = "outlier" if len(r.outliers.rows) == 1 else "outliers"
        notes.append(f"Without the {rows}, it {r.outliers.target.verdict()}.")
    return notes


def _groups(r: Predictability) -> list[str]:
    if not (g := r.groups):
        return []
    by_groups, by_rows = (
        1 - e / r.error for e in (g.error_with_more_groups, g.error_with_more_rows)
    )
    if by_groups < 0.01:
        advice = "Neither would help much"
    else:
        advice = "More groups" if by_rows < 0.5 * by_groups else "Either would help"
    return [
        f"More groups, or more rows of each? {advice}. With twice the {g.count:,} groups of "
        f"{g.name} the error would be {number(g.error_with_more_groups)}, and with twice the rows "
        f"of each {number(g.error_with_more_rows)}. For further rows of a group that was seen, it "
        f"is {number(g.error_within)} now."
    ]


def _next(r: Predictability) -> list[Block]:
    if not (r.next_inputs and r.order):
        return []
    columns = r.predictor.data.columns
    # The range of a series may be past, so that nobody can measure there now.
    past = r.predictor.data.is_series or any(column.kind == "dates" for column in columns)
    lead = "Further rows would help most at" if past else "Measure next at"
    if len(columns) == 1:
        counts = Counter(columns[0].label(value) for value in r._next_rows[:, 0])
        places = (place if k == 1 else f"{place} ({k} times)" for place, k in counts.items())
        return [f"{lead} {r.x[0]} = {', '.join(places)}."]
    names = list(r.importance["input"][:_SHOWN_INPUTS])
    shown = [j for j, name in enumerate(r.x) if name in names]
    rows = [[columns[j].label(row[j]) for j in shown] for row in r._next_rows]
    some = "" if len(shown) == len(columns) else " (the main inputs)"
    return [Table([r.x[j] for j in shown], rows, f"{lead} rows like these{some}")]


def details(r: Predictability) -> list[Block]:
    """The smoothness, the models with their weights, and the checks."""
    predictor = r.predictor
    text = (
        f"The noise has a standard deviation of about {number(math.sqrt(r.noise_variance))}. "
        f"The chance that {r.y} depends on the inputs at all is {r.signal_probability:.0%}."
    )
    if r.order and r.found.length_scale:
        text += f" The function looks {_SMOOTHNESS[r.order]} (Matérn order {r.order})"
        column = predictor.data.columns[0]
        length = f", with a length scale of {column.distance(r.found.length_scale[0])}"
        text += f"{length}." if predictor.data.one_axis else "."
    if r.forecastability is not None:
        text += (
            f" Spectral forecastability is {r.forecastability:.2f} "
            f"(white noise: {white_noise_forecastability(r.n):.2f}, a pure cycle: 1)."
        )
    models = [
        (
            member.form,
            "logarithm" if member.features.logged else "as given",
            "logarithm" if member.link.log else "as given",
            member.noise,
            f"{weight:.0%}",
        )
        for member, weight in zip(predictor.members, predictor.weights, strict=True)
    ]
    checks = {
        f"each {'group' if r.groups else 'row'}, from the others": r.cross_validation,
        "whole x values, from the others": r.cross_validation_by_x,
        "the last fifth, from the rest": r.held_out_end,
    }
    rows = [(name, number(c.observed), number(c.expected)) for name, c in checks.items() if c]
    return [
        text,
        Table(["Form", "Inputs", "Outcome", "Noise", "Weight"], models, "Models in the average"),
        Table(["Predicting", "Error found", "Models expect"], rows, "Checks on held-out data"),
    ]


def ranking(results: list[Predictability]) -> list[Block]:
    """A table of the columns, and a line on each."""
    header = ["Column", "Score", "90% interval", "Ceiling", "Error", "With 4× the data", "Rows"]
    rows = [
        (
            r.y,
            share(r.score),
            _shares(r.interval),
            share(r.ceiling),
            number(r.error),
            number(r.more_data["error"][1]),
            f"{r.n:,}",
        )
        for r in results
    ]
    blocks: list[Block] = [
        Table(header, rows, f"Predictability from {listed(results[0].x)}, best first"),
        f"The score is the share of the variance that can be predicted in {results[0].inputs}. "
        "Noise sets the ceiling. Errors are in each column's own units.",
    ]
    shared = [note for note in results[0].left_out if all(note in r.left_out for r in results)]
    for r in results:
        notes = [f"{r.found.description}.", *_comparisons(r), *_outliers(r), *_target(r)]
        notes += [str(r.structure)] if r.structure else []
        notes += [f"The score is for {r.inputs}."] if r.inputs != results[0].inputs else []
        notes += [str(note) for note in r.left_out if note not in shared]
        blocks.append(f"{r.y}: {' '.join(notes)}")
    return blocks + [str(note) for note in shared]
