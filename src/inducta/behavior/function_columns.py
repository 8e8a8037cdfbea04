"""The columns that describe a function shown: its kernel, its noise and its points."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
import pandas as pd

from inducta import functions, tables
from inducta.behavior.columns import Column
from inducta.behavior.displays import Process, with_process
from inducta.checks import positive
from inducta.errors import InputError

InputRange = Annotated[
    tuple[float, float] | None, "The range of a table's inputs, if it is not 0 to 10."
]
LengthScale = Annotated[float | None, "The length scale of a table's functions, if it is not 1."]

_MOST_POINTS = 1000


def function_columns(prefix: str = "") -> dict[str, Column]:
    """The columns of one function."""
    columns = {
        "n": Column("the number of points", "whole", low=2, high=_MOST_POINTS, required=False),
        "s": Column("the Matérn order", "number", low=0.6, high=100, blank=True),
        "noise": Column("the noise variance", "number", low=0, high=1e12),
        "kernel": Column("the kernel, as Inducta writes it", required=False, blank=True),
        "inputs": Column("equidistant, random or directed", required=False, blank=True),
        "x": Column("the inputs shown, as a list in each cell", "list", required=False),
        "y": Column("the outputs shown, likewise", "list", required=False),
    }
    return {prefix + name: column for name, column in columns.items()}


def complete_functions(
    trials: pd.DataFrame,
    task: Any,
    prefixes: Sequence[str],
    input_range: tuple[float, float] | None,
    length_scale: float | None,
) -> tuple[pd.DataFrame, list[str]]:
    """Add each function's GP. Of another tool's table, say what is assumed."""
    notes = []
    if task is None:
        for prefix in prefixes:
            trials = _checked(trials, prefix, length_scale)
        process, assumed = _assumed(trials, prefixes[0], input_range, length_scale)
        notes.append(assumed)
    else:
        process = Process(task.density)
    for prefix in prefixes:
        trials = with_process(trials, process, prefix)
    return trials, notes


def _checked(trials: pd.DataFrame, prefix: str, length_scale: float | None) -> pd.DataFrame:
    """Drop the columns that only share a name with ours, and count the points."""
    n, s, kernel, inputs, x, y = (prefix + k for k in ("n", "s", "kernel", "inputs", "x", "y"))
    if kernel in trials and not (length_scale is None and _agree(trials[kernel], trials[s])):
        trials = trials.drop(columns=kernel)
    if kernel not in trials:
        tables.filled(trials, s)
    if inputs in trials:
        designs = trials[inputs].astype(str).str.strip().str.lower()
        known = designs.isin(functions.DESIGNS).all()
        trials = trials.assign(**{inputs: designs}) if known else trials.drop(columns=inputs)
    if x not in trials or y not in trials:
        if n not in trials:
            raise InputError(f"There is no column {n!r}, nor {x!r} and {y!r}. Name it with --n.")
        return trials.drop(columns=[x, y], errors="ignore")
    sizes = trials[x].map(len)
    tables.refuse(trials[y], trials[y].map(len) != sizes, "It needs one value for each x.")
    wrong = ~sizes.between(2, _MOST_POINTS)
    tables.refuse(trials[x], wrong, f"It must list 2 to {_MOST_POINTS:,} numbers.")
    return trials if n in trials else trials.assign(**{n: sizes})


def _agree(kernels: pd.Series, orders: pd.Series) -> bool:
    """Whether a column spells out kernels as Inducta does, each of the order beside it."""
    try:
        known = {text: functions.make_kernel(str(text)) for text in kernels.unique()}
    except InputError:
        return False
    own = kernels.map({text: getattr(k, "nu", np.nan) + 0.5 for text, k in known.items()})
    return bool(np.allclose(own.astype(float), orders, equal_nan=True))


def _assumed(
    trials: pd.DataFrame,
    prefix: str,
    input_range: tuple[float, float] | None,
    length_scale: float | None,
) -> tuple[Process, str]:
    inputs = functions.Uniform(*input_range or (0, 10))
    low, high, slack = inputs.low, inputs.high, 1e-3 * inputs.length
    places = "inputs"
    if f"{prefix}x" in trials:
        x = np.concatenate(trials[f"{prefix}x"].to_numpy())
        if x.min() < low - slack or x.max() > high + slack or np.ptp(x) < inputs.length / 2:
            raise InputError(
                f"The points run from x = {x.min():g} to {x.max():g}, but the input range is taken "
                f"to be {low:g} to {high:g}. Give the study's own with --input-range."
            )
    elif f"{prefix}inputs" not in trials:
        places = "equidistant inputs"
    scale = 1.0 if length_scale is None else positive("length_scale", length_scale)
    kernels = f"Matérn kernels of variance 1 and length scale {scale:g}"
    if f"{prefix}kernel" in trials:
        kernels = "the kernels named"
    return Process(inputs, scale), (
        f"The functions are taken to come from {kernels}, at {places} from {low:g} to {high:g}, "
        "with noise given as a variance."
    )
