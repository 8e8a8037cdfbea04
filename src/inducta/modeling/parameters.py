"""A model's parameters: their ranges, and how they are spread over people."""

from __future__ import annotations

import copy
import math
from functools import cache, cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from inducta import checks
from inducta.checks import Array
from inducta.errors import InputError

_PRIOR_SD = 1.5
"""The scale of the weak prior on a log or a logit."""

_DEFAULT_SPREAD = 1 / 3
"""The standard deviation between people where none is declared, in units of the prior's scale."""


class Parameter:
    """Base of parameters. People are normally distributed on an unbounded *latent* scale.

    That scale is a logit, a log or the value itself, shifted and stretched so that the weak prior
    on the median person has centre 0 and scale 1.
    """

    low, high = -math.inf, math.inf

    def __init__(self, typical: float, spread: float | None, shared: bool, width: float) -> None:
        self.typical = self.checked("typical", typical)
        self.shared = bool(shared)
        self._centre, self._width = float(self._link(self.typical)), width
        self.latent_spread = _DEFAULT_SPREAD
        if spread is not None:
            self.latent_spread = self.latent_sd(0.0, spread)
            if self.shared and spread:
                raise InputError("A shared parameter is the same for everyone. Leave out spread.")

    @cached_property
    def spread(self) -> float:
        """The standard deviation between people, in the parameter's own units."""
        return 0.0 if self.shared else float(self.natural_sd(0.0, self.latent_spread))

    def _link(self, value: Any) -> Any:
        return value

    def _inverse(self, linked: Any) -> Any:
        return linked

    def natural(self, latent: ArrayLike) -> Array:
        """Values in the parameter's own units."""
        return self._inverse(self._centre + self._width * np.asarray(latent))

    def latent(self, value: ArrayLike) -> Array:
        """Values on the latent scale."""
        return (self._link(np.asarray(value, dtype=float)) - self._centre) / self._width

    def natural_sd(self, median: ArrayLike, sd: ArrayLike) -> Array:
        """The standard deviation in own units of a normal distribution on the latent scale."""
        nodes, weights = _quadrature()
        values = self.natural(np.expand_dims(median, -1) + np.expand_dims(sd, -1) * nodes)
        return np.sqrt((values - (values @ weights)[..., None]) ** 2 @ weights)

    def latent_sd(self, median: float, spread: float) -> float:
        """The latent standard deviation that gives `spread` in own units."""
        if checks.positive("spread", spread, or_zero=True) == 0:
            return 0.0
        low, high = 1e-12, 6.0
        if spread >= (most := self.natural_sd(median, high)):
            raise InputError(
                f"A spread of {spread:g} does not fit between {self.low:g} and {self.high:g}. "
                f"Give less than {most:.2g}."
            )
        for _ in range(6):
            grid = np.geomspace(low, high, 33)
            above = int(np.clip((self.natural_sd(median, grid) < spread).sum(), 1, 32))
            low, high = grid[above - 1], grid[above]
        return float(high)

    def checked(self, name: str, value: Any, *, ends: bool = False) -> float:
        """A number inside the range, or with `ends` also on its edge."""
        number = checks.number(name, value)
        if not (self.low < number < self.high or (ends and self.low <= number <= self.high)):
            span = "above 0" if self.high == math.inf else f"between {self.low:g} and {self.high:g}"
            raise InputError(f"{name} must be {span}, not {number:g}.")
        return number

    def as_shared(self) -> Self:
        """A copy that is the same for everyone."""
        other = copy.copy(self)
        other.shared = True
        vars(other).pop("spread", None)
        return other

    def __repr__(self) -> str:
        ends = f"{self.low:g}, {self.high:g}, " if math.isfinite(self.high) else ""
        people = "shared=True" if self.shared else f"spread={self.spread:.3g}"
        return f"{type(self).__name__}({ends}typical={self.typical:g}, {people})"


class Between(Parameter):
    """A parameter inside a range, such as a rate. People are normal on its logit.

    Args:
        low: The lower end.
        high: The upper end.
        typical: The median person's value, by default the middle. It centres the weak prior, and
            is the default in simulations.
        spread: The standard deviation between people, as the default in simulations.
        shared: Whether everyone has the same value.

    Example:
        >>> from inducta import modeling
        >>> modeling.Between(0, 0.5, typical=0.05, spread=0.02)
        Between(0, 0.5, typical=0.05, spread=0.02)
    """

    def __init__(
        self,
        low: float,
        high: float,
        *,
        typical: float | None = None,
        spread: float | None = None,
        shared: bool = False,
    ) -> None:
        self.low, self.high = checks.number("low", low), checks.number("high", high)
        if low >= high:
            raise InputError(f"Between needs low below high, not {low:g} and {high:g}.")
        super().__init__(
            (low + high) / 2 if typical is None else typical, spread, shared, _PRIOR_SD
        )

    def _link(self, value: Any) -> Any:
        return logit((value - self.low) / (self.high - self.low))

    def _inverse(self, linked: Any) -> Any:
        return self.low + (self.high - self.low) * expit(np.minimum(np.maximum(linked, -25), 25))


class Positive(Parameter):
    """A parameter above 0, such as a slope or a noise level. People are normal on its log.

    Args:
        typical: The median person's value. It centres the weak prior, and is the default in
            simulations.
        spread: The standard deviation between people, as the default in simulations.
        shared: Whether everyone has the same value.

    Example:
        >>> from inducta import modeling
        >>> modeling.Positive(typical=3, shared=True)
        Positive(typical=3, shared=True)
    """

    low = 0.0

    def __init__(
        self, *, typical: float = 1.0, spread: float | None = None, shared: bool = False
    ) -> None:
        super().__init__(typical, spread, shared, _PRIOR_SD)

    def _link(self, value: Any) -> Any:
        return np.log(value)

    def _inverse(self, linked: Any) -> Any:
        return np.exp(np.minimum(np.maximum(linked, self._centre - 25), self._centre + 25))


class Real(Parameter):
    """A parameter of either sign, such as a bias. People are normal on it.

    The weak prior's scale is four times `spread` (2 without one), or the size of `typical` if
    that is more. Declare one of them for a parameter that is far from that size.

    Args:
        typical: The median person's value. It centres the weak prior, and is the default in
            simulations.
        spread: The standard deviation between people, as the default in simulations.
        shared: Whether everyone has the same value.

    Example:
        >>> from inducta import modeling
        >>> modeling.Real(typical=500, spread=40)
        Real(typical=500, spread=40)
    """

    def __init__(
        self, *, typical: float = 0.0, spread: float | None = None, shared: bool = False
    ) -> None:
        scale = 4 * checks.positive("spread", spread) if spread else 2.0
        super().__init__(
            typical, spread, shared, max(scale, abs(checks.number("typical", typical)))
        )

    def latent_sd(self, median: float, spread: float) -> float:
        return checks.positive("spread", spread, or_zero=True) / self._width


@cache
def _quadrature() -> tuple[Array, Array]:
    nodes, weights = np.polynomial.hermite_e.hermegauss(40)
    return nodes, weights / weights.sum()
