"""The ways in which a number can resemble the examples, whatever rule they follow."""

from functools import cache

import numpy as np

from inducta.behavior.numbers.hypotheses import DIGITS, MAX_NUMBER, X, log_count
from inducta.concepts import rules

_PRIME = rules.primes(X)
_TABLES = np.array([(X % k == 0) & (12 * k >= X) for k in range(3, 13)], dtype=float)


@cache
def _relations() -> tuple[dict[str, np.ndarray], ...]:
    """Relations of an example (row) to a number (column): those that one example is enough to
    establish, and those that count by the share of examples that have them."""
    e = X[:, None]
    mirrored = np.array([int(str(x)[::-1]) for x in X.tolist()])
    common_digit = DIGITS @ DIGITS.T
    of_any = {
        "was shown": e == X,
        "same last digit": e % 10 == X % 10,
        "same tens": e // 10 == X // 10,
        "shares a digit with one": common_digit,
        "digits reversed": mirrored[:, None] == X,
        "multiple of an example": (X % e == 0) & (e > 2),
        "twice an example": 2 * e == X,
        "square or root of an example": (e * e == X) | (e == X * X),
    }
    by_share = {
        "near the examples": np.exp(-abs(X - e) / 10),
        "shares a digit with all": common_digit,
        "divides the examples": (e % X == 0) & (X > 1),
        "same parity": e % 2 == X % 2,
        "common factor": np.log(np.gcd(e, X)) / 2,
        "both prime": _PRIME[:, None] & _PRIME,
        "both doubled digits": (e % 11 == 0) & (X % 11 == 0),
    }
    return tuple({k: v.astype(float) for k, v in kind.items()} for kind in (of_any, by_share))


def _of_one_set(examples: np.ndarray) -> dict[str, np.ndarray]:
    """What depends on the nearest example, or on pairs of examples."""
    e = examples[:, None]
    gaps = np.diff(examples)
    marks = np.zeros((2, 3 * MAX_NUMBER), dtype=bool)
    marks[0, (e + examples)[e < examples]] = True
    marks[1, examples[1:] + gaps] = marks[1, examples[:-1] - gaps] = True
    return {
        "next to an example": np.exp(-abs(X - e).min(axis=0) / 2),
        "ratio to the nearest": abs(np.log(X / e)).min(axis=0),
        "distance of last digits": np.minimum((X - e) % 10, (e - X) % 10).min(axis=0) / 3,
        "sum of two examples": marks[0, X],
        "continues a step": marks[1, X],
    }


def similarities(shown: np.ndarray) -> dict[str, np.ndarray]:
    """Each feature as an array that broadcasts to (sets × numbers).

    The last ones describe the set alone, and so move all its answers together.
    """
    of_any, by_share = _relations()
    share = shown / shown.sum(axis=1, keepdims=True)
    sets = [_of_one_set(X[row > 0]) for row in shown]
    low = shown.argmax(axis=1)[:, None] + 1
    high = MAX_NUMBER - shown[:, ::-1].argmax(axis=1)[:, None]
    digits = shown @ DIGITS > 0
    variety = digits.sum(axis=1, keepdims=True) - 1.4 * shown.sum(axis=1, keepdims=True)
    return {
        **{name: shown @ relation > 0 for name, relation in of_any.items()},
        **{name: share @ relation for name, relation in by_share.items()},
        **{name: np.array([one[name] for one in sets]) for name in sets[0]},
        "between the examples": (low <= X) & (high >= X),
        "above the examples": -np.expm1(-np.maximum(X - high, 0) / 10),
        "below the examples": -np.expm1(-np.maximum(low - X, 0) / 10),
        "made of the digits shown": (1.0 - digits) @ DIGITS.T == 0,
        "same times table": ((share @ _TABLES.T)[..., None] * _TABLES).max(axis=1),
        "set: spread": (high - low) / 50,
        "set: variety of digits": np.maximum(variety, -3) / 2,
        "set: share of primes": (share @ _PRIME)[:, None],
        "set: more examples": log_count(shown),
        "baseline": np.ones((1, 1)),
    }
