"""The sections of a report on ratings of predictability."""

from dataclasses import replace

from inducta.behavior.individuals import VERDICT_RULE
from inducta.behavior.ratings import figures, paper
from inducta.behavior.ratings.analysis import EQUATIONS, RatingAnalysis
from inducta.behavior.ratings.comparison import AccountComparison
from inducta.display import Verdict
from inducta.report.page import Heading, Item, Plate, Section, Sheet
from inducta.report.rounding import mean_headers, rounded

_ERRORS = (
    "An ideal learner, who knows what kind of function made the points, still errs at a new input. "
    "Its expected squared error is computed in three ways: given the inputs shown (the paper's "
    "Eq. 6), given as many random inputs (Eq. 7, the learning curve), and by a lower bound on that "
    "curve (Eq. 8). If people sense this error, their ratings should fall as it rises."
)
_MEANINGS = {
    "known-kernel": "the error of the ideal learner, who knows the kernel (the kind of function) "
    "and the noise",
    "learned-kernel": "the error of a learner who infers the kind of function and the noise from "
    "the points",
    "fixed-kernel": "the error of a learner who assumes the same kind of function for every plot",
    "spectral-entropy": "high if no frequency stands out among the points",
}
_ACCOUNT = "An account is a rule for how unpredictable a plot looks."
_ACCOUNTS = (
    f"{_ACCOUNT} {' '.join(f'Under {name}, it is {text}.' for name, text in _MEANINGS.items())} "
    "Each account is fitted to four fifths of the participants and judged on the rest, five times "
    "over."
)
_TABLE_1 = {
    **{"estimate": "Estimate", "se": "SE", "df": "df", "t": "t", "p": "p"},
    **{"paper_estimate": "Paper's estimate", "paper_se": "Paper's SE", "paper_t": "Paper's t"},
}
_COMPARISON = {
    **{"gain": "Gain", "behind": "Behind the best", "se": "SE", "participants": "Best for"},
    **{"slope": "Slope", "power": "Exponent", "setting": "Setting"},
}


def headlines(results: RatingAnalysis) -> list[str | Verdict]:
    """The verdicts on the paper's hypotheses, and the best account."""
    outcomes = dict(zip(paper.HYPOTHESES, paper.OUTCOMES, strict=True))
    lines: list[str | Verdict] = [
        replace(v, computed=f"{v.computed} The paper's own verdict: {outcomes[v.claim]}.")
        for v in results.verdicts
    ]
    if lines:
        lines.append(VERDICT_RULE)
    if results.accounts:
        meaning = _MEANINGS.get(best := results.accounts.best or "")
        lead = f"{_ACCOUNT} Under {best}, it is {meaning}. " if meaning else ""
        lines.append(lead + results.accounts.conclusion())
    return [*lines, *results.notes]


def rating_sections(results: RatingAnalysis) -> list[Section]:
    """The paper's results in the paper's order, then the accounts."""
    sections = [Section("What ratings depend on", [*_effects(results), *_correlations(results)])]
    if results.accounts:
        sections.append(Section("Accounts of the ratings", _accounts(results.accounts)))
    return sections


def _effects(results: RatingAnalysis) -> list[Item]:
    items: list[Item] = []
    if len(results.means):
        caption = (
            "Mean ratings with 95% intervals over participants, after taking out how high each one "
            "rates overall. This is the paper's Figure 4."
        )
        items.append(Plate("figure-4", figures.factors_figure(results), caption))
        items.append(Sheet("means", results.means, "The means in that figure", folded=True))
    if results.fit is not None:
        table = results.coefficients
        caption = (
            "Rating points per standard deviation of the number of points (n), the smoothness (s) "
            "and the noise, as in the paper's Table 1. A colon marks an interaction. The mixed "
            f"model is {results.fit.formula}, with Satterthwaite's degrees of freedom."
        )
        shown = rounded(table.assign(df=table["df"].round().astype("Int64")), _TABLE_1).rename_axis(
            "Term"
        )
        items.append(Sheet("table-1", table, caption, shown))
        components = results.fit.variance_components
        items.append(Sheet("variances", components, "Variance components", folded=True))
    return items


def _correlations(results: RatingAnalysis) -> list[Item]:
    table = results.correlations
    headers = mean_headers("Mean r") | {"pooled": "Over all trials", "paper": "Paper's r"}
    caption = "Correlations with the ratings, taken for each participant and then averaged."
    if undefined := table["undefined"].max():
        caption += (
            f" Up to {undefined:,} of the participants have none: their ratings or the predictor "
            "never vary, or they have under three trials."
        )
    shown = rounded(table, headers).rename(index=figures.NAMES).rename_axis("With")
    return [
        Heading("Each participant's correlations"),
        _ERRORS,
        Plate(
            "correlations", figures.correlations_figure(results), "One dot for each participant."
        ),
        Sheet("correlations", table, caption, shown),
        Sheet("by-participant", results.by_participant, "By participant", folded=True),
        Heading("Ratings and the learning curve"),
        Plate(
            "figure-5",
            figures.errors_figure(results),
            "Each dot is the mean of trials with the same or a similar error; the line and r are "
            "over all trials. The paper's Figure 5 is the middle panel, with r = −0.34. It gives "
            "r = −0.31 for the left one.",
        ),
        Sheet(
            "trials",
            results.trials,
            "The trials analysed, with their errors (the first ten)",
            results.trials.filter(["participant", "n", "s", "noise", "rating", *EQUATIONS]).head(
                10
            ),
            folded=True,
        ),
    ]


def _accounts(comparison: AccountComparison) -> list[Item]:
    table = comparison.table
    shown = rounded(table, _COMPARISON, 1).assign(Exponent=table["power"]).rename_axis("Account")
    return [
        _ACCOUNTS,
        Plate(
            "accounts",
            figures.accounts_figure(comparison),
            "Further right is better. Whiskers are two standard errors of the gap to the best.",
        ),
        Sheet(
            "accounts",
            table,
            "Gain is in held-out log-likelihood. “Best for” counts participants. The slope is in "
            "rating points per standard deviation of the score, raised to the exponent.",
            shown,
        ),
        Sheet("gains", comparison.by_participant, "Gains by participant", folded=True),
    ]
