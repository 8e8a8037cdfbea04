"""The sections of a report on ratings of predictability."""

from dataclasses import replace

from inducta.behavior import AccountComparison, RatingAnalysis
from inducta.behavior.individuals import VERDICT_RULE
from inducta.behavior.ratings import figures, paper
from inducta.report.page import Heading, Item, Plate, Section, Sheet
from inducta.report.rounding import mean_headers, rounded

_ACCOUNTS = (
    "Each account scores how unpredictable a display is. Known kernel is Eq. 6 under the process "
    "that made the points. Learned kernel averages Eq. 6 over the Matérn kernels and noise levels "
    "that the points make plausible. Fixed kernel is the true error of a learner who brings one "
    "kernel to every function. Spectral entropy is that of the points' own spectrum. Each is "
    "fitted to four fifths of the participants and judged on the rest, five times over."
)
_TABLE_1 = {
    **{"estimate": "Estimate", "se": "SE", "df": "df", "t": "t", "p": "p"},
    **{"paper_estimate": "Paper's estimate", "paper_se": "Paper's SE", "paper_t": "Paper's t"},
}
_COMPARISON = {
    **{"gain": "Gain", "behind": "Behind the best", "se": "SE", "participants": "Best for"},
    **{"slope": "Slope", "power": "Power", "setting": "Setting"},
}


def rating_sections(results: RatingAnalysis) -> list[Section]:
    """The paper's results in the paper's order, then the accounts."""
    outcomes = dict(zip(paper.HYPOTHESES, paper.OUTCOMES, strict=True))
    verdicts = [
        replace(
            verdict, computed=f"{verdict.computed} The paper's verdict: {outcomes[verdict.claim]}."
        )
        for verdict in results.verdicts
    ]
    sections = [
        Section(
            "The paper's three hypotheses",
            [*verdicts, *[VERDICT_RULE] * bool(verdicts), *results.notes],
        ),
        Section("What ratings depend on", [*_effects(results), *_correlations(results)]),
    ]
    if results.accounts:
        sections.append(Section("Accounts of the ratings", _accounts(results.accounts)))
    return sections


def _effects(results: RatingAnalysis) -> list[Item]:
    items: list[Item] = []
    if len(results.means):
        caption = (
            "Figure 4. Mean ratings with 95% intervals over participants, after taking out how "
            "high each one rates overall."
        )
        items.append(Plate("figure-4", figures.factors_figure(results), caption))
        items.append(Sheet("means", results.means, "The means of Figure 4", folded=True))
    if results.fit is not None:
        table = results.coefficients
        caption = (
            "Table 1. Rating points per standard deviation of each factor, with Satterthwaite's "
            f"degrees of freedom, from {results.fit.formula}."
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
        Plate(
            "correlations", figures.correlations_figure(results), "One dot for each participant."
        ),
        Sheet("correlations", table, caption, shown),
        Sheet("by-participant", results.by_participant, "By participant", folded=True),
        Heading("Ratings and the learning curve"),
        Plate(
            "figure-5",
            figures.errors_figure(results),
            "Figure 5. Each dot is the mean of trials with the same or a similar error; the line "
            "and r are over all trials. The paper plots Eq. 7, with r = −0.34, and gives "
            "r = −0.31 for Eq. 6.",
        ),
        Sheet(
            "trials",
            results.trials,
            "The trials analysed, with their errors (the first ten)",
            results.trials[["participant", "n", "s", "noise", "rating", "eq6", "eq7", "eq8"]].head(
                10
            ),
            folded=True,
        ),
    ]


def _accounts(comparison: AccountComparison) -> list[Item]:
    table = comparison.table
    shown = rounded(table, _COMPARISON, 1).assign(Power=table["power"]).rename_axis("Account")
    return [
        _ACCOUNTS,
        comparison.conclusion(),
        Plate(
            "accounts",
            figures.accounts_figure(comparison),
            "Further right is better. Whiskers are two standard errors of the gap to the best.",
        ),
        Sheet(
            "accounts",
            table,
            "Gain is in held-out log-likelihood. “Best for” counts participants. The slope is in "
            "rating points per standard deviation of the score, raised to the power.",
            shown,
        ),
        Sheet("gains", comparison.by_participant, "Gains by participant", folded=True),
    ]
