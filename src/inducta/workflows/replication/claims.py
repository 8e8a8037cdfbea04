"""Each claim of the paper's theory, judged on the computed tables."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from inducta.display import Verdict
from inducta.workflows.replication.theory import LARGE_N_NOISE, SIZES, Theory

_FACTORS = {"order": "smoothness", "noise_variance": "noise", "n": "sample size"}


def judge(theory: Theory) -> list[Verdict]:
    return [
        *_kernels(theory),
        *_bounds(theory),
        *_asymptotes(theory),
        *_factors(theory.conditions),
        *_contests(theory),
    ]


def _listed(values: Iterable[float], form: str = ".2f") -> str:
    *first, last = (format(value, form).replace("-", "−") for value in values)
    return f"{', '.join(first)} and {last}"


def _kernels(theory: Theory) -> list[Verdict]:
    exponents, decay, limit = theory.roughness["exponent"], theory.slopes["spectrum"], theory.limit
    return [
        Verdict.of(
            "A kernel of higher order gives smoother functions.",
            "In samples of orders 1 to 3, the mean squared third difference shrinks with the step "
            f"to the power {_listed(exponents, '.1f')}.",
            np.diff(exponents) > 0,
        ),
        Verdict.of(
            "As the order grows, the kernel becomes the squared exponential.",
            f"At orders {_listed(limit['order'], 'd')} the two differ by at most "
            f"{_listed(limit['gap'], '.2g')}.",
            [*(np.diff(limit["gap"]) < 0), limit["gap"].iloc[-1] < 0.01],
        ),
        Verdict.of(
            "The eigenvalues of order 1 fall as a power law with r = 2.",
            f"From the 100th to the 200th eigenvalue, r is {-decay[0]:.2f}.",
            [abs(decay[0] + 2) < 0.1],
        ),
        Verdict.of(
            "Smoother functions have eigenvalues that decay more slowly.",
            f"For orders 1 to 3 the rate of decay r is {_listed(-decay)}.",
            np.diff(decay) > 0,
        ),
    ]


def _bounds(theory: Theory) -> list[Verdict]:
    curves = theory.curves.pivot(index=["order", "noise_variance", "n"], columns="method")
    above = curves["error", "simulate"] >= curves["error", "opper-vivarelli"]
    below = theory.conditions["error"] < theory.conditions["bound"]
    return [
        Verdict.of(
            "Opper and Vivarelli's formula (Eq. 8) is a lower bound on the error at random inputs.",
            f"The simulated error is above it at {above.sum()} of the {len(above)} points of the "
            "learning curves.",
            above,
        ),
        Verdict.of(
            "The same formula also bounds the error at the experiment's equidistant inputs.",
            f"The exact error is below it in {below.sum()} of the {len(below)} conditions. The "
            "paper does not say that the bound needs random inputs.",
            [not below.any()],
        ),
    ]


def _asymptotes(theory: Theory) -> list[Verdict]:
    slopes = theory.slopes
    far = theory.large_n.query("method == 'simulate' and n == n.max()")
    return [
        Verdict.of(
            "The error goes as (σ²/n) to the power −(r − 1)/r (Eq. 9, as printed).",
            f"That gives log-log slopes in n of {_listed(slopes['printed'], '+.2f')} for orders "
            f"1 to 3. The measured ones are {_listed(slopes['measured'])}. The sign is wrong: "
            f"with the opposite one, the slopes are {_listed(slopes['corrected'])}.",
            (slopes["measured"] - slopes["printed"]).abs() < 0.05,
        ),
        Verdict.of(
            "Noise sets the level at which a learning curve ends.",
            f"With σ² = {LARGE_N_NOISE} and {far['n'].max():,} points, the error on a new "
            f"observation is {_listed(far['error'] + LARGE_N_NOISE, '.4f')} for orders 1 to 3.",
            far["error"] < 0.05 * LARGE_N_NOISE,
        ),
    ]


def _factors(conditions: pd.DataFrame) -> list[Verdict]:
    errors = conditions.set_index(list(_FACTORS))["error"]
    steps = pd.concat(
        sign * errors.groupby([other for other in _FACTORS if other != factor]).diff().dropna()
        for factor, sign in zip(_FACTORS, (-1, 1, -1), strict=True)
    )
    share = {
        name: errors.groupby(factor).transform("mean").var() / errors.var()
        for factor, name in _FACTORS.items()
    }
    shares = ", ".join(f"{name} {value:.0%}" for name, value in share.items())
    return [
        Verdict.of(
            "Smoothness and more data lower the error, and noise raises it.",
            f"So it is in {(steps > 0).sum()} of the {len(steps)} steps between neighbouring "
            "conditions of the experiment.",
            steps > 0,
        ),
        Verdict.of(
            "In the experiment's conditions, smoothness matters more than noise or sample size.",
            f"Shares of the variance in error over the 75 conditions on [0, 10]: {shares}.",
            [share["smoothness"] > share[rival] for rival in ("noise", "sample size")],
        ),
    ]


def _contests(theory: Theory) -> list[Verdict]:
    contest = theory.contest.assign(wins=lambda rows: rows["smooth_noisy"] < rows["rough_clean"])
    with_noise = contest["smooth_noisy"] + 0.2 < contest["rough_clean"]
    shown = contest[contest["n"].isin(SIZES)]
    wide, narrow = (shown[shown["range"] == width] for width in (10, 1))

    def at_ten(rows: pd.DataFrame) -> str:
        first = rows.iloc[0]
        return f"{first['smooth_noisy']:.3f} against {first['rough_clean']:.3f} at n = 10"

    far = theory.large_n.query("method == 'simulate'").pivot(index="n", columns="order")["error"]
    gain = (far[1] - far[3]).iloc[[0, -1]]
    curves = theory.curves.query("method == 'simulate'").set_index(["order", "noise_variance", "n"])
    lead = curves["error"].xs((1, 0.05)) - curves["error"].xs((3, 0.2))
    ahead = {"function": lead > 0, "observation": lead + 0.05 - 0.2 > 0}
    return [
        Verdict.of(
            "In the learning curves, smoothness matters more than noise.",
            "At predicting the function, s = 3 with σ² = 0.2 beats s = 1 with σ² = 0.05 at "
            f"{ahead['function'].sum()} of the {len(lead)} sample sizes. At predicting a new "
            f"observation, as in the paper's Figure 2, at {ahead['observation'].sum()}.",
            pd.concat(ahead),
        ),
        Verdict.of(
            "Smooth but noisy functions are more predictable than rough but clean ones.",
            f"On [0, 10], s = 3 with σ² = 0.2 beats noise-free s = 1 at {wide['wins'].sum()} of "
            f"the experiment's {len(wide)} sample sizes ({at_ten(wide)}). On [0, 1] it does so at "
            f"{narrow['wins'].sum()} ({at_ten(narrow)}). The paper gives no range. If the "
            f"new observation's noise counts as error, it wins in {with_noise.sum()} of the "
            f"{len(contest):,} cells of the map above.",
            contest["wins"],
        ),
        Verdict.of(
            "With far more data, smoothness may matter less.",
            f"Order 3 has an error lower than order 1's by {gain.iloc[0]:.2g} at n = "
            f"{gain.index[0]}, and by {gain.iloc[1]:.2g} at n = {gain.index[1]:,}.",
            [gain.iloc[1] < gain.iloc[0]],
        ),
    ]
