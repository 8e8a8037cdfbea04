"""The sections of a report on the prediction task."""

from inducta.behavior import PredictionAnalysis
from inducta.behavior.individuals import VERDICT_RULE
from inducta.behavior.prediction import figures
from inducta.report.page import Item, Plate, Section, Sheet
from inducta.report.rounding import mean_headers, rounded

_MEASURES = {
    "choice": "Share of choices of the more predictable function",
    "error": "Correlation of absolute error with the model's standard deviation",
    "prediction": "Correlation of the prediction with the model's mean",
}
_REGIONS = {
    **{"trials": "Trials", "participants": "Participants' error", "model": "Model's error"},
    **{"expected": "Model expects", "r": "Mean r", "p": "p"},
}
_TRIAL = ["participant", "choice", "a_error", "b_error", "prediction", "truth", "model_mean"]


def prediction_sections(results: PredictionAnalysis) -> list[Section]:
    """The two questions, then the tables behind them."""
    figure = Plate(
        "predictions",
        figures.predictions_figure(results),
        "Each dot averages similar trials; bars are one standard error. The model knows the "
        "kernel and the noise, so nobody can lie below its line except by chance.",
    )
    tests = rounded(results.tests, mean_headers("Mean")).rename(index=_MEASURES)
    details: list[Item] = [
        Sheet(
            "tests",
            results.tests,
            "Taken for each participant and then averaged. The share is tested against one half.",
            tests.rename_axis("Measure"),
        ),
        Sheet(
            "regions",
            results.regions,
            "Root-mean-square errors, and the correlation of absolute error with the model's "
            "standard deviation within each region.",
            rounded(results.regions, _REGIONS, 3).rename_axis("Marked input"),
        ),
    ]
    if len(table := results.preferences):
        shown = rounded(table, mean_headers("Share") | {"model": "By Eq. 6"})
        caption = "Choices among pairs that differ in each way, and how often Eq. 6 goes that way."
        details.append(Sheet("preferences", table, caption, shown.rename_axis("Choice of")))
    verdicts: list[Item] = [*results.verdicts, VERDICT_RULE] if results.verdicts else []
    first = results.trials[_TRIAL].head(10)
    details += [
        Sheet("by-participant", results.by_participant, "By participant", folded=True),
        Sheet("trials", results.trials, "The trials analysed (the first ten)", first, folded=True),
    ]
    return [
        Section("Choices and errors", [*verdicts, figure, *results.notes]),
        Section("Details", details),
    ]
