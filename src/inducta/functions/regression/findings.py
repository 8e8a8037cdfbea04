"""What the predictor found, in words."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from inducta.display import Block, Result
from inducta.functions.regression.large import Series

if TYPE_CHECKING:
    from inducta.functions.regression.members import Member
    from inducta.functions.regression.predictor import Predictor

_CLEAR = 2.0  # The gain in log evidence for which a less simple account is given.
_SIMPLEST_FIRST = ("straight", "additive", "full")


@dataclass(frozen=True, repr=False)
class Findings(Result):
    """The simplest account that the evidence allows.

    Attributes:
        form: "constant", "straight", "additive" (a curve for each input) or "full" (inputs that
            act together, or one input with fine detail).
        log_x: The inputs that are better taken as logarithms, and `log_y` whether y is.
        periods: The length of each cycle, in its input's units; dates count in days.
        uneven_noise: Whether the errors are larger for some rows than for others.
        heavy_tails: Whether, allowing for that, some are far larger than normal noise gives.
        signal_probability: The probability that y depends on x at all.
        order: The most probable Matérn order, and `length_scale` its scale for each input.
    """

    description: str
    form: str
    log_x: list[str]
    log_y: bool
    periods: list[float]
    uneven_noise: bool
    heavy_tails: bool
    signal_probability: float
    order: int | None
    length_scale: list[float] | None

    @classmethod
    def of(cls, predictor: Predictor) -> Findings:
        data, member = predictor.data, simplest(predictor.candidates)
        if data.groups is not None:
            member = _simplest_for_new_groups(member, predictor.candidates)
        probability = _signal_probability(predictor)
        form = member.form if member.form in _SIMPLEST_FIRST else "full"
        if _sample_missed_detail(predictor, member):
            form = "full"
        signal = probability >= 0.5
        form = form if signal else "constant"
        log_x = [data.names[j] for j in member.features.logged if signal]
        cycles = member.features.cycles if signal else ()
        log_y = member.link.log and signal

        low, high = np.quantile(predictor.held_out.noise, [0.1, 0.9])
        numeric = data.outcome != "yes/no"
        noisy = numeric and np.mean(predictor.residuals**2) > 1e-3 * data.y.var()
        uneven = bool(noisy and signal and high > 4 * low)
        errors = np.abs(predictor.standard_errors)
        heavy = bool(noisy and np.mean(errors > 4 * np.median(errors) / 0.6745) > 0.012)

        text = _shape(form, len(data.columns), all(c.levels for c in data.columns), numeric)
        logged = [*([data.response] if log_y else []), *log_x]
        if logged:
            text += f", on the logarithm{'s' if len(logged) > 1 else ''} of {listed(logged)}"
        for j, period in cycles:
            text += f", with a cycle of {data.columns[j].distance(period)}"
        if uneven or heavy:
            sizes = " that varies in size" if uneven else ""
            tails = (" and has" if uneven else " with") + " some far values" if heavy else ""
            text += f"; noise{sizes}{tails}"
        order, lengths = _smoothness(predictor) if signal else (None, None)
        periods = [cycle.period for cycle in cycles]
        return cls(text, form, log_x, log_y, periods, uneven, heavy, probability, order, lengths)

    def summary(self) -> list[Block]:
        return [f"Found: {self.description}."]


def listed(names: list[str], most: int = 4) -> str:
    """Names as a phrase: all of a few, or the first of many."""
    if len(names) > most:
        return f"{', '.join(names[: most - 1])} and {len(names) - most + 1} more"
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def simplest(members: list[Member]) -> Member:
    """The member with the most evidence, after a charge for each departure from a plain line."""

    def charged(member: Member) -> float:
        form = _SIMPLEST_FIRST.index(member.form) if member.form in _SIMPLEST_FIRST else 2
        return member.evidence - _CLEAR * (form + member.link.log + bool(member.features.logged))

    return max((member for member in members if member.form != "constant"), key=charged)


def _simplest_for_new_groups(chosen: Member, members: list[Member]) -> Member:
    """A flexible form also wins evidence by each group's own curve, which tells nothing of the
    shared one. So a simpler form stands if it predicts held-out groups as well."""

    def error(member: Member) -> float:
        return float(np.mean((member.y - member.held_out.mean) ** 2))

    simple = [m for form in _SIMPLEST_FIRST[:2] for m in members if m.form == form]
    return next((m for m in simple if error(m) <= 1.01 * error(chosen)), chosen)


def _signal_probability(predictor: Predictor) -> float:
    """From even prior odds. A logarithm can fit skewed noise better, so only y itself counts."""
    constant, *others = predictor.candidates
    gains = np.array([m.evidence - constant.evidence for m in others if not m.link.log])
    gain = np.logaddexp.reduce(gains) - np.log(np.isfinite(gains).sum())
    # Held-out errors can show what a sample of the rows, or the plain scale, did not.
    data = predictor.data
    ratio = np.mean(predictor.residuals**2) / data.y.var()
    if ratio > 1:
        gain -= 3  # They do not bear the evidence out.
    gain = max(gain, -(data.units.max() + 1) / 2 * np.log(ratio + 1e-300) - 2)
    return float(1 / (1 + np.exp(-np.clip(gain, -40, 40))))


def _sample_missed_detail(predictor: Predictor, member: Member) -> bool:
    """Whether all the rows are predicted far better than a simple form predicts the sample."""
    if len(predictor.sample) == len(predictor.data):
        return False
    simple = np.mean((predictor.sample.y - member.held_out.mean) ** 2) / predictor.sample.y.var()
    return bool(np.mean(predictor.residuals**2) / predictor.data.y.var() < 0.7 * simple)


def _shape(form: str, inputs: int, categories: bool, numeric: bool) -> str:
    if form == "constant":
        return "no sign that the inputs matter" if inputs > 1 else "no sign that the input matters"
    if inputs == 1 and categories:
        return "a difference between the categories"
    if categories and form != "full":
        return "differences between categories that add up"
    if inputs == 1:
        return "a curve" if form != "straight" else "a straight line" if numeric else "a trend"
    return {
        "straight": "straight effects that add up",
        "additive": "curved effects that add up",
        "full": "inputs that act together",
    }[form]


def _smoothness(predictor: Predictor) -> tuple[int, list[float]]:
    """The Matérn order with most evidence, and its length scales in the inputs' own units."""
    leader = predictor.leader
    if isinstance(leader.posterior, Series):
        return leader.posterior.order, [leader.posterior.length_scale * leader.features.unit(0)]
    member = max((m for m in predictor.candidates if m.fit.kernel.order), key=lambda m: m.evidence)
    rates = member.fit.kernel.values(member.fit.parameters, "rate")
    lengths = [float(member.features.unit(j) / np.sqrt(rate)) for j, rate in enumerate(rates)]
    return member.fit.kernel.order, lengths
