"""How far `predictability` can be trusted on real tables: random pilots against the other rows.

    python -m benchmarks.predictability_real locked --cache DIR

The folder keeps each problem's results, so that a run can resume and the peers run once. Delete
its `inducta-*` files after a change to the predictor. It needs the `benchmark` extra, and R's mgcv.
"""

import argparse
import pickle
import tempfile
from functools import cache
from pathlib import Path
from zlib import crc32

import numpy as np
import pandas as pd

from benchmarks.predictability_peers import peer_errors, power_laws
from benchmarks.predictability_problems import LOCKED, OPEN, PILOT_SIZES, Problem, load, split
from inducta import functions

SEEDS, FORECAST_SEEDS, PEER_SEEDS = 8, 2, 2
FACTORS = (2, 4, 10)


def pilots(problem: Problem, seed: int) -> tuple[list[dict], list[dict]]:
    """A record for each of a seed's pilots, and one for each forecast that the table can test."""
    x, y, group = load(problem)

    def fit(rows, call=functions.fit_predictor):
        # The smallest parts of a pilot, which the power laws need, may hold too few groups.
        grouped = group is not None and group.iloc[rows].nunique() >= 3
        return call(x.iloc[rows], y.iloc[rows], group=group.iloc[rows] if grouped else None)

    def error(predictor, rows) -> float:
        return float(np.sqrt(np.mean((predictor.predict(x.iloc[rows])[0] - y.iloc[rows]) ** 2)))

    @cache
    def grown(n: int) -> float | None:
        parts = split(problem, seed, n)
        return parts and error(fit(parts[0]), parts[1])

    records, forecasts = [], []
    for n in PILOT_SIZES:
        if not (parts := split(problem, seed, n)):
            continue
        (train, test), key = parts, {"problem": problem.name, "kind": problem.kind, "seed": seed}
        result = fit(train, functions.predictability)
        found, (low, high) = error(result, test), result.interval
        score = 1 - found**2 / y.iloc[test].var(ddof=0)
        record = key | {
            "n": n,
            "Inducta": found,
            "covered": low <= score <= high,
            "too high": score < low,
            "width": high - low,
            "miss": abs(result.score - score),
            "error covered": result.error_interval[0] <= found <= result.error_interval[1],
        }
        record |= fresh_rows(y.iloc[test].to_numpy(), result.predict(x.iloc[test])[0], n, score)
        if problem.uneven:
            lower, upper = result.predict_interval(x.iloc[test])
            third = pd.qcut(x.iloc[test, 0].rank(method="first"), 3, ["low x", "middle", "high x"])
            record |= y.iloc[test].between(lower, upper).groupby(third).mean().to_dict()
        records.append(record)

        truths = {k: grown(k * n) for k in FACTORS if seed < FORECAST_SEEDS and grown(k * n)}
        if not truths:
            continue
        laws = power_laws(n, lambda a, b, rows=train: error(fit(rows[a]), rows[b]) ** 2)
        for factor, truth in truths.items():
            ours = result.learning_curve([factor * n]).iloc[0]
            guesses = {"Inducta": ours["error"], "no change": result.error}
            guesses |= {name: law(factor * n) ** 0.5 for name, law in laws.items()}
            misses = {name: abs(np.log(guess / truth)) for name, guess in guesses.items()}
            covered = ours["lower"] <= truth <= ours["upper"]
            forecasts.append({"factor": factor, "covered": covered, **misses})
    return records, forecasts


def fresh_rows(y: np.ndarray, predicted: np.ndarray, n: int, score: float) -> dict[str, float]:
    """How far R² strays on `n` new rows: what a second pilot, used only to test, would tell."""
    rows = np.random.default_rng([n, len(y), crc32(predicted)]).integers(len(y), size=(1000, n))
    scores = 1 - np.mean((y - predicted)[rows] ** 2, axis=1) / y[rows].var(axis=1)
    low, high = np.quantile(scores, [0.05, 0.95])
    return {"fresh width": high - low, "fresh miss": abs(scores[0] - score)}


def report(records: pd.DataFrame, forecasts: pd.DataFrame, peers: pd.DataFrame) -> None:
    def show(title: str, table: pd.DataFrame) -> None:
        print(title, table.round(3).to_string(), sep="\n", end="\n\n")

    how = {"seed": "size", "covered": "mean", "too high": "mean", "error covered": "mean"}
    how |= dict.fromkeys(["width", "miss", "fresh width", "fresh miss"], "median")
    parts = [records.assign(all="all").groupby(by).agg(how) for by in ("all", "n", "kind")]
    table = pd.concat(parts).rename(columns={"seed": "pilots"})
    show("The score's 90% interval (width and miss are medians)", table)
    thirds = records.groupby("problem")[["low x", "middle", "high x"]].mean().dropna()
    show("What the 90% band holds in each third of x", thirds)
    by_factor = forecasts.groupby("factor")
    for name in ("median", "mean"):
        table = by_factor.agg(name).assign(covered=by_factor["covered"].mean(), n=by_factor.size())
        show(f"Forecasts: coverage, and the {name} |ln (forecast / true error)|", table)
    keys = ["problem", "seed", "n"]
    logs = np.log(peers.set_index(keys))
    ours = np.log(records.set_index(keys)["Inducta"]).reindex(logs.index)
    ratios = logs.rsub(ours, axis=0).groupby("problem").mean()
    series = records.groupby("problem")["kind"].first() == "series"
    totals = {"geometric mean": ratios.mean(), "without the series": ratios[~series].mean()}
    table = pd.concat([ratios, pd.DataFrame(totals | {"median": ratios.median()}).T])
    show("Inducta's held-out error over each peer's", np.exp(table))


def main(problems: list[Problem], folder: Path, seeds: int) -> None:
    def cached(name: str, compute, *arguments):
        path = folder / f"{name}.pkl"
        if not path.exists():
            path.write_bytes(pickle.dumps(compute(*arguments)))
        return pickle.loads(path.read_bytes())

    records, forecasts, peers = [], [], []
    for problem in problems:
        for seed in range(seeds):
            found = cached(f"inducta-{problem.name}-{seed}", pilots, problem, seed)
            records += found[0]
            forecasts += found[1]
        peers += cached(
            f"peers-{problem.name}-{PEER_SEEDS}", peer_errors, problem, range(PEER_SEEDS)
        )
    report(*map(pd.DataFrame, (records, forecasts, peers)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", choices=["open", "locked"])
    parser.add_argument("--cache", type=Path)
    parser.add_argument("--seeds", type=int, default=SEEDS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.cache or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        main(OPEN if options.problems == "open" else LOCKED, folder, options.seeds)
