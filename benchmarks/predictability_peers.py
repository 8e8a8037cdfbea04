"""What scikit-learn's GP, mgcv's GAM and tuned boosting predict from the same pilots, and
what power laws forecast from them."""

import subprocess
import tempfile
import warnings
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import optimize

from benchmarks.predictability_problems import PILOT_SIZES, load, split

_GAM = """
suppressMessages(library(mgcv))
for (folder in commandArgs(TRUE)) try({
  train <- read.csv(file.path(folder, "train.csv"))
  fit <- gam(as.formula(readLines(file.path(folder, "formula"))), data = train, method = "REML",
             family = readLines(file.path(folder, "family")))
  mean <- predict(fit, read.csv(file.path(folder, "test.csv")), type = "response")
  writeLines(format(as.numeric(mean), digits = 10), file.path(folder, "mean"))
}, silent = TRUE)
"""


def encoded(x: pd.DataFrame, train: np.ndarray) -> np.ndarray:
    """Indicator columns for the categories, and all columns standardised on the pilot."""
    values = pd.get_dummies(x, drop_first=True).to_numpy(float)
    values = values[:, np.ptp(values[train], axis=0) > 0]
    return (values - values[train].mean(axis=0)) / values[train].std(axis=0)


def gaussian_process(x, y, new) -> np.ndarray:
    """Matérn 5/2 plus noise, from the better of two starts.

    Each input has a length scale of its own, unless there are over 20.
    """
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels

    d = x.shape[1]
    fits = []
    for scale in (1.0, 0.1) if d <= 2 else (np.sqrt(d),):
        matern = kernels.Matern(np.full(d if d <= 20 else 1, scale), (1e-3, 1e3), nu=2.5)
        kernel = kernels.ConstantKernel() * matern + kernels.WhiteKernel(0.1)
        with warnings.catch_warnings(action="ignore"):
            fits.append(GaussianProcessRegressor(kernel, normalize_y=True).fit(x, y))
    return max(fits, key=lambda fit: fit.log_marginal_likelihood_value_).predict(new)


def boosting(x, y, new) -> np.ndarray:
    """LightGBM, with the leaves, their least size and the rounds chosen on five folds."""
    import lightgbm

    base = {"learning_rate": 0.07, "bagging_fraction": 0.7, "bagging_freq": 1, "verbose": -1}
    base |= {"num_threads": 1, "min_data_in_bin": 1, "objective": "l2"}
    trials = []
    for leaves, least in product((2, 4, 12), (2, 8)):
        settings = base | {"num_leaves": leaves, "min_data_in_leaf": least}
        stop = [lightgbm.early_stopping(20, verbose=False)]
        data = lightgbm.Dataset(x, y)
        losses = lightgbm.cv(settings, data, 400, stratified=False, callbacks=stop)["valid l2-mean"]
        trials.append((min(losses), len(losses), settings))
    _, rounds, settings = min(trials, key=lambda trial: trial[0])
    return lightgbm.train(settings, lightgbm.Dataset(x, y), rounds).predict(new)


def gams(kind: str, pilots: list[tuple[np.ndarray, ...]]) -> list[np.ndarray | None]:
    """REML fits with a smooth for each input, as far as the rows allow; None where mgcv fails."""
    with tempfile.TemporaryDirectory() as root:
        folders = [Path(root, str(i)) for i in range(len(pilots))]
        for folder, (x, y, new) in zip(folders, pilots, strict=True):
            folder.mkdir()
            names = [f"x{j}" for j in range(x.shape[1])]
            distinct = np.array([len(np.unique(column)) for column in x.T])
            spare = (0.7 * len(y) - len(names)) // max(np.sum(distinct > 5), 1)
            most = int(min(spare + 2, 20 if len(names) == 1 else 10 if len(names) < 5 else 5))
            terms = [
                f"s({name}, k={min(most, count - 1)})" if count > 5 and most >= 3 else name
                for name, count in zip(names, distinct, strict=True)
            ]
            family = {"yes/no": "binomial", "count": "quasipoisson"}.get(kind, "gaussian")
            (folder / "formula").write_text(f"y ~ {' + '.join(terms)}\n")
            (folder / "family").write_text(f"{family}\n")
            pd.DataFrame(x, columns=names).assign(y=y).to_csv(folder / "train.csv")
            pd.DataFrame(new, columns=names).to_csv(folder / "test.csv")
        Path(root, "gam.R").write_text(_GAM)
        subprocess.run(["Rscript", Path(root, "gam.R"), *folders], check=True, capture_output=True)
        return [np.loadtxt(f / "mean") if (f / "mean").exists() else None for f in folders]


def peer_errors(problem, seeds: range) -> list[dict]:
    """Each peer's root mean square error on the held-out rows, for each pilot.

    Predictions are held to the range of the whole table's outcome, which only helps the peers.
    """
    x, y, _ = load(problem)
    y, rows, pilots, truths = y.to_numpy(), [], [], []
    for seed, n in product(seeds, PILOT_SIZES):
        if parts := split(problem, seed, n):
            values = encoded(x, parts[0])
            pilots.append((values[parts[0]], y[parts[0]], values[parts[1]]))
            truths.append(y[parts[1]])
            rows.append({"problem": problem.name, "seed": seed, "n": n})
    means = {
        "scikit-learn's GP": [gaussian_process(*pilot) for pilot in pilots],
        "mgcv's GAM": gams(problem.kind, pilots),
        "tuned boosting": [boosting(*pilot) for pilot in pilots],
    }
    for peer, predictions in means.items():
        for row, truth, mean in zip(rows, truths, predictions, strict=True):
            if mean is not None:
                row[peer] = np.sqrt(np.mean((truth - mean.clip(y.min(), y.max())) ** 2))
    return rows


def power_laws(n: int, squared_error, splits: int = 4) -> dict:
    """a·n⁻ᵇ and a·n⁻ᵇ + c, with a, b, c ≥ 0, fitted to a learner's errors within n rows.

    `squared_error(train, test)` refits the learner on some positions and tests it on the rest.
    """
    sizes = np.rint(n * np.array([0.3, 0.45, 0.6, 0.8])).astype(int)
    orders = [np.roll(np.arange(n), k * n // splits) for k in range(splits)]
    curve = np.mean([[squared_error(o[:size], o[size:]) for size in sizes] for o in orders], axis=0)

    def fitted(floor: float):
        def law(p, size):
            return curve[-1] * (p[0] * (size / n) ** -p[1] + floor * p[2])

        fits = (
            optimize.least_squares(lambda p: np.log(law(p, sizes) / curve), start, bounds=(0, 20))
            for start in ([0.9, 0.3, 0.1], [0.3, 1.0, 0.7])
        )
        return partial(law, min(fits, key=lambda fit: fit.cost).x)

    return {"a n^-b": fitted(0.0), "a n^-b + c": fitted(1.0)}
