"""Mixed models beside mixedlm, statsmodels and R's lmerTest, degrees of freedom included."""

from __future__ import annotations

import subprocess
import sys
import tempfile
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import Contest, Scaling, best_time

# mixedlm does not read (a + b + c)^2, so all programs get the terms written out.
FIXED = "rating ~ n + s + noise + n:s + n:noise + s:noise"
PAPER = f"{FIXED} + (1 + n + s + noise | participant)"
CROSSED = f"{PAPER} + (1 | item)"
INSTEVAL = "y ~ service + (1 | s) + (1 | d) + (1 | dept)"
TUNED = "mixedlm, tuned"
SAME_CRITERION = 1e-3

_LMERTEST = """
suppressMessages(library(lmerTest))
a <- commandArgs(TRUE)
d <- read.csv(a[1])
quick <- lmerControl(calc.derivs = FALSE)
seconds <- replicate(as.integer(a[3]), system.time(gcFirst = FALSE, {
  m <<- suppressMessages(lmer(as.formula(a[2]), d, control = quick))
  coef(summary(m))
})[["elapsed"]])
cat(min(seconds), format(REMLcrit(m), digits = 15))
"""

_PEAK_MEMORY = """
import resource, sys, pandas
from inducta import stats
stats.lmm(sys.argv[2], pandas.read_csv(sys.argv[1]))
status = open("/proc/self/status").read() if sys.platform == "linux" else ""
peak = status.partition("VmHWM:")[2].split()[:1]
print(int(peak[0]) * 1024 if peak else resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


def cohort(participants=47, *, seed=0, sds=(12.2, 6.5, 4.2, 3.7), item_sd=0.0, items=75):
    """Simulated ratings of the paper's shape, 50 for each participant."""
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(seed)
    who = np.repeat(np.arange(participants), 50)
    x, item = rng.normal(size=(len(who), 3)), rng.integers(items, size=len(who))
    b = [50, 8, 5, -5] + rng.normal(size=(participants, 4)) * sds
    rating = b[who, 0] + (b[who, 1:] * x).sum(axis=1) + 18.4 * rng.normal(size=len(who))
    rating += item_sd * rng.normal(size=items)[item]
    frame = pd.DataFrame(x, columns=["n", "s", "noise"])
    return frame.assign(participant=who, item=item, rating=rating)


def _controls() -> dict[str, object]:
    """mixedlm as it comes, and with the fastest of its optimisers at two tolerances."""
    from mixedlm import lmerControl

    fast = partial(lmerControl, optimizer="L-BFGS-B", use_analytic_gradient=True, calc_derivs=False)
    return {"default": None, "loose": fast(), "tight": fast(ftol=1e-10)}


def _mixedlm(formula: str, frame, control):
    import mixedlm

    fit = mixedlm.lmer(formula, frame, control=control)
    return fit.deviance, mixedlm.satterthwaite_df(fit).df


