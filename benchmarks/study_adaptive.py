"""What adaptive and random `numbers` trials reveal about simulated people.

    python -m benchmarks.study_adaptive PEOPLE MODEL           # error in the parameters
    python -m benchmarks.study_adaptive PEOPLE MODEL MODEL...  # how often the model is mistaken

A model is one of the task's, or a .py file.
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd

from inducta import modeling, study
from inducta.behavior.paradigm import find_paradigm
from inducta.behavior.trials import from_trials

SEEDS = range(1, 21)
"""Each gives a study with 8 example sets of its own."""
DRAWS = 16_000
"""The estimate rests on draws of its own, and on many more than choose the trials."""


def question(trial: study.Trial) -> tuple:
    return frozenset(trial.stimulus["examples"]), trial.stimulus["target"]


def losses(names: list[str], counts: list[int], seed: int, people: int) -> pd.DataFrame:
    """A row for each person, and a column for each way of choosing and each number of trials."""
    base = study.make_design("numbers", seed=seed, attention_checks=0)
    arms = {("random", 8 * n): base.with_settings(targets_per_set=n) for n in counts}
    for n in counts[:-1]:
        arms["adaptive", 8 * n] = base.with_settings(targets_per_set=n, adaptive=names)
    trials = [
        base.trial(own, int(place)) for own in base.candidate_sets for place in base.targets_of(own)
    ]
    places = {question(trial): place for place, trial in enumerate(trials)}
    table, models = from_trials(find_paradigm(base), base, trials), {}
    for name in names:
        known = find_paradigm(name if name.endswith(".py") else base).models_for(table)
        model = known.get(name) or next(iter(known.values()))
        table, models[name] = model.prepared(table), replace(model, prepare=None)
    table = table.drop(columns="yes")
    about = "model" if len(models) > 1 else "parameters"
    judge = modeling.Adaptive(models, table[:2], about=about, draws=DRAWS, rng=1000 + seed)
    crowd = pd.DataFrame({"participant": range(DRAWS)})
    truths = {name: model.draw(crowd, rng=seed) for name, model in models.items()}

    def loss(name: str, person: int, estimate: dict[str, float]) -> float:
        if about == "model":
            return max(estimate, key=estimate.get) != name
        values = truths[name][list(estimate)]
        spread = values.std()[lambda sd: sd > 1e-9]
        return (((pd.Series(estimate) - values.loc[person]) / spread) ** 2).mean()

    rows = []
    for person in range(people):
        # One answer to every possible trial, so that each arm meets the same person.
        name, row = names[person % len(names)], {}
        own, rng = truths[name][person : person + 1], np.random.default_rng([seed, person])
        answered = models[name].simulate(table.assign(participant=person), values=own, rng=rng)
        yes = answered["yes"].to_numpy(bool)

        def respond(_, trial, history, yes=yes):
            return {"yes": bool(yes[places[question(trial)]])}

        for arm, design in arms.items():
            seen = study.take_part(design, person + 1, respond).trials
            estimate = judge.estimate(answered.iloc[[places[question(t)] for t in seen]])
            row[arm] = float(loss(name, person, estimate))
        rows.append(row)
    return pd.DataFrame(rows)


def main(people: int, names: list[str]) -> None:
    counts = [1, 2, 4] if len(names) > 1 else [5, 10]
    table = pd.concat(losses(names, counts, seed, people // len(SEEDS)) for seed in SEEDS)
    print("Share mistaken" if len(names) > 1 else "Mean squared error, in SDs between people")
    for way, trials in table:
        own = table[way, trials]
        print(f"{trials:4} {way:8} trials: {own.mean():.3f} ± {own.sem():.3f}")
    half = 8 * counts[-2]
    gap = table["adaptive", half] - table["random", 2 * half]
    print(f"{half} adaptive less {2 * half} random: {gap.mean():+.3f} ± {gap.sem():.3f}")


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
