"""The speed of the category models, on simulated people shaped like the public data."""

from collections.abc import Iterator
from functools import partial

from benchmarks.harness import Contest, Scaling, best_time


def _people(count, problems=6, features=3):
    """Simulated people who each learn some problems, in 116 trials each."""
    import pandas as pd

    from inducta import behavior, study

    design = study.make_design(
        "categories",
        features=["shape", "fill", "size", "frame"][:features],
        blocks=[{"name": f"type{k}", "rule": k} for k in range(1, problems + 1)],
        trials=116,
        attention_checks=0,
    )
    schedule = study.Schedule(design)
    trials = pd.DataFrame(
        {"participant": number, **trial.hidden, **trial.answer}
        for number in range(1, count + 1)
        for trial in schedule.session(number).fixed_trials()
    )
    return behavior.models("categories")["rules"].simulate(trials, rng=0)


def _fit(name, count, **shape):
    from inducta import behavior, modeling

    model = behavior.models("categories")[name]
    return partial(modeling.fit, model, _people(count, **shape), by="participant")


def _command(count):
    _people(count, problems=2).to_csv("trials.csv", index=False)
    return ["fit", "categories", "trials.csv"]


def contests() -> Iterator[Contest]:
    for name in ("rules", "alcove"):
        seconds = best_time(_fit(name, 113), warm_up=False)
        yield Contest(f"{name} by participant, 113 people × 696 trials", seconds)


SCALING = [
    Scaling(
        "modeling.fit of rules by participant, 6 people × 116 trials",
        "features",
        (3, 4),
        lambda features: _fit("rules", 6, problems=1, features=features),
    ),
    Scaling("inducta fit categories", "participants", (4, 12, 40), _command),
]
