"""How often 95% intervals hold the truth, on simulated cohorts.

python -m benchmarks.modeling_accuracy [COHORTS] [WORD IN THE CASE'S NAME]
"""

import sys

import numpy as np
import pandas as pd

from benchmarks.modeling_cases import TRUTH, cohort, cues, forgetting, learner, threshold
from inducta import modeling

CASES = {
    "threshold, 15 × 30": (threshold, 15, 30, None),
    "learner, 15 × 30": (learner, 15, 30, None),
    "forgetting, 15 × 30": (forgetting, 15, 30, None),
    "threshold, 40 × 100": (threshold, 40, 100, None),
    "six parameters, 30 × 100": (cues, 30, 100, None),
    "slope does not vary, 30 × 100": (threshold, 30, 100, {"slope": 0}),
}


def covered(model, people: int, trials: int, spread, seed: int) -> pd.DataFrame:
    """By parameter, the share of people covered, and whether the median and the spread are."""
    data, truth = cohort(model, people, trials, seed, spread)
    fit = modeling.fit(model, data)
    each, population = fit.individuals.merge(truth), fit.population
    spreads = {
        name: p.natural_sd(p.latent(TRUTH[model][name]), p.latent_spread)
        for name, p in model.parameters.items()
    }
    inside = each["true"].between(each["lower"], each["upper"])
    return pd.DataFrame(
        {
            "people": inside.groupby(each["parameter"]).mean(),
            "median": pd.Series(TRUTH[model]).between(population["lower"], population["upper"]),
            "spread": pd.Series(spreads | (spread or {})).between(
                population["spread_lower"], population["spread_upper"]
            ),
            "trusted": fit.trusted,
        }
    )


def false_alarms(within: bool, seed: int) -> float:
    """The share of differences with p < 0.05, between two conditions that do not differ."""
    design, _ = cohort(threshold, 30, 60, seed)
    design["condition"] = (design.index if within else design["participant"]) % 2
    values = {name: {0: value, 1: value} for name, value in TRUTH[threshold].items()}
    data = threshold.simulate(design, values=values, condition="condition", rng=seed + 10**6)
    return (modeling.fit(threshold, data, condition="condition").differences["p"] < 0.05).mean()


def main(cohorts: str = "100", word: str = "") -> None:
    seeds = range(int(cohorts))
    for name, case in CASES.items():
        if word in name:
            table = pd.concat(covered(*case, seed) for seed in seeds).groupby(level=0).mean()
            table.loc["all"] = table.mean()
            print(f"{name}\n{table.round(3)}\n", flush=True)
    for name in ("between", "within"):
        if word in f"false alarms {name}":
            rate = np.mean([false_alarms(name == "within", seed) for seed in seeds])
            print(f"False alarms {name} participants: {rate:.3f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
