"""The regression of Table 1: standardised factors, their pairs, and slopes by participant."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from itertools import combinations

import numpy as np
import pandas as pd

from inducta import functions
from inducta.behavior import regression
from inducta.behavior.paradigm import Cells, Found

FACTORS = ("n", "s", "noise")
INTERCEPT = "(Intercept)"


def standardized(trials: pd.DataFrame) -> pd.DataFrame:
    """The factors that vary, as z scores: the paper's three, then any others of the design.

    Matérn kernels count by their order and parameters. Otherwise each kernel after the first is
    a factor of its own, `kernel2` and so on, as is each way of placing inputs after the first.
    """
    columns = {name: trials[name] for name in FACTORS if trials[name].notna().all()}
    if "kernel" in trials and "s" in columns:
        codes, texts = pd.factorize(trials["kernel"])
        for name in ("length_scale", "variance"):
            values = np.array([_parameters(text).get(name, 1.0) for text in texts])
            if np.ptp(values):
                columns[name] = pd.Series(values[codes], trials.index)
    elif "kernel" in trials:
        columns |= {name: trials["kernel"] == text for name, text in kernel_terms(trials).items()}
    if "inputs" in trials:
        for design in sorted(trials["inputs"].unique(), key=lambda d: (d != "equidistant", d))[1:]:
            columns[f"{design}_inputs"] = trials["inputs"] == design
    return regression.standardized(columns, trials.index)


@lru_cache(maxsize=1024)
def _parameters(kernel: str) -> Mapping[str, float]:
    return functions.make_kernel(kernel).parameters


def kernel_terms(trials: pd.DataFrame) -> dict[str, str]:
    """The kernel that each of `kernel2` and so on stands for."""
    kernels = sorted(trials["kernel"].unique())
    return {f"kernel{i}": text for i, text in enumerate(kernels, start=1) if i > 1}


def terms(factors: Cells, rows: int) -> dict[str, np.ndarray]:
    """The columns of the fixed effects: the intercept, the factors and pairs of the paper's."""
    main = {name: np.asarray(column) for name, column in factors.items()}
    crossed = [name for name in main if name in FACTORS]
    pairs = {f"{a}:{b}": main[a] * main[b] for a, b in combinations(crossed, 2)}
    return {INTERCEPT: np.ones(rows), **main, **pairs}


def model(participant: np.ndarray, factors: Cells) -> regression.MixedModel:
    """The model, with a slope by participant for each factor that varies within them."""
    crossed = [name for name in factors if name in FACTORS]
    fixed = [f"({' + '.join(crossed)})^2"] if len(crossed) > 1 else crossed
    fixed = [*fixed, *(name for name in factors if name not in FACTORS)]
    random = regression.slopes_by_participant(pd.factorize(participant)[0], factors)
    columns = {name: np.asarray(column) for name, column in factors.items()}
    return regression.MixedModel(
        "rating", f"{' + '.join(fixed) or 1} + {random}", columns | {"participant": participant}
    )


def tests(trials: pd.DataFrame) -> Callable[[Cells], Found]:
    """The tests of Table 1, for `power`."""
    table_1 = model(trials["participant"].to_numpy(), standardized(trials))

    def test(cohort: Cells) -> Found:
        fit = table_1.fit(cohort["rating"])
        if not fit.converged:
            return {}
        table = fit.coefficients
        return dict(zip(table.index[1:], table.to_numpy()[1:, [0, -1]], strict=True))

    return test
