"""Simulated raters, whose ratings have chosen effects after they are clipped to 0 to 100."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr

from inducta.behavior.displays import Displays
from inducta.behavior.ratings import accounts, paper, regression
from inducta.behavior.ratings.regression import INTERCEPT
from inducta.errors import InputError, choose

RATERS = ("table-1", *accounts.ACCOUNTS, "null")

# Under an account, ratings fall by this much for each standard deviation of the root of its
# score. That is about as much as all the effects of Table 1 together.
_SLOPE, _SLOPE_SD = -10.0, 4.2
_FIXED_KERNEL = -2  # Order 3, with twice the paper's length scale: smoother than the truth.


@dataclass(frozen=True, eq=False)
class Raters:
    """rating = round(clip(terms · (β + b) + ε)), with normal b for each participant.

    Attributes:
        terms: A row for each trial that they might rate.
        effects: The coefficients of the clipped ratings, by term.
        beta: The coefficients before clipping that give those.
        spread: The standard deviation of b, by term.
        sigma: The standard deviation of ε.
    """

    terms: np.ndarray
    effects: pd.Series
    beta: np.ndarray
    spread: np.ndarray
    sigma: float

    def rate(self, who: np.ndarray, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The ratings that new participants `who`, numbered from 0, give to the trials `rows`."""
        own = self.beta + self.spread * rng.standard_normal((who.max() + 1, len(self.beta)))
        latent = np.einsum("ij,ij->i", self.terms[rows], own[who])
        return (latent + rng.normal(scale=self.sigma, size=len(who))).clip(0, 100).round()


def make_raters(
    account: str,
    trials: pd.DataFrame,
    displays: Displays,
    effects: Mapping[str, float] | None = None,
) -> Raters:
    """Raters of `trials` who follow one of `RATERS`. `effects` replaces some coefficients."""
    if choose("account", account, RATERS) in accounts.ACCOUNTS:
        return follow(account, accounts.scores(account, displays), effects)
    terms = pd.DataFrame(regression.terms(regression.standardized(trials), len(trials)))
    reach = np.array([_reach(trials, term) for term in terms])
    target = paper.TABLE_1["estimate"].reindex(terms.columns, fill_value=0.0) * reach
    if account == "null":
        target.iloc[1:] = 0.0
    spread = np.array([paper.PARTICIPANT_SD.get(term, 0.0) for term in terms]) * reach
    return _unclip(terms.to_numpy(), _replaced(target, effects), spread, paper.RESIDUAL_SD)


def follow(
    account: str, scores: accounts.Scores, effects: Mapping[str, float] | None = None
) -> Raters:
    """Raters whose ratings fall with the root of an account's score. Its effect is `score`."""
    root = np.sqrt(list(scores.values())[_FIXED_KERNEL if account == "fixed-kernel" else 0])
    if np.ptp(root) <= 1e-9 * root.max():
        raise InputError(f"Under {account}, all trials are alike. Let a factor vary.")
    terms = pd.DataFrame({INTERCEPT: 1.0, "score": (root - root.mean()) / root.std()})
    target = pd.Series([paper.TABLE_1["estimate"][INTERCEPT], _SLOPE], terms.columns)
    spread = np.array([paper.PARTICIPANT_SD[INTERCEPT], _SLOPE_SD])
    return _unclip(terms.to_numpy(), _replaced(target, effects), spread, paper.RESIDUAL_SD)


def _replaced(target: pd.Series, effects: Mapping[str, float] | None) -> pd.Series:
    target = target.rename_axis("term")
    spellings = {":".join(term.split(":")[::-1]): term for term in target.index}
    for term, value in (effects or {}).items():
        if not math.isfinite(value):
            raise InputError(f"The effect {term} must be a number of rating points, not {value}.")
        target[choose("effect", spellings.get(term, term), target.index[1:])] = value
    return target


def _reach(trials: pd.DataFrame, term: str) -> float:
    """A factor that varies less than the paper's has less effect. None is extrapolated."""
    shares = [
        min(1.0, trials[name].astype(float).std() / np.std(paper.LEVELS[name]))
        if set(trials[name].unique()) != set(paper.LEVELS[name])
        else 1.0
        for name in term.split(":")
        if name in paper.LEVELS
    ]
    return math.prod(shares)


def _unclip(terms: np.ndarray, target: pd.Series, spread: np.ndarray, sigma: float) -> Raters:
    """Widen the model until its clipped ratings have the target's coefficients and variance."""
    wanted, project = target.to_numpy(), np.linalg.pinv(terms)
    variance = terms**2 @ spread**2 + sigma**2
    beta, stretch = wanted.copy(), 1.0
    for _ in range(200):
        mean, clipped_variance = _clipped(terms @ beta, stretch * np.sqrt(variance))
        miss = project @ (terms @ wanted - mean)
        ratio = math.sqrt(variance.mean() / clipped_variance.mean())
        if np.abs(miss).max() < 1e-6 and abs(ratio - 1) < 1e-8:
            return Raters(terms, target, beta, stretch * spread, stretch * sigma)
        beta, stretch = beta + miss, stretch * ratio
        if stretch > 10:
            break
    raise InputError("Ratings from 0 to 100 cannot show effects this large. Choose smaller ones.")


def _clipped(mean: np.ndarray, sd: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the variance of a normal variable after it is clipped to 0 to 100."""
    a, b = -mean / sd, (100 - mean) / sd
    below, above = ndtr(a), ndtr(-b)
    pdf_a, pdf_b = np.exp(-(np.array([a, b]) ** 2) / 2) / math.sqrt(2 * math.pi)
    first = a * below + b * above + pdf_a - pdf_b
    second = a * a * below + b * b * above + 1 - below - above + a * pdf_a - b * pdf_b
    return mean + sd * first, (sd**2 * (second - first**2)).clip(1e-9)
