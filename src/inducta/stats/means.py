"""Estimated marginal means and slopes, and their pairwise contrasts."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from inducta.display import Block, Result, Table, show
from inducta.errors import InputError, choose
from inducta.stats import summaries
from inducta.stats.grid import Grid
from inducta.stats.tails import half_width, holm, tukey, two_sided

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from inducta.stats.fit import MixedFit

MAX_CONTRASTS = 20_000
_ADJUSTMENTS = {"tukey": "Tukey's correction", "holm": "Holm's correction", "none": "no correction"}
_RESPONSES = {"binomial": "probability", "poisson": "count"}
_RATIOS = {"logit": "odds_ratio", "log": "ratio"}


@dataclass(frozen=True, repr=False, eq=False)
class Means(Result):
    """Marginal means or slopes, from `MixedFit.means`.

    Attributes:
        response: The left side of the formula.
        terms: The columns whose levels are compared.
        by: The columns within whose levels they are compared.
        slope: The column whose slopes these are, or None for means.
        estimates: The levels, with `estimate`, `se`, `df`, `lower` and `upper` on the scale of the
            link. Slopes also have `t` and `p`. A generalised model has no `df` and has `z` for `t`;
            its means also come as a `probability` or `count`, with that column's own limits.
            What the data cannot estimate is missing.
        contrasts: `contrast`, `estimate`, `se`, `df`, `t` and the corrected `p`, for each pair of
            levels. Under the logit and log links, there is also an `odds_ratio` or `ratio`.
        adjust: The correction, which is made within each level of `by`.
        level: The confidence level.
        notes: What was averaged over or held fixed, and any doubts, in sentences.
    """

    response: str
    terms: list[str]
    by: list[str]
    slope: str | None
    estimates: pd.DataFrame
    contrasts: pd.DataFrame
    adjust: str
    level: float
    notes: list[str]
    _link: str

    def summary(self) -> list[Block]:
        what = f"Marginal means of {self.response}"
        if self.slope is not None:
            what = f"Slopes of {self.response} on {self.slope}"
        units = f", in {summaries.UNITS[self._link]}" if self._link in summaries.UNITS else ""
        title = f"{what}{units}, with {100 * self.level:g}% intervals"
        short = {f"{name}_{end}": end for name in _RESPONSES.values() for end in ("lower", "upper")}
        blocks: list[Block] = [Table.from_frame(self.estimates.rename(columns=short), title=title)]
        if len(self.contrasts):
            title = f"Pairwise contrasts, with {_ADJUSTMENTS[self.adjust]}"
            blocks.append(Table.from_frame(self.contrasts, title=title))
        return [*blocks, *self.notes]

    def plot(self) -> Figure:
        """Draw the estimates with their intervals, a generalised model's on the response's scale.

        Returns:
            A Matplotlib figure.

        Example:
            >>> from inducta import stats
            >>> data = {"y": [1, 3, 2, 6, 5, 6, 7, 9], "x": [0, 1] * 4, "id": list("aabbccdd")}
            >>> figure = stats.lmm("y ~ x + (1 | id)", data).means("x").plot()
        """
        from inducta.stats.figures import marginal_means

        return marginal_means(self)


def marginal_means(
    fit: MixedFit,
    terms: str | Sequence[str],
    by: str | Sequence[str],
    slope: str | None,
    at: Mapping[str, Any],
    adjust: str,
    level: float,
) -> Means:
    """See `MixedFit.means`."""
    choose("correction", adjust, _ADJUSTMENTS)
    design = fit._model.design
    grid = Grid(design, at)
    if isinstance(terms, str):
        terms = re.sub(r"^\s*(pairwise\s*)?~", "", terms)
    if isinstance(terms, str) and "|" in terms and not by:
        terms, by = terms.split("|", 1)
    compared, within = _names(grid, terms), _names(grid, by)
    if twice := set(compared) & set(within):
        raise InputError(f"{min(twice)} is both compared and in by. Name it once.")
    slope = None if slope is None else grid.numeric_column(slope)
    size, families = grid.size(compared), grid.size(within)
    if families * max(size * (size - 1) // 2, 1) > MAX_CONTRASTS:
        raise InputError(
            f"{families * size:,} means make more than {MAX_CONTRASTS:,} contrasts. Compare fewer "
            "levels, or move a column to by."
        )
    cells = grid.cells(compared + within)
    rows, offset = grid.rows(compared + within, slope)

    table = _tests(fit, rows, offset)
    half = half_width(level, table.get("df", np.inf)) * table["se"]
    limits = {"lower": table["estimate"] - half, "upper": table["estimate"] + half}
    tests = {name: table.pop(name) for name in ("t", "z", "p") if name in table}
    table |= limits | (tests if slope else {})
    if fit.family != "normal" and slope is None:
        name = _RESPONSES[fit.family]
        table[name] = fit._mean(table["estimate"])
        table |= {f"{name}_{end}": fit._mean(limit) for end, limit in limits.items()}

    pairs = np.array(list(combinations(range(size), 2)), dtype=int).reshape(-1, 2)
    first, second = (pairs + size * np.arange(families)[:, None, None]).reshape(-1, 2).T
    differences = _tests(fit, rows[first] - rows[second], offset[first] - offset[second])
    _correct(differences, adjust, size, families)
    if fit.link in _RATIOS and slope is None:
        differences[_RATIOS[fit.link]] = np.exp(differences["estimate"].clip(max=700))
    labels = [" ".join(map(show, cell)) for cell in cells[compared].itertuples(index=False)]
    named = {"contrast": [f"{labels[i]} - {labels[j]}" for i, j in zip(first, second, strict=True)]}

    notes = grid.notes(compared + within, slope)
    if np.isnan(table["estimate"]).any():
        notes.append("A dash marks what the data cannot estimate, as when a cell is empty.")
    if fit.separated or not fit.converged:
        notes.append("The fit has separation or did not converge, so do not rely on these.")
    return Means(
        response=str(design.formula.response),
        terms=compared,
        by=within,
        slope=slope,
        estimates=_beside(cells, table),
        contrasts=_beside(cells.loc[first, within], named | differences),
        adjust=adjust,
        level=level,
        notes=notes,
        _link=fit.link,
    )


def _names(grid: Grid, names: str | Sequence[str]) -> list[str]:
    if isinstance(names, str):
        names = [names] if grid.has(names) else re.split("[*:+,]", names)
    return list(dict.fromkeys(grid.column(name) for name in names if str(name).strip()))


def _tests(fit: MixedFit, rows: np.ndarray, offset: np.ndarray) -> dict[str, np.ndarray]:
    """Estimates and tests for rows of the model matrix, missing where they are not estimable."""
    contrasts, estimable = fit._model.design.to_basis(rows)
    estimate = np.where(estimable, contrasts @ fit._beta + offset, np.nan)
    se = np.where(estimable, np.sqrt((contrasts @ fit._covariance * contrasts).sum(axis=1)), np.nan)
    # The model itself sets some contrasts to 0, such as that of two slopes without an interaction.
    varies, df, t = se > 0, *np.full((2, len(rows)), np.nan)
    if varies.any():
        df[varies], t[varies] = fit._df(contrasts[varies]), estimate[varies] / se[varies]
    statistic = {"df": df, "t": t} if fit.family == "normal" else {"z": t}
    return {"estimate": estimate, "se": se, **statistic, "p": two_sided(t, df)}


def _correct(tests: dict[str, np.ndarray], adjust: str, size: int, families: int) -> None:
    """Correct p in place, within each family, for the contrasts that can be tested."""
    p, t = tests["p"], tests["t" if "t" in tests else "z"]
    df = tests.get("df", np.full(len(p), np.inf))
    for family in np.split(np.arange(len(p)), families):
        known = family[~np.isnan(p[family])]
        if adjust == "holm":
            p[known] = holm(p[known])
        elif adjust == "tukey" and size > 2:
            p[known] = [tukey(t[i], df[i], size) for i in known]


def _beside(levels: pd.DataFrame, columns: dict[str, Any]) -> pd.DataFrame:
    """Levels and their results. A predictor called like a result gets an underscore."""
    levels = levels.rename(columns=lambda name: f"{name}_" if name in columns else name)
    return levels.reset_index(drop=True).assign(**columns)
