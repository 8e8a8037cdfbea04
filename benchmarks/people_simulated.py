"""Simulated responses in the shape of the public data, for timings and tests."""

import numpy as np
import pandas as pd
from scipy.special import ndtr


def questions(sets: int, *, targets: int = 100, seed: int = 0) -> pd.DataFrame:
    """Targets for `sets` different example sets of one to four numbers, most of them regular."""
    rng, x, drawn = np.random.default_rng(seed), np.arange(1, 101), {}
    while len(drawn) < sets:
        step, start = rng.choice([1, 2, 2, 3, 4, 5, 8, 10]), rng.integers(80)
        concept = x[x % step == rng.choice([0, rng.integers(step)])]
        pool = x[start : start + 20] if rng.random() < 0.2 else concept
        examples = rng.choice(pool, rng.integers(1, 5), replace=False)
        drawn[frozenset(examples)] = ",".join(map(str, examples))
    asked = [np.sort(rng.choice(x, targets, replace=False)) for _ in drawn]
    return pd.DataFrame({"set": np.repeat([*drawn.values()], targets), "target": np.ravel(asked)})


def choices(people: int, *, stimuli: int = 400, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Points, and 200 trials each of people with attention 0.8 and a response sd of 0.2 gaps, who
    weigh the posterior variance by 2. The posterior comes from the textbook formulas."""
    rng, points, problems = np.random.default_rng(seed), [], []
    for stimulus in range(stimuli):
        n, scale = rng.choice([10, 20, 30, 40, 50]), rng.choice([2, 5])
        x = rng.uniform(-5, 5, n + 1)
        K = np.exp(-((x[:, None] - x) ** 2) / (2 * scale**2))
        f = np.linalg.cholesky(K + 1e-9 * np.eye(n + 1)) @ rng.normal(size=n + 1)
        y = f[:n] + rng.normal(0, 0.1, n)
        weights = np.linalg.solve(K[:n, :n] + 0.01 * np.eye(n), K[n, :n])
        mean, variance, gap = weights @ y, 1 - weights @ K[n, :n], rng.choice([-0.2, 0.2])
        margin = (mean - f[n]) / gap + 0.5
        p = 0.5 + 0.8 * (ndtr(margin / np.sqrt(0.2**2 + 2 * variance / gap**2)) - 0.5)
        points.append(np.column_stack([np.full(n, stimulus), x[:n], y]))
        problems.append((stimulus, scale, x[n], f[n], f[n] - gap, variance, p))
    names = ["stimulus", "length_scale", "x_target", "y_right", "y_wrong", "variance", "p"]
    trials = pd.DataFrame(problems, columns=names).take(rng.integers(stimuli, size=200 * people))
    trials = trials.reset_index(drop=True).assign(participant=np.arange(200 * people) // 200)
    trials["correct"] = rng.binomial(1, trials["p"])
    return pd.DataFrame(np.vstack(points), columns=["stimulus", "x", "y"]), trials


def drawings(people: int, *, stimuli: int = 12, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Stimuli at two zooms, drawn by people who follow a Matérn kernel of order 2 (length scale
    0.5, noise variance 0.05) and straighten it by 0.3 r², each with an offset of their own."""
    rng, points, drawn = np.random.default_rng(seed), [], []
    grid = np.linspace(0, 1, 40)

    def kernel(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        d = np.sqrt(3) * abs(a[:, None] - b) / 0.5
        return (1 + d) * np.exp(-d)

    for stimulus in range(stimuli):
        x = np.linspace(0, 1, (6, 24)[stimulus % 2])
        y = np.polyval(rng.normal(0, 0.4, 4), 2 * x - 1) + rng.normal(0, 0.15, len(x))
        weights = np.linalg.solve(kernel(x, x) + 0.05 * np.eye(len(x)), y - y.mean())
        r = np.corrcoef(x, y)[0, 1]
        line = np.sign(r) * y.std() / x.std() * (grid - 0.5)
        curve = y.mean() + (1 - 0.3 * r**2) * kernel(grid, x) @ weights + 0.3 * r**2 * line
        for item, zoom in enumerate([1, 0.4], 2 * stimulus):
            points.append(pd.DataFrame({"item": item, "x": zoom * x, "y": zoom * y}))
            curves = zoom * (curve + rng.normal(0, 0.01, (people, 1)))
            who = {"participant": np.repeat(np.arange(people), len(grid)), "item": item}
            drawn.append(
                pd.DataFrame({**who, "x": np.tile(zoom * grid, people), "y": curves.ravel()})
            )
    return pd.concat(points, ignore_index=True), pd.concat(drawn, ignore_index=True)


def forecasts(people: int, *, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One year of five points, rising or falling, which people continue for three years: with a
    damped trend, by repeating the year, or both. Each drawing has an offset and some jitter."""
    rng, points, drawn = np.random.default_rng(seed), [], []
    x, at = np.arange(5) / 5, np.linspace(1, 4, 25)
    for stimulus, trend, cycle in [("trend", 1, 0), ("cycle", 0, 1), ("both", 1, 1)]:
        for sign in (1, -1):
            y, item = sign * np.array([0, 0.9, 1.0, 1.2, 2]), f"{stimulus}{sign:+}"
            points.append(pd.DataFrame({"item": item, "stimulus": stimulus, "x": x, "y": y}))
            curve = np.interp(at, x, y, period=1) if cycle else np.full(len(at), y[-1])
            curves = curve + trend * (0.3 + 0.2 * sign) * (at - x[-1])
            curves = curves + rng.normal(0, 0.1, (people, 1)) + rng.normal(0, 0.05, (people, 25))
            who = {"participant": np.repeat(np.arange(people), len(at)), "item": item}
            drawn.append(pd.DataFrame({**who, "x": np.tile(at, people), "y": curves.ravel()}))
    return pd.concat(points, ignore_index=True), pd.concat(drawn, ignore_index=True)
