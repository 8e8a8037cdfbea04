"""Numbers that may be codes for a missing value."""

import numpy as np

_SENTINELS = frozenset(
    {-1.0, -9.0, 99.9, -99.9, 999.9, -999.9, 99.99, -99.99, 999.99, -999.99, -999.25}
    | {
        float(sign + digits)
        for sign in "+-"
        for n in range(2, 9)
        for digits in ("9" * n, "8" * n, "7" * n, "9" * (n - 1) + "8", "9" * (n - 1) + "7")
    }
)


def missing_codes(values: np.ndarray) -> list[float]:
    """Numbers such as −99 or 999 that stand so far from the rest that they may mean "missing"."""
    values = values[~np.isnan(values)]
    if not len(values) or not {values.min(), values.max()} & _SENTINELS:
        return []
    distinct = np.unique(values).tolist()
    rest = [value for value in distinct if value not in _SENTINELS or value == -1]
    if len(rest) > 10 and rest[0] == -1 and rest[1] >= 20:
        return [-1]  # As for a response that came too late.
    if len(rest) < 2:
        return []
    low, high = rest[0], rest[-1]
    below = [v for v in distinct if v < min(low, 0) and (low >= 0 or low - v > high - low)]
    above = [v for v in distinct if v > high and v - high > high - low and v > 1.5 * high]
    return below + above
