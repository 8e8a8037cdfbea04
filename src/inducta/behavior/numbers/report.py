"""The sections of the reports on the numbers task."""

from collections.abc import Container

from inducta.behavior.fitting import comparison_sections, fit_sections
from inducta.behavior.numbers import figures
from inducta.behavior.numbers.analysis import ProfileAnalysis
from inducta.behavior.numbers.fit import NumberFit
from inducta.report.page import Item, Plate, Section, Sheet
from inducta.report.rounding import mean_headers, rounded

MEANINGS = {
    "tenenbaum": "a Bayesian learner of arithmetic rules and ranges (Tenenbaum, 2000)",
    "classroom": "a simpler Bayesian learner, with more of its prior on the rules",
    "human": "a model fitted to the 606 people of Bigelow and Piantadosi (2016)",
    "concepts": "the Bayesian learner in the study's concept file",
    "weak-sampling": "the concept file's learner without a preference for small concepts",
    "strong-sampling": "the concept file's learner with a preference for small concepts",
    "fitted model": "two Bayesian learners and similarity to the examples, in 181 parameters",
    "Tenenbaum's model": "a Bayesian learner of arithmetic rules and ranges (Tenenbaum, 2000)",
    "similarity alone": "that learner without a preference for small concepts",
    "smallest rule": "the one smallest concept that holds the examples",
    "hybrid": "Tenenbaum's learner beside shared digits and factors, in 8 parameters",
    "8-weight regression": "a logistic regression on similarity to the examples, with no concepts",
    "30-weight regression": "the same with more features",
}


def meanings(models: Container[str]) -> str:
    """A sentence on each of these models."""
    return " ".join(f"“{name}” is {text}." for name, text in MEANINGS.items() if name in models)


def profile_sections(results: ProfileAnalysis) -> list[Section]:
    """The models in order, then the profiles."""
    headers = mean_headers("Mean r") | {"p_behind": "p against the best", "r2": "r² of means"}
    tested = ""
    if "log_odds" in results.models:
        headers |= {"log_odds": "Log odds per SD"}
        tested = " p is that of the model's slope in a logistic mixed model."
    models = Sheet(
        "models",
        results.models,
        "Each participant's answers are correlated with each model; someone who never varies has "
        "no correlation. r² is over the mean answers by set and target. No model is fitted to "
        f"these data.{tested}",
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
        Section("Models", [meanings(results.models.index), models, own]),
        Section("Profiles by example set", profiles),
    ]


def fit_report(fit: NumberFit) -> list[Section]:
    """The scores, the parameters, and each example set's answers."""
    cells = fit.held_out.cells
    parameters = Sheet("parameters", fit.model.parameters, "Every parameter", folded=True)
    sets = Plate("sets", fit.plot(), "Each example set, predicted by fits to the other folds.")
    first = Sheet("cells", cells, "The first cells", cells.head(20), folded=True)
    sections = [
        Section("Scores", [*fit.held_out.summary(), meanings(fit.held_out.scores.index)]),
        Section("The model", [*fit.model.summary(), parameters, fit.hybrid_table()]),
        Section("Answers and predictions", [sets, first]),
    ]
    if fit.recovery is not None:
        figure = figures.recovery_figure(fit.recovery)
        plate = Plate("recovery", figure, "The line marks exact recovery.")
        sections.append(Section("Parameter recovery", [*fit.recovered(), plate]))
    comparisons = comparison_sections({"the answers": fit.held_out.comparison})
    return [*sections, *comparisons, *fit_sections(fit.fits)]
