"""The paper's analysis of ratings, and the comparison of accounts that goes beyond it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from inducta.behavior import individuals
from inducta.behavior.displays import Displays, Process
from inducta.behavior.individuals import ALPHA, MeanTest, mean_test
from inducta.behavior.ratings import accounts, paper, regression
from inducta.behavior.ratings.comparison import (
    MIN_PARTICIPANTS,
    AccountComparison,
    TooFew,
    compare_accounts,
)
from inducta.display import Block, Result, Table, Verdict
from inducta.errors import InputError
from inducta.report.rounding import decimals, p_cell, p_words
from inducta.stats import MixedFit

EQUATIONS = ("eq6", "eq7", "eq8")
_SIGNS = {"n": 1, "s": 1, "noise": -1}
_MOST_LEVELS = 12


@dataclass(frozen=True, repr=False, eq=False)
class RatingAnalysis(Result):
    """Ratings of predictability, analysed as in Schulz et al. (2015).

    Attributes:
        coefficients: Table 1, in rating points per standard deviation, beside the paper's. It is
            empty if the data are too few to fit.
        means: Figure 4: the mean rating at each `level` of each `factor`, with a 95% interval.
        correlations: By factor and equation: the mean of the participants' own correlations with
            its test, the correlation over all trials `pooled`, and the `paper`'s.
        by_participant: Those correlations. They are missing for someone who never varies.
        verdicts: On the paper's three hypotheses. One that the design cannot test is left out.
        accounts: The comparison on held-out participants, or None if there are too few.
        notes: What was left out or needs care, in sentences.
    """

    coefficients: pd.DataFrame
    means: pd.DataFrame
    correlations: pd.DataFrame
    by_participant: pd.DataFrame
    verdicts: list[Verdict]
    accounts: AccountComparison | None
    notes: list[str]
    _trials: pd.DataFrame
    _fit: MixedFit | None

    @property
    def trials(self) -> pd.DataFrame:
        """The trials analysed, with the errors `eq6`, `eq7` and `eq8`."""
        return self._trials

    @property
    def fit(self) -> MixedFit | None:
        """The mixed model behind `coefficients`."""
        return self._fit

    def summary(self) -> list[Block]:
        blocks: list[Block] = []
        if self._fit is not None:
            table = self.coefficients
            shown = table[["estimate", "se", "t"]].map(decimals)
            shown = shown.assign(
                p=table["p"].map(p_cell), paper=table["paper_estimate"].map(decimals)
            )
            blocks.append(Table.from_frame(shown, title="Rating points per standard deviation"))
        blocks += individuals.verdict_lines(self.verdicts)
        return blocks + (self.accounts.summary() if self.accounts else []) + list(self.notes)


def analyze_ratings(
    trials: pd.DataFrame,
    points: pd.DataFrame | None = None,
    *,
    process: Process | None = None,
    rng: int | np.random.Generator | None = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> RatingAnalysis:
    """Analyse complete rows of `participant`, `n`, `s`, `noise` and `rating` (0 to 100).

    `points` holds the `x` and `y` shown, by `participant` and `trial`. Two of the four accounts
    need them. `rng` draws the random designs of Eq. 7 and the folds of the comparison.
    """
    generator = np.random.default_rng(rng)
    displays = Displays.of(trials, points, process or Process())
    trials = trials.assign(eq6=displays.eq6, eq7=displays.eq7(generator), eq8=displays.eq8())
    who, names = pd.factorize(trials["participant"], sort=True)
    rating, factors = trials["rating"].to_numpy(float), regression.standardized(trials)
    if not np.ptp(rating):
        raise InputError(f"Every rating is {rating[0]:g}, so there is nothing to analyse.")

    notes = sorted(displays.notes)
    fit = None
    try:
        fit = regression.fit(trials["participant"].to_numpy(), rating, factors)
        notes += map(str, fit.notes())
    except InputError as error:
        notes.append(f"The mixed model was not fitted. {error}")
    if "kernel2" in factors:
        legend = (f"{term} is {text}" for term, text in regression.kernel_terms(trials).items())
        notes.append(f"Each kernel is compared with {trials['kernel'].min()}: {'; '.join(legend)}.")

    predictors = {**factors, **trials[list(EQUATIONS)]}
    own = pd.DataFrame(
        {name: individuals.correlations(who, x, rating) for name, x in predictors.items()},
        pd.Index(names, name="participant"),
    )
    correlations = individuals.tests_frame({name: mean_test(own[name]) for name in own}, "with")
    everyone = np.zeros_like(who)
    correlations["pooled"] = [
        individuals.correlations(everyone, x, rating)[0] for x in predictors.values()
    ]
    correlations["paper"] = pd.Series(paper.CORRELATIONS)

    comparison = None
    if fit is not None and len(names) >= MIN_PARTICIPANTS:
        obstacles = {name: accounts.obstacle(name, displays) for name in accounts.ACCOUNTS}
        notes += [
            f"The {name} account is left out: it {why}." for name, why in obstacles.items() if why
        ]
        scores = {
            name: accounts.scores(name, displays) for name, why in obstacles.items() if not why
        }
        try:
            comparison = compare_accounts(
                trials,
                scores,
                rng=generator,
                workers=workers,
                scheduler=scheduler,
                progress=progress,
            )
        except TooFew as error:
            notes.append(f"Accounts were not compared. With some participants held out: {error}")
    elif fit is not None:
        notes.append(f"Comparing accounts takes at least {MIN_PARTICIPANTS} participants.")

    verdicts = [_directions(fit), _smoothness_leads(own), _curve_leads(own)]
    if untested := [str(i) for i, verdict in enumerate(verdicts, start=1) if verdict is None]:
        notes.append(
            f"No verdict on the paper's hypothesis {' or '.join(untested)}: the participants are "
            "too few, or a factor does not vary for them."
        )
    return RatingAnalysis(
        coefficients=_beside_the_paper(fit),
        means=_level_means(trials, who),
        correlations=correlations,
        by_participant=own,
        verdicts=[verdict for verdict in verdicts if verdict],
        accounts=comparison,
        notes=notes,
        _trials=trials,
        _fit=fit,
    )


def _beside_the_paper(fit: MixedFit | None) -> pd.DataFrame:
    if fit is None:
        return pd.DataFrame()
    return fit.coefficients.join(fit.intervals()).join(paper.TABLE_1.add_prefix("paper_"))


def _level_means(trials: pd.DataFrame, who: np.ndarray) -> pd.DataFrame:
    """Participants' means, less how far each lies from the rest overall (Cousineau 2005).

    That takes out one level's worth of variance, which Morey's (2008) factor puts back.
    """
    rating = trials["rating"].astype(float)
    levelled = individuals.centered(who, rating) + rating.mean()
    names = ["n", "s" if trials["s"].notna().all() else "kernel", "noise", "inputs"]
    rows = []
    for name in names:
        if name not in trials or trials[name].nunique() < 2:
            continue
        levels = trials[name]
        if name in regression.FACTORS and levels.nunique() > _MOST_LEVELS:
            levels = levels.groupby(pd.qcut(levels, 5, duplicates="drop")).transform("mean")
        within = levels.groupby(who).nunique().max() > 1
        values = levelled if within else rating.to_numpy()
        count = levels.nunique()
        widen = np.sqrt(count / (count - 1)) if within and count > 1 else 1.0
        for level in sorted(levels.unique()):
            at = (levels == level).to_numpy()
            test = mean_test(individuals.means(who[at], values[at]))
            ends = test.mean + widen * (np.array([test.lower, test.upper]) - test.mean)
            ends = ends.clip(min(0, test.mean), max(100, test.mean))
            rows.append((name, level, test.mean, *ends, test.participants))
    return pd.DataFrame(rows, columns=["factor", "level", "mean", "lower", "upper", "participants"])


def _directions(fit: MixedFit | None) -> Verdict | None:
    if fit is None or not (found := [name for name in _SIGNS if name in fit.coefficients.index]):
        return None
    estimate, p = (fit.coefficients[column] for column in ("estimate", "p"))
    text = "; ".join(f"{name} {estimate[name]:+.2f}, {p_words(p[name])}" for name in found)
    checks = [estimate[name] * _SIGNS[name] > 0 and p[name] < ALPHA for name in found]
    if untested := [name for name in _SIGNS if name not in found]:
        text += f"; {' and '.join(untested)} not varied"
        checks.append(False)
    return Verdict.of(paper.HYPOTHESES[0], f"Effects: {text.replace('-', '−')}.", checks)


def _lead(own: pd.DataFrame, first: pd.Series, rival: str) -> MeanTest:
    """By how much one correlation exceeds a rival's, taken in the rival's usual direction."""
    return mean_test(first - own[rival] * (-1 if own[rival].mean() < 0 else 1))


def _testable(own: pd.DataFrame, names: list[str]) -> list[str]:
    return [name for name in names if name in own and own[name].count() > 1]


def _smoothness_leads(own: pd.DataFrame) -> Verdict | None:
    rivals = _testable(own, ["noise", "n"])
    if not rivals or not _testable(own, ["s"]):
        return None
    leads = {rival: _lead(own, own["s"], rival) for rival in rivals}
    text = [f"s: {mean_test(own['s']).words()}."] + [
        f"{rival}: {mean_test(own[rival]).words('r', test=False)}, "
        f"{'weaker' if lead.mean > 0 else 'stronger'} ({p_words(lead.p)})."
        for rival, lead in leads.items()
    ]
    return Verdict.of(
        paper.HYPOTHESES[1],
        f"Correlation with {' With '.join(text)}",
        [lead.above for lead in leads.values()],
    )


def _curve_leads(own: pd.DataFrame) -> Verdict | None:
    rivals = _testable(own, list(regression.FACTORS))
    if not rivals or not _testable(own, ["eq7"]):
        return None
    curve, rival = mean_test(own["eq7"]), own[rivals].mean().abs().idxmax()
    lead = _lead(own, -own["eq7"], rival)
    text = (
        f"Correlation with Eq. 7: {curve.words()}. With the strongest factor, {rival}: "
        f"{mean_test(own[rival]).words(test=False)}, "
        f"{'weaker' if lead.mean > 0 else 'stronger'} ({p_words(lead.p)})."
    )
    return Verdict.of(paper.HYPOTHESES[2], text, [curve.below, curve.below and lead.above])
