"""The sections of a report on the prediction task."""

from inducta.behavior.prediction import figures
from inducta.behavior.prediction.analysis import PredictionAnalysis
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
        "Each dot averages similar trials; bars are one standard error. The model is an ideal "
        "learner who knows the kind of function and the noise, so nobody can lie below its line "
        "except by chance.",
    )
    tests = rounded(results.tests, mean_headers("Mean")).rename(index=_MEASURES)
    details: list[Item] = [
        Sheet(
            "tests",
            results.tests,
            "Taken for each participant and then averaged. The share is tested against one half, "
            "in a logistic mixed model of the single choices.",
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
        shown = rounded(table, mean_headers("Share") | {"model": "Ideal learner"})
        caption = "Choices among pairs that differ in each way, and the ideal learner's."
        details.append(Sheet("preferences", table, caption, shown.rename_axis("Choice of")))
    first = results.trials[_TRIAL].head(10)
    details += [
        Sheet("by-participant", results.by_participant, "By participant", folded=True),
        Sheet("trials", results.trials, "The trials analysed (the first ten)", first, folded=True),
    ]
    return [
        Section("Choices and errors", [figure]),
        Section("Details", details),
    ]
