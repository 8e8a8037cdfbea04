"""The sections of a report on the numbers task."""

from inducta.behavior.numbers import figures
from inducta.behavior.numbers.analysis import ProfileAnalysis
from inducta.report.page import Item, Plate, Section, Sheet
from inducta.report.rounding import mean_headers, rounded


def profile_sections(results: ProfileAnalysis) -> list[Section]:
    """The models in order, then the profiles."""
    headers = mean_headers("Mean r") | {"p_behind": "p against the best", "r2": "r² of means"}
    models = Sheet(
        "models",
        results.models,
        "Each participant's answers are correlated with each model; someone who never varies has "
        "no correlation. r² is over the mean answers by set and target. No model is fitted to "
        "these data.",
        rounded(results.models, headers, 3).rename_axis("Model"),
    )
    caption = "Bars are the model, and dots the mean answers. A larger dot has more answers."
    if len(results.sets) > figures.MOST_SETS:
        caption += f" These are the {figures.MOST_SETS} sets with the most answers."
    profiles: list[Item] = [
        Plate("profiles", figures.profiles_figure(results), caption),
        Sheet(
            "sets",
            results.sets,
            "Each model's correlation with the mean answers, by example set.",
            results.sets.round(2),
            folded=len(results.sets) > figures.MOST_SETS,
        ),
        Sheet(
            "profiles",
            results.cells,
            "Mean answers by set and target (the first twenty)",
            results.cells.head(20).round(3),
            folded=True,
        ),
    ]
    own = Sheet("by-participant", results.by_participant, "By participant", folded=True)
    return [
        Section("Models", [models, own]),
        Section("Profiles by example set", profiles),
    ]
