"""Numbers that may be codes for a missing value."""

import numpy as np

_CODES = frozenset(
    {-9.0, 99.9, -99.9, 999.9, -999.9, 99.99, -99.99, 999.99, -999.99, -999.25}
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
    if not len(values) or not {values.min(), values.max()} & (_CODES | {-1, 9}):
        return []
    distinct = np.unique(values).tolist()
    rest = [value for value in distinct if value not in _CODES]
    if len(rest) < 2:
        return []
    low, high = rest[0], rest[-1]
    codes = [v for v in distinct if v < min(low, 0) and (low >= 0 or low - v > high - low)]
    codes += [v for v in distinct if v - high > high - low and v > 1.5 * high]
    # A response that came too late, among many positive times.
    if low == -1 and len(rest) > 10 and rest[1] > 0 and (rest[1] >= 20 or (values == -1).sum() > 1):
        codes.append(-1)
    # "No answer" beside a scale of four or five points.
    if rest in ([1, 2, 3, 4, 9], [1, 2, 3, 4, 5, 9]) and (values == 9).sum() > 1:
        codes.append(9)
    return sorted(codes)
