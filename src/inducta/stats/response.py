"""The left side of a formula, with its weights, as each family needs it."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from inducta.errors import InputError
from inducta.stats.factors import Factor, listed
from inducta.stats.syntax import Node
from inducta.stats.variables import Variables, column_name
from inducta.tables import mostly_numbers, refuse, yes_no

_USE_BINOMIAL = 'use stats.glmm with family="binomial", or --family binomial'
USE_FAMILY = f"For a response of two values, {_USE_BINOMIAL}."


class Response(NamedTuple):
    """A value for each row, NaN if it is missing, and the rows' weights if they have any.

    A binomial `y` is the share of successes among `weights` trials. If it came as two labels,
    `success` is the one that counts.
    """

    y: np.ndarray
    weights: np.ndarray | None = None
    success: str | None = None


def read_response(node: Node, variables: Variables, weights: Any, family: str) -> Response:
    """The response in every row of the table. A row without weight counts as missing."""
    index = variables.frame.index
    given, success = _weights(weights, variables), None
    if node.calls("cbind"):
        if family != "binomial":
            raise InputError(f"{node} counts successes and failures, so {_USE_BINOMIAL}.")
        if given is not None:
            raise InputError(f"{node} already gives the number of trials. Leave out the weights.")
        values = np.column_stack([variables.numeric(part) for part in node.parts])
    elif family == "binomial":
        values, success = _binary(node, variables)
    else:
        values = _numbers(node, variables)
    if values.ndim > 1 and not node.calls("cbind"):
        raise InputError(f"{node} makes several columns, so it cannot be the response.")
    response = checked_response(values, given, family, str(node), index)._replace(success=success)
    if response.weights is None:
        return response
    return response._replace(y=np.where(response.weights > 0, response.y, np.nan))


def checked_response(
    values: np.ndarray, weights: np.ndarray | None, family: str, name: str, index: Any = None
) -> Response:
    """Values that the family can produce. Two columns are successes and failures."""

    def check(wrong: np.ndarray, shown: np.ndarray, remedy: str) -> None:
        if wrong.any():
            refuse(pd.Series(shown, index, name=name), wrong, remedy)

    if values.ndim == 2:
        for counts in values.T:
            check(_not_counts(counts), counts, "Counts must be whole numbers, 0 or more.")
        trials = values.sum(axis=1)
        return Response(values[:, 0] / np.maximum(trials, 1), trials)
    if family == "poisson":
        check(_not_counts(values), values, "A Poisson response is a whole number, 0 or more.")
    elif family == "binomial" and weights is None:
        remedy = (
            "A binomial response is 0 or 1, or two labels. For counts, write cbind(yes, no); for "
            f"shares, give the trials as weights; or compare, as in I({name} > 1)."
        )
        check((values * (values - 1) != 0) & ~np.isnan(values), values, remedy)
    elif family == "binomial" and weights is not None:
        wrong = _not_counts(values * weights, 0.01) | _not_counts(weights) | (values > 1)
        remedy = "Binomial weights are numbers of trials, and the response the share of successes."
        check(wrong, values, remedy)
        values = np.round(values * weights) / np.maximum(weights, 1)
    return Response(values, weights)


def _not_counts(values: np.ndarray, tolerance: float = 1e-7) -> np.ndarray:
    return (values < 0) | (np.abs(values - np.round(values)) > tolerance)


def _weights(weights: Any, variables: Variables) -> np.ndarray | None:
    frame = variables.frame
    if weights is None:
        return None
    if isinstance(weights, str):
        values = variables.numeric(Node("name", column_name(frame, weights)))
    else:
        try:
            values = np.array(weights, dtype=float)
        except (TypeError, ValueError):
            raise InputError("weights must be a column's name, or numbers.") from None
        if values.shape != (len(frame),):
            raise InputError(f"weights needs {len(frame):,} values, not {values.shape}.")
    wrong = (values < 0) | (values > 1e100)
    refuse(pd.Series(values, frame.index, name="the weight"), wrong, "It must be 0 or more.")
    return values


def _numbers(node: Node, variables: Variables) -> np.ndarray:
    try:
        return variables.numeric(node)
    except InputError:
        if node.kind == "name" and not mostly_numbers(variables.frame, node.text):
            labels = variables.factor(node, ids=True).levels
            if len(labels) == 2:
                raise InputError(
                    f"{node} is {labels[0]!r} or {labels[1]!r}. {USE_FAMILY}"
                ) from None
        raise


def _binary(node: Node, variables: Variables) -> tuple[np.ndarray, str | None]:
    """Numbers as they are; of two labels, "yes" or else the second is the success, as in R."""
    if node.kind == "name" and variables.column(node).dtype.kind == "b":
        return variables.numeric(node), None
    if node.kind == "name" and variables.column(node).dtype.kind == "O":
        try:
            return yes_no(variables.frame, node.text).to_numpy(), None
        except InputError:
            pass
    value = variables.predictor(node)
    if not isinstance(value, Factor):
        return value, None
    if value.levels in (["FALSE"], ["TRUE"], ["FALSE", "TRUE"]):
        return variables.numeric(node), None
    if len(value.levels) != 2:
        raise InputError(
            f"A binomial response has two values, but {node} has {len(value.levels):,}: "
            f'{listed(value.levels)}. Name the success, as in I({node} == "yes").'
        )
    return np.where(value.codes < 0, np.nan, value.codes), value.levels[1]
