"""Numbers and tables as papers print them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd


def decimals(value: float, digits: int = 2) -> str:
    """A fixed number of decimals, or a dash for a missing value."""
    return "–" if np.isnan(value) else f"{round(value, digits) + 0:.{digits}f}"


def p_cell(p: float) -> str:
    """A p value for a table."""
    return "<0.001" if p < 1e-3 else decimals(p, 3)


def p_words(p: float) -> str:
    """A p value for a sentence."""
    if np.isnan(p):
        return "too few participants to test"
    return "p < 0.001" if p < 1e-3 else f"p = {p:.2g}"


def rounded(frame: pd.DataFrame, headers: Mapping[str, str], digits: int = 2) -> pd.DataFrame:
    """The columns `headers` under their new names. `lower` stands for the whole interval."""

    def fixed(name: str) -> list[str]:
        return [decimals(value, digits).replace("-", "−") for value in frame[name]]

    def column(name: str) -> object:
        if name in ("p", "p_behind"):
            return frame[name].map(p_cell)
        if name == "lower":
            return [f"{a} to {b}" for a, b in zip(fixed("lower"), fixed("upper"), strict=True)]
        return fixed(name) if frame[name].dtype == float else frame[name]

    return pd.DataFrame({header: column(name) for name, header in headers.items()}, frame.index)


def mean_headers(mean: str) -> dict[str, str]:
    """The headers of a table of tests over participants."""
    return {
        "mean": mean,
        "lower": "95% interval",
        "t": "t",
        "p": "p",
        "participants": "Participants",
    }
