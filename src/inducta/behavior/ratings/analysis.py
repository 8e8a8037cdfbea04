"""The paper's analysis of ratings, and the comparison of accounts that goes beyond it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from inducta.behavior import individuals
from inducta.behavior.columns import with_points, without_arrays
from inducta.behavior.displays import Displays, Process, per_trial, with_process
from inducta.behavior.findings import Findings
from inducta.behavior.fitting import Fitting
from inducta.behavior.individuals import mean_test
from inducta.behavior.ratings import accounts, hypotheses, paper, regression
from inducta.behavior.ratings.comparison import (
    MIN_PARTICIPANTS,
    AccountComparison,
    compare_accounts,
)
from inducta.checks import Seed
from inducta.display import Block, Table, Verdict
from inducta.errors import InputError
from inducta.report.rounding import decimals, p_cell
from inducta.stats import MixedFit

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from inducta.report.page import Section

EQUATIONS = ("eq6", "eq7", "eq8")
_MOST_LEVELS = 12


@dataclass(frozen=True, repr=False, eq=False)
class RatingAnalysis(Findings):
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

    def headlines(self) -> list[str | Verdict]:
        from inducta.behavior.ratings.report import headlines

        return headlines(self)

    def sections(self) -> list[Section]:
        from inducta.behavior.ratings.report import rating_sections

        return rating_sections(self)

    def plot(self) -> Figure:
        """Mean ratings by each factor or, if none varies, each participant's correlations."""
        from inducta.behavior.ratings import figures

        return (figures.factors_figure if len(self.means) else figures.correlations_figure)(self)


def analyze_ratings(
    trials: pd.DataFrame,
    points: pd.DataFrame | None = None,
    *,
    process: Process | None = None,
    rng: Seed = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> RatingAnalysis:
    """Analyse ratings of predictability as the paper does, and compare four accounts of them.

    Args:
        trials: Complete rows of `participant`, `n`, `s`, `noise` and `rating` (0 to 100).
        points: The `x` and `y` shown, by `participant` and `trial`. Two accounts need them.
        process: The input density and the length scale, if they are not the paper's.
        rng: Draws the random designs of the learning curve, and the folds.
        workers: Processes for the folds.
        scheduler: A Dask scheduler for them.
        progress: Called with the number of folds done, and their total.

    Returns:
        The effects of the factors, the correlations, the verdicts and the comparison.

    Example:
        >>> from inducta import behavior, study, workflows
        >>> data = workflows.simulate(study.make_design("predictability"), participants=5).data
        >>> list(behavior.analyze_ratings(data.trials, data.points).coefficients.index[1:4])
        ['n', 's', 'noise']
    """
    if points is not None:
        trials = with_points(trials, points)
    fitting = Fitting(rng=rng, workers=workers, scheduler=scheduler, progress=progress)
    return analyze(with_process(trials, process or Process()), fitting)


def analyze(trials: pd.DataFrame, fitting: Fitting) -> RatingAnalysis:
    """The analysis of a table of trials."""
    generator = np.random.default_rng(fitting.rng)
    notes: list[str] = []

    errors = {
        "eq6": lambda displays: {"eq6": displays.eq6},
        "eq7": lambda displays: {"eq7": displays.eq7(generator)},
        "eq8": lambda displays: {"eq8": displays.eq8()},
    }
    for name, compute in errors.items():
        try:
            trials = trials.assign(**per_trial(trials, compute))
        except InputError as error:
            cause = str(error).partition(". ")[0]
            notes.append(f"The ideal learner's error by Eq. {name[-1]} is left out. {cause}.")
    who, names = pd.factorize(trials["participant"], sort=True)
    rating, factors = trials["rating"].to_numpy(float), regression.standardized(trials)
    if not np.ptp(rating):
        raise InputError(f"Every rating is {rating[0]:g}, so there is nothing to analyse.")

    fit = None
    try:
        fit = regression.model(trials["participant"].to_numpy(), factors).fit(rating)
        notes += map(str, fit.notes())
    except InputError as error:
        notes.append(f"The mixed model was not fitted. {error}")
    if "kernel2" in factors:
        legend = (f"{term} is {text}" for term, text in regression.kernel_terms(trials).items())
        notes.append(f"Each kernel is compared with {trials['kernel'].min()}: {'; '.join(legend)}.")

    predictors = {**factors, **trials.filter(items=EQUATIONS)}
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
        displays = Displays.of(trials)
        obstacles = {name: accounts.obstacle(name, displays) for name in accounts.ACCOUNTS}
        notes += [
            f"The {name} account is left out: it {why}." for name, why in obstacles.items() if why
        ]
        usable = [name for name, why in obstacles.items() if not why]
        try:
            comparison = compare_accounts(trials, usable, replace(fitting, rng=generator))
        except InputError as error:
            notes.append(f"Accounts were not compared. With some participants held out: {error}")
    elif fit is not None:
        notes.append(f"Comparing accounts takes at least {MIN_PARTICIPANTS} participants.")

    verdicts = hypotheses.verdicts(fit, own)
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
        _trials=without_arrays(trials),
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
