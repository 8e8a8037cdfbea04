"""How far `predictability` can be trusted, on data sets whose true function is known.

    python -m benchmarks.predictability_accuracy [SEED] [PART...]

The parts are coverage, noise, outliers and units. Seeds 0 to 9 are for tuning.
"""

import sys

import numpy as np
import pandas as pd

from benchmarks.predictability_sets import data_sets, noise_sets
from inducta import functions

REPORT_SEED = 2028


def coverage(seed: int) -> None:
    rows = []
    for data in data_sets(seed):
        result = functions.predictability(data.x, data.y, next_count=0)
        score, error = data.truth(lambda x, result=result: result.predict(x)[0])
        (low, high), (least, most) = result.interval, result.error_interval
        floor = np.sqrt(np.mean(data.noise_sd**2))
        rows.append(
            {
                "family": "Matérn" if data.kind == "matern" else "other",
                "kind": data.kind,
                "even": data.even,
                "n": len(data.y),
                "covered": low <= score <= high,
                "too high": score < low,
                "width": high - low,
                "error covered": least <= np.sqrt(error) <= most,
                "wrongly unreachable": not result.sample_size(1.05 * floor).reachable,
                "outlier named": result.outliers is not None,
            }
        )
    frame = pd.DataFrame(rows)
    how = {"n": "size"} | dict.fromkeys(frame.columns[4:], "mean") | {"width": "median"}
    print("90% intervals (width is a median; the rest are shares of sets)")
    for by in (["family"], ["kind"], ["even"], ["family", frame["n"].rename("rows")]):
        print(frame.groupby(by).agg(how).round(3).to_string(), end="\n\n")


def noise(seed: int) -> None:
    frame = pd.DataFrame(
        {"even": data.even, "n": len(data.y), "low": _score(data.x, data.y) < 0.1}
        for data in noise_sets(seed)
    )
    print(f"Pure noise scores under 0.1 in {frame['low'].mean():.1%} of {len(frame)} sets")
    print(frame.pivot_table("low", "even", "n").to_string(), end="\n\n")


def outliers(seed: int) -> None:
    named = []
    for data in data_sets(seed, 63):
        y = data.y.copy()
        y[len(y) // 3] += 10 * y.std()
        found = functions.predictability(data.x, y).outliers
        named.append(found is not None and found.rows == [len(y) // 3])
    print(f"A 10-SD outlier, and it alone, is named in {np.mean(named):.1%} of {len(named)} sets\n")


def units(seed: int) -> None:
    changes = [
        abs(_score(d.x, d.y) - _score(d.x * 3.7e5, d.y * 1.3e-7)) for d in data_sets(seed, 27)
    ]
    print(f"New units move the score by at most {max(changes):.1e} in {len(changes)} sets\n")


def _score(x, y) -> float:
    return functions.predictability(x, y).score


if __name__ == "__main__":
    parts = {part.__name__: part for part in (coverage, noise, outliers, units)}
    for name in sys.argv[2:] or parts:
        parts[name](int(sys.argv[1]) if len(sys.argv) > 1 else REPORT_SEED)
