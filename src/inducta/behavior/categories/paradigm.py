"""Sort objects with features into two categories, with feedback on each."""

from inducta.behavior.categories import analysis
from inducta.behavior.categories.task import Categories
from inducta.behavior.categories.trials import MAX_FEATURES, prepare
from inducta.behavior.columns import Column
from inducta.behavior.paradigm import Paradigm

paradigm = Paradigm(
    Categories,
    title="Learning categories",
    lead="Participants sorted objects into two categories, and learned the rule from feedback on "
    "each. How fast do they learn, and do they learn rules or remember examples?",
    columns={
        "problem": Column("the rule; learning starts afresh with each", "label", required=False),
        "trial": Column("the trial's number, to check the order", "number", required=False),
        "f1": Column("the object's first feature, with two values", "label"),
        **{
            f"f{i}": Column(f"its feature {i}", "label", required=False, blank=True)
            for i in range(2, MAX_FEATURES + 1)
        },
        "category": Column("the right label", "label", blank=True),
        "response": Column("the label chosen", "label", response=True, blank=True),
        "feedback": Column("whether the right label was shown", "yes-no", required=False),
        "mapping": Column(
            "how the problem looked; a change starts afresh", "label", required=False
        ),
    },
    models=analysis.usable_models,
    analysis=analysis.analyze,
    fit=analysis.fit,
    prepare=prepare,
    outcomes=analysis.outcomes,
    tests=analysis.power_tests,
)
