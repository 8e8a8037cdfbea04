"""Score the models of category learning on Lewandowsky's (2011) data.

    python -m benchmarks.categories_accuracy lewandowsky2011.csv [PART ...]

`locked` fits four fifths of the people and scores the rest. `fit` times the fit by participant,
`typical` refits the models' typical values, and `types` lets simulated people learn the six types.
"""

import argparse
import time

import numpy as np
import pandas as pd

from inducta import behavior, modeling, study, tables

SEED = 1961
PARTS = ["locked", "fit", "typical", "types"]
LEARNERS = 300


def locked(participants: pd.Series) -> np.ndarray:
    """Whether each row is of the fifth of people who took no part in choosing the models' form."""
    everyone = np.sort(participants.astype(int).unique())
    drawn = np.random.default_rng(SEED).choice(everyone, round(len(everyone) / 5), replace=False)
    return participants.astype(int).isin(drawn).to_numpy()


def by_block(train: pd.DataFrame, rng: np.random.Generator):
    """The training people's error rate in each problem and block of 16 trials."""

    def cell(rows):
        return [rows["problem"], (rows["trial"] - 1) // 16]

    rates = (train["response"] != train["category"]).groupby(cell(train)).mean()

    def predict(rows):
        errors = rates.reindex(pd.MultiIndex.from_arrays(cell(rows))).fillna(rates.mean())
        return modeling.Bernoulli(abs(rows["category"].to_numpy() - errors.clip(0.01).to_numpy()))

    return predict


def entries() -> dict[str, modeling.Model]:
    return {
        **behavior.models("categories"),
        "blocks": modeling.Model(response="response", fitter=by_block),
    }


def score_locked(data: pd.DataFrame) -> None:
    held = locked(data["participant"])
    comparison = modeling.compare(
        entries(), data, hold_out="participant", folds=held.astype(int), workers=1
    )
    rows = comparison.predictions[held[comparison.predictions["row"]]]
    who = data["participant"].to_numpy()[rows["row"]]
    totals = rows.groupby([who, "model"], observed=True)["log_likelihood"].sum().unstack()
    counts = data[held].groupby("participant").size()
    print(f"{len(counts)} locked participants, {counts.sum():,} trials")
    for name in entries():
        gap = totals[name] - totals["rules"]
        mean = gap.sum() / counts.sum()
        se = (gap - mean * counts).std() * np.sqrt(len(counts)) / counts.sum()
        print(
            f"  {name:8}{totals[name].sum() / counts.sum():8.4f}   against rules {mean:+.4f} "
            f"± {se:.4f}, ahead for {(gap > 0).sum()}"
        )


def fit(data: pd.DataFrame) -> None:
    for name, model in behavior.models("categories").items():
        wall, cpu = time.perf_counter(), time.process_time()
        fitted = modeling.fit(model, data, by="participant")
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        print(f"{name}: {wall:.1f} s, and {cpu:.1f} s of CPU\n{fitted}\n")


def typical(data: pd.DataFrame) -> None:
    for model in behavior.models("categories").values():
        print(modeling.fit(model, data[~locked(data["participant"])], by="participant"))


def types(data: pd.DataFrame) -> None:
    blocks = [{"name": f"type{k}", "rule": k} for k in range(1, 7)]
    settings = {"trials": 64, "attention_checks": 0, "block_order": "counterbalanced"}
    schedule = study.Schedule(study.make_design("categories", blocks=blocks, **settings))
    trials = pd.DataFrame(
        {"participant": number, **trial.hidden, **trial.answer}
        for number in range(1, LEARNERS + 1)
        for trial in schedule.session(number).fixed_trials()
    )
    groups = {k: m.simulate(trials, rng=0) for k, m in behavior.models("categories").items()}
    print("Errors in the first 64 trials, by type")
    for name, rows in {"people": data[data["trial"] <= 64], **groups}.items():
        errors = (rows["response"] != rows["category"]).groupby(rows["problem"]).sum()
        print(f"  {name:8}", (errors / rows["participant"].nunique()).round(1).tolist())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    options = parser.parse_args()
    data = tables.read_table(options.file)
    for part in options.parts or PARTS:
        {"locked": score_locked, "fit": fit, "typical": typical, "types": types}[part](data)


if __name__ == "__main__":
    main()
