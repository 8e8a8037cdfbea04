"""The number model against people: python -m benchmarks.people_numbers BIGELOW [TENENBAUM]."""

import argparse

import numpy as np
import pandas as pd

from benchmarks.people_split import locked
from inducta import behavior, modeling
from inducta.behavior.numbers.baselines import tenenbaum_models
from inducta.behavior.numbers.columns import read_judgments
from inducta.behavior.numbers.fitting import recovery_summary
from inducta.behavior.numbers.judgments import Questions, noise_ceiling
from inducta.behavior.numbers.scoring import rivals
from inducta.tables import read_table

NOTES = {
    "credit": "Fitted to the data of Bigelow and Piantadosi (2016), A large dataset of "
    "generalization patterns in the number game, CC-BY, doi:10.7910/DVN/A8ZWLF",
    "refit": "python -m benchmarks.people_numbers bigelow2016.tsv --save human.json",
}
PAPER = {"Tenenbaum's model": 0.91, "similarity alone": 0.74, "smallest rule": 0.47}


def locked_fifth(table: pd.DataFrame) -> pd.DataFrame:
    """Fit to the four fifths on which the models' forms were chosen, and score the rest."""
    trials, held = read_judgments(table), locked(table["set"])
    test = trials[held]
    yes, no, total = test["yes"], test["no"], test["judgments"]
    scores = {"noise ceiling": (noise_ceiling(test), np.nan)}
    for name, model in rivals(trials, None).items():
        p = np.asarray(modeling.fit(model, trials[~held]).predict(test)) / total
        r_squared = 1 - np.mean((yes / total - p) ** 2) / np.var(yes / total)
        scores[name] = r_squared, (yes * np.log(p) + no * np.log1p(-p)).sum() / total.sum()
    return pd.DataFrame(scores, ["R² on the locked fifth", "log-likelihood"]).T


def tenenbaum(table: pd.DataFrame, bigelow: pd.DataFrame) -> pd.DataFrame:
    """Squared correlations with the mean ratings, as the paper reports them."""
    sets, row, column = Questions.of(table)
    predicted = {name: profiles[row, column] for name, profiles in tenenbaum_models(sets).items()}
    others = read_judgments(bigelow)
    for name, model in rivals(others, None).items():
        if model.fitter and name not in predicted:
            predicted[f"{name}, not refitted"] = modeling.fit(model, others).predict(table)
    r = pd.DataFrame(predicted, index=table.index).corrwith(table["rating"])
    return pd.DataFrame({"r²": r**2, "paper": PAPER}, index=r.index)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bigelow", help="bigelow2016.tsv")
    parser.add_argument("tenenbaum", nargs="?", help="tenenbaum2000.csv")
    parser.add_argument("--save", metavar="FILE", help="write the fit to all sets, with its credit")
    args = parser.parse_args()

    table = read_table(args.bigelow, text=["set"])
    scores = behavior.cross_validate_numbers(table, shuffles=3, workers=1)
    print(scores, f"\nR² by shuffle: {np.round(scores.r_squared_by_shuffle, 4)}\n")
    rest = behavior.cross_validate_numbers(table[~locked(table["set"])], shuffles=3, workers=1)
    print(rest, locked_fifth(table).round(4), sep="\n\n", end="\n\n")
    trials = read_judgments(table)
    print("Hybrid:", modeling.fit(rivals(trials, None)["hybrid"], trials).fitted.estimate, "\n")
    model = behavior.fit_numbers(table)
    print(model, recovery_summary(behavior.recover_numbers(model, table)).round(2), sep="\n\n")
    if args.save:
        model.save(args.save, **NOTES)
    if args.tenenbaum:
        ratings = read_table(args.tenenbaum, text=["set"])
        refitted = behavior.cross_validate_numbers(ratings, folds=8, workers=1)
        default = behavior.cross_validate_numbers(ratings, workers=1)
        print("", tenenbaum(ratings, table).round(4), refitted, default, sep="\n\n")


if __name__ == "__main__":
    main()
