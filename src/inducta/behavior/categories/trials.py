"""A table of category-learning trials, in the form that the models take."""

from collections.abc import Iterator, Mapping
from itertools import count, pairwise, takewhile
from typing import NamedTuple

import numpy as np
import pandas as pd

from inducta import tables
from inducta.checks import Array
from inducta.errors import InputError

MAX_FEATURES = 8


class Problem(NamedTuple):
    """One participant's trials from one fresh start to the next.

    Attributes:
        number: 1 for the participant's first problem, 2 for the next, and so on.
        features: How many features the objects have.
        shown: Each trial's object, whose bits are its features.
        feedback: +1 if it was said to be in category 1, −1 for category 0, and 0 if nothing was.
    """

    number: int
    features: int
    shown: np.ndarray
    feedback: Array


def problems(trials: Mapping[str, np.ndarray]) -> Iterator[Problem]:
    """The problems in one participant's prepared trials."""
    runs = trials["run"]
    starts = np.flatnonzero(np.diff(runs, prepend=-1)).tolist()
    for a, b in pairwise([*starts, len(runs)]):
        number, features = int(trials["problem_number"][a]), int(trials["feature_count"][a])
        yield Problem(number, features, trials["object"][a:b].copy(), trials["taught"][a:b].copy())


def prepare(frame: pd.DataFrame) -> pd.DataFrame:
    """The table with features, `category` and `response` as 0 or 1, and the models' columns.

    Those are `run` (which counts the problems of all participants), `problem_number`, `step` (the
    trial within its problem, from 1), `feature_count`, `object` and `taught`.
    """
    tables.find_column(frame, "f1")
    person = _codes(frame, "participant")
    keys = pd.DataFrame({name: _codes(frame, name) for name in ("problem", "mapping")})
    number = keys.ne(keys.groupby(person).shift()).any(axis=1).groupby(person).cumsum().to_numpy()
    run = pd.factorize(person * (number.max() + 1) + number)[0]
    _require_order(frame, run)
    category, response = _labels(frame)
    taught = np.nan_to_num(2 * category - 1)
    if tables.has(frame, "feedback"):
        given = tables.yes_no(frame, "feedback")
        tables.refuse(given, given.isna(), "Say whether feedback was given: 1 or 0.")
        taught *= given.to_numpy()
    values = _features(frame, run)
    shown, features = np.zeros((2, len(frame)), np.int64)
    for column in values.values():
        used = ~np.isnan(column)
        shown[used] += column[used].astype(np.int64) << features[used]
        features[used] += 1
    added = {
        **{name: v if np.isnan(v).any() else v.astype(np.int64) for name, v in values.items()},
        "category": category,
        "response": response,
        "run": run,
        "problem_number": number,
        "step": pd.Series(run).groupby(run).cumcount().to_numpy() + 1,
        "feature_count": features,
        "object": shown,
        "taught": taught,
    }
    replaced = [tables.find_column(frame, name) for name in added if tables.has(frame, name)]
    return frame.drop(columns=replaced).assign(**added)


def _codes(frame: pd.DataFrame, name: str) -> np.ndarray:
    """A number for each label of an optional column."""
    if not tables.has(frame, name):
        return np.zeros(len(frame), np.intp)
    return pd.factorize(tables.labels(frame, name))[0]


def _require_order(frame: pd.DataFrame, run: np.ndarray) -> None:
    if len(frame) >= 20 and 3 * (run.max() + 1) > len(frame):
        raise InputError(
            "The participant or the problem changes every few rows, and learning starts afresh "
            "with each. Put each participant's rows in the order experienced."
        )
    if tables.has(frame, "trial"):
        trial = tables.numbers(frame, "trial")
        remedy = (
            "That is no later than the row before it in the same problem. Put the rows in the "
            "order experienced; if they are, give each problem its own name or remove this column."
        )
        tables.refuse(trial, trial.groupby(run).diff() <= 0, remedy)


def _two_values(column: pd.Series, what: str) -> pd.Categorical:
    found = tables.levels(column, ids=True)
    if len(found.categories) > 2:
        usual = pd.Series(found).value_counts().index[:2]
        remedy = f"{what} must have two values, such as {usual[0]} and {usual[1]}."
        tables.refuse(column, found.notna() & ~found.isin(usual), remedy)
    return found


def _labels(frame: pd.DataFrame) -> tuple[Array, Array]:
    """The categories and the responses, as 0 or 1 in the labels' sorted order, or NaN."""
    names = ["category", "response"] if tables.has(frame, "response") else ["category"]
    columns = [frame[tables.find_column(frame, name)] for name in names]
    labels = list(_two_values(columns[0], "The categories").categories)
    if set(labels) <= {"0", "1"}:
        labels = ["0", "1"]
    coded = np.full((2, len(frame)), np.nan)
    for row, column in zip(coded, columns, strict=False):
        given = tables.levels(column, ids=True, like=labels)
        remedy = f"Write one of the categories, {' or '.join(labels)}, or leave it empty."
        tables.refuse(column, given.notna() & ~given.isin(labels), remedy)
        row[given.notna()] = given.set_categories(labels).codes[given.notna()]
    return coded[0], coded[1]


def _features(frame: pd.DataFrame, run: np.ndarray) -> dict[str, Array]:
    """Each feature as 0 or 1 in its values' sorted order, and NaN in a problem that lacks it."""
    names = list(takewhile(lambda name: tables.has(frame, name), (f"f{i}" for i in count(1))))
    if len(names) > MAX_FEATURES:
        raise InputError(f"There are {len(names)} features, and the limit is {MAX_FEATURES}.")
    values = {}
    for name in names:
        column = frame[tables.find_column(frame, name)]
        found = _two_values(column, "A feature")
        if set(found.categories) <= {"0", "1"}:
            found = found.set_categories(["0", "1"])
        used = (np.bincount(run, found.notna()) > 0)[run] | (name == "f1")
        tables.refuse(column, used & found.isna(), "Fill it in, or remove the row.")
        values[name] = np.where(used, found.codes, np.nan)
    return values