def _lmertest(formula: str, frame, repeats: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(Path(folder, "data.csv"), index=False)
        Path(folder, "fit.R").write_text(_LMERTEST)
        command = ["Rscript", "fit.R", "data.csv", formula, str(repeats)]
        seconds, criterion = subprocess.check_output(command, cwd=folder, text=True).split()
    return float(seconds), float(criterion)


def timed(call: Callable, budget: float):
    """The best time of a call, and its answer."""
    answers = []
    return best_time(lambda: answers.append(call()), budget=budget, warm_up=False), answers[-1]


def _check(peer: str, ours: float, theirs: float, tolerance: float = SAME_CRITERION) -> None:
    if not -1e-6 < theirs - ours < tolerance:
        raise AssertionError(f"{peer} reaches a criterion of {theirs}, and Inducta {ours}.")


def _race(formula: str, frames: list, budget: float) -> tuple[float, dict[str, float], str]:
    """Mean times over the data sets. Tuned is the faster setting that reaches every optimum."""
    import numpy as np

    from inducta import stats

    times, short = defaultdict(list), set()
    for frame in frames:
        seconds, fit = timed(partial(stats.lmm, formula, frame), budget)
        times["inducta"].append(seconds)
        for name, control in _controls().items():
            if name == "tight" and len(frames) == 1 and "loose" not in short:
                continue  # It could only be slower.
            seconds, (criterion, df) = timed(partial(_mixedlm, formula, frame, control), budget)
            times[name].append(seconds)
            _check(name, fit.criterion, criterion, np.inf if name == "loose" else SAME_CRITERION)
            if criterion - fit.criterion > SAME_CRITERION:
                short.add(name)
            elif not fit.singular:
                np.testing.assert_allclose(fit.coefficients["df"], df, rtol=0.01)
    means = {name: float(np.mean(values)) for name, values in times.items()}
    ours, default = means.pop("inducta"), means.pop("default")
    note = ""
    if short:
        del means["loose"]
        note = " Tuned has ftol = 1e-10 here: with its own ftol it can stop short of the optimum."
    return ours, {"mixedlm": default, TUNED: min(means.values())}, note


def _paper() -> Contest:
    import statsmodels.formula.api as smf

    from inducta import stats

    frames = [cohort(seed=seed) for seed in range(5)]
    seconds, peers, note = _race(PAPER, frames, 0.1)
    ours = stats.lmm(PAPER, frames[0]).criterion
    peers["lmerTest"], criterion = _lmertest(PAPER, frames[0], 3)
    _check("lmerTest", ours, criterion)
    model = partial(smf.mixedlm, FIXED, frames[0], "n + s + noise", groups="participant")
    peers["statsmodels"], fit = timed(lambda: model().fit(), 0.5)
    _check("statsmodels", ours, -2 * fit.llf, 0.01)
    return Contest(
        "The paper's mixed model, 2,350 rows",
        seconds,
        peers,
        {"mixedlm": 2, TUNED: 2, "lmerTest": 50},
        "Mean of 5 data sets; the first alone for lmerTest and for statsmodels, which has no df. "
        f"Tuned means L-BFGS-B with the analytic gradient.{note}",
    )


def _variant(job: str, formula: str, target: float, **shape) -> Contest:
    seconds, peers, note = _race(formula, [cohort(seed=seed, **shape) for seed in range(5)], 0.1)
    return Contest(job, seconds, peers, dict.fromkeys(peers, target), f"Mean of 5 data sets.{note}")


def _refits(count: int = 1000, subset: int = 100) -> Contest:
    import mixedlm
    import numpy as np

    from inducta import stats

    frame = cohort()
    fit = stats.lmm(PAPER, frame)

    def ours() -> None:
        rng = np.random.default_rng(0)
        for _ in range(count):
            fit.refit(fit.simulate(rng=rng))

    peers = {}
    for name, control in ("mixedlm", None), (TUNED, _controls()["loose"]):
        peer = mixedlm.lmer(PAPER, frame, control=control)
        start, answers = time.perf_counter(), []
        for seed in range(subset):
            y = peer.simulate(seed=seed)
            refit = peer.refit(y)
            answers.append((y, refit.deviance, mixedlm.satterthwaite_df(refit)))
        peers[name] = (time.perf_counter() - start) * count / subset
        for y, criterion, _ in answers:
            _check(name, fit.refit(y).criterion, criterion, 0.1)
    return Contest(
        f"{count:,} simulations and refits",
        best_time(ours, budget=2, warm_up=False),
        peers,
        dict.fromkeys(peers, 10),
        f"mixedlm's own simulate, refit and df, scaled from {subset}.",
    )


def _insteval() -> Contest:
    import pandas as pd

    from inducta import stats

    with tempfile.TemporaryDirectory() as folder:
        export = 'write.csv(lme4::InstEval, "data.csv", row.names = FALSE)'
        subprocess.run(["Rscript", "-e", export], cwd=folder, check=True)
        path = Path(folder, "data.csv")
        frame = pd.read_csv(path)
        peak = int(subprocess.check_output([sys.executable, "-c", _PEAK_MEMORY, path, INSTEVAL]))
    seconds, peers, note = _race(INSTEVAL, [frame], 1.5)
    peers["lmerTest"], criterion = _lmertest(INSTEVAL, frame, 1)
    _check("lmerTest", stats.lmm(INSTEVAL, frame).criterion, criterion)
    return Contest(
        "lme4's InstEval, 73,421 rows, crossed",
        seconds,
        peers,
        dict.fromkeys(peers, 2),
        f"{INSTEVAL}. Inducta's whole process peaks at {peak / 1e6:.0f} MB.{note}",
    )


def contests() -> Iterator[Contest]:
    from inducta import stats

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # First calls import more modules, which is no part of a fit.
        stats.lmm(PAPER, cohort())
        for control in _controls().values():
            _mixedlm(PAPER, cohort(), control)
        yield _paper()
        yield _variant("The same with two zero variances", PAPER, 10, sds=(12.2, 6.5, 0, 0))
        yield _variant("The same with a crossed item intercept", CROSSED, 5, item_sd=4.0)
        yield _refits()
        yield _insteval()


def _fit(formula: str) -> Callable:
    def prepare(rows: int) -> Callable:
        from inducta import stats

        frame = cohort(rows // 50, item_sd=4.0, items=max(20, min(rows // 30, 1000)))
        return lambda: stats.lmm(formula, frame)

    return prepare


def _crossed_levels(levels: int) -> Callable:
    from inducta import stats

    frame = cohort(levels, item_sd=4.0, items=levels)
    return lambda: stats.lmm("rating ~ n + (1 | participant) + (1 | item)", frame)


def _refit(rows: int) -> Callable:
    from inducta import stats

    fit = stats.lmm(PAPER, cohort(rows // 50))
    return lambda: fit.refit(fit.simulate(rng=0))


def _compare(rows: int) -> Callable:
    from inducta import stats

    fits = [stats.lmm(f, cohort(rows // 50)) for f in (PAPER, f"{FIXED} + (1 | participant)")]
    return lambda: stats.compare(*fits)


def _command(rows: int) -> list[str]:
    cohort(rows // 50).to_csv("ratings.csv", index=False)
    return ["lmm", "ratings.csv", PAPER]


def _jobs(count: int) -> Callable:
    from inducta import stats
    from inducta.parallel import run_jobs

    fit = stats.lmm(PAPER, cohort())
    return lambda: run_jobs(lambda seed: fit.refit(fit.simulate(rng=seed)).criterion, range(count))


SCALING = [
    Scaling("stats.lmm", "rows", (2_350, 23_500, 235_000), _fit(PAPER)),
    Scaling("stats.lmm, crossed", "rows", (500, 2_350, 23_500), _fit(CROSSED)),
    Scaling("stats.lmm, two crossed factors", "levels", (20, 200, 2_000), _crossed_levels),
    Scaling("MixedFit.simulate and refit", "rows", (2_350, 23_500, 235_000), _refit),
    Scaling("stats.compare", "rows", (2_350, 23_500, 235_000), _compare),
    Scaling("inducta lmm", "rows", (2_350, 23_500, 235_000), _command),
    Scaling("parallel.run_jobs", "refits", (20, 200, 2_000), _jobs),
]
