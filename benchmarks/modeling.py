"""Fitting models by participant and choosing adaptive trials, beside their peers.

The peers (numpyro, cpm-toolbox, adopy) run in the Python that PEER_PYTHON names, by default this
one. One contest runs alone as `python -m benchmarks.modeling threshold`.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import Call, Contest, Scaling, best_time

ONE_PASS = True
"""The peers do no large linear algebra, so a second run on one thread gains nothing."""


def _peer(peer: str, name: str, arrays: dict) -> dict:
    import numpy as np

    with tempfile.TemporaryDirectory() as folder:
        np.savez(path := Path(folder, "data.npz"), **arrays)
        script = Path(__file__).with_name("modeling_peers.py")
        command = [os.environ.get("PEER_PYTHON", sys.executable), script, peer, name, path]
        done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def _fit(name: str, peer: str = "numpyro", people: int = 200) -> Contest:
    import numpy as np

    from benchmarks import modeling_cases as cases
    from inducta import modeling

    model = getattr(cases, name)
    data, truth = cases.cohort(model, people, 200, 0)
    columns = {key: data[key].to_numpy().reshape(people, -1) for key in ("x", "y", "left", "right")}
    theirs, true = _peer(peer, name, columns), truth["true"].to_numpy().reshape(3, -1)
    ours = modeling.fit(model, data).individuals["estimate"].to_numpy().reshape(-1, 3).T
    errors = [np.sqrt(((found - true) ** 2).mean(axis=1)) for found in (ours, theirs["values"][0])]
    label = {"numpyro": "NumPyro", "cpm": "cpm-toolbox"}[peer]
    return Contest(
        f"Fit by person, {name}, {people} × 200",
        best_time(lambda: modeling.fit(model, data), warm_up=False),
        {label: theirs["wall"]},
        {label: 20 if peer == "numpyro" else 2},
        f"RMSE over the peer's: {', '.join(f'{r:.2f}' for r in errors[0] / errors[1])}",
    )


def psychophysics():
    """ADOpy's logistic model on a grid of 20,000 values, with 100 stimuli and 40 answers."""
    import numpy as np
    import pandas as pd
    from scipy.special import expit

    from inducta import modeling

    real, rate = modeling.Real(), modeling.Between(0, 0.5)

    @modeling.model(response="y", threshold=real, slope=real, lapse_rate=rate)
    def logistic(trials, threshold, slope, lapse_rate):
        seen = expit(slope * (trials["stimulus"] - threshold))
        return modeling.Bernoulli(0.5 + (0.5 - lapse_rate) * seen)

    grid = {
        "threshold": np.linspace(-3, 3, 100),
        "slope": np.linspace(0.5, 8, 40),
        "lapse_rate": np.linspace(0.01, 0.09, 5),
    }
    values = pd.MultiIndex.from_product(grid.values(), names=list(grid)).to_frame(index=False)
    stimuli, answers = np.linspace(-4, 4, 100), (np.arange(40) % 5 != 3).astype(int)

    def run() -> list[float]:
        history = []
        for answer in answers:
            history.append({"stimulus": stimuli[adaptive.choose(history)], "y": answer})
        return [row["stimulus"] for row in history]

    adaptive = modeling.Adaptive(logistic, {"stimulus": stimuli}, values=values)
    return run, adaptive, grid | {"stimulus": stimuli, "answers": answers}


def _adaptive() -> Contest:
    import numpy as np

    run, adaptive, arrays = psychophysics()
    theirs = _peer("adopy", "", arrays)
    history, losses = [], []
    for chosen, answer in zip(theirs["chosen"], arrays["answers"], strict=True):
        bits, place = adaptive.information(history), np.abs(arrays["stimulus"] - chosen).argmin()
        losses.append(bits.max() - bits[place])
        history.append({"stimulus": arrays["stimulus"][place], "y": answer})
    return Contest(
        "Choose a trial, 100 candidates × 20,000 values",
        best_time(run) / len(history),
        {"ADOpy": theirs["wall"]},
        {"ADOpy": 2},
        f"After the same answers, {losses.count(0)} of {len(losses)} choices are the same, and "
        f"the others within {max(losses):.1g} bits.",
    )


_CONTESTS = {name: partial(_fit, name) for name in ("threshold", "learner", "forgetting")}
_CONTESTS |= {"cpm": partial(_fit, "threshold", "cpm", 20), "adaptive": partial(_adaptive)}


def contests() -> Iterator[Contest]:
    for contest in _CONTESTS.values():
        yield contest()


def _call(job: str, name: str, trials: int, people: int) -> Call:
    from benchmarks import modeling_cases as cases
    from inducta import modeling

    model = getattr(cases, name)
    data = cases.cohort(model, people, trials, 0)[0]
    if job == "compare":
        return lambda: modeling.compare({"own": model, "pooled": model.pooled()}, data)
    return lambda: modeling.fit(model, data)


SCALING = [
    Scaling(
        "modeling.fit, 200 trials",
        "people",
        (20, 200, 2000),
        partial(_call, "fit", "threshold", 200),
    ),
    Scaling(
        "modeling.compare, 50 trials",
        "people",
        (10, 40, 400),
        partial(_call, "compare", "threshold", 50),
    ),
]

if __name__ == "__main__":
    for chosen in sys.argv[1:] or _CONTESTS:
        print(_CONTESTS[chosen](), flush=True)
