"""The models that the predictor weighs, each fitted to at most a few hundred rows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from inducta.checks import Array
from inducta.functions.regression.covariance import TableKernel
from inducta.functions.regression.cycles import search_cost, strongest_period
from inducta.functions.regression.exact import Exact, Moments
from inducta.functions.regression.features import (
    Cycle,
    Encoded,
    Features,
    skewed_inputs,
    suits_logarithm,
)
from inducta.functions.regression.noise import NoiseShape
from inducta.functions.regression.observations import Observations
from inducta.functions.regression.outcomes import Link

# Each form's effects of single inputs, and the order of its Matérn term.
_ALL = ("line", "curve", "cycle", "detail")
FORMS = {
    "constant": ((), 0),
    "straight": (("line", "cycle"), 0),
    "additive": (_ALL, 0),
    "full": (_ALL, 2),
    "rough": (_ALL, 1),
    "smooth": (("cycle", "detail"), 3),
}
_MOST_CYCLES = 2
_LEAST_CYCLE = 3e-4  # as a share of y's variance
_FEW_INPUTS = 5
_MANY_INPUTS = 12


class Posterior(Protocol):
    """A kernel given standardised observations."""

    @property
    def held_out(self) -> Moments: ...

    def mean(self, rows: Encoded) -> Array: ...

    def predict(self, rows: Encoded) -> Moments: ...


@dataclass(frozen=True, eq=False)
class Member:
    """One form of model, on one scale of the inputs and of y.

    `fit` holds its parameters. `noise` is "even", "uneven" (of the given `shape`) or
    "heavy-tailed". `evidence` is ln p(y), in y's own units.
    """

    form: str
    link: Link
    fit: Exact
    evidence: float
    posterior: Posterior
    held_out_latent: Moments
    y: Array
    noise: str = "even"
    shape: NoiseShape | None = None
    parameter_variance: float = 0.0

    @classmethod
    def of(
        cls,
        data: Observations,
        form: str,
        features: Features,
        link: Link,
        *,
        start: Array | None = None,
        noise_scale: Array | None = None,
    ) -> Member:
        kernel = TableKernel(features, *FORMS[form], data.groups is not None)
        rows, y = kernel.encode(data.x), link.scale(data.y)
        fit = Exact.fit(kernel, rows, y, data.groups, start=start, noise_scale=noise_scale)
        evidence = fit.evidence + link.log_jacobian(data.y)
        return cls(form, link.given(data.y, fit.held_out), fit, evidence, fit, fit.held_out, data.y)

    @property
    def features(self) -> Features:
        return self.fit.kernel.features

    @cached_property
    def held_out(self) -> Moments:
        """Each row's prediction from the others, in y's units."""
        return self.link.held_out(self.y).restore(self.held_out_latent)

    def refitted(self) -> Member:
        """This member, with held-out predictions that owe nothing to the row through its fit."""
        (mean, variance, noise), (change, more) = self.held_out_latent, self.fit.refitted
        latent = Moments(mean + change, variance + more, noise)
        return replace(self, held_out_latent=latent, parameter_variance=float(np.median(more)))

    def predict(self, x: Array, rows: Encoded) -> Moments:
        """Moments in y's units at the inputs `x`, which `features` encodes as `rows`."""
        latent = self.posterior.predict(self.fit.kernel.select(rows))
        latent = latent._replace(variance=latent.variance + self.parameter_variance)
        if self.shape:
            factor = self.shape(x, self.link.restore(latent).mean)
            latent = latent._replace(noise=latent.noise * factor)
        return self.link.restore(latent)

    def mean(self, rows: Encoded) -> Array:
        """The prediction with the variances at their averages, which is much quicker."""
        mean = self.posterior.mean(self.fit.kernel.select(rows))
        _, variance, noise = self.held_out_latent
        return self.link.restore(Moments(mean, variance.mean(), noise.mean())).mean


def candidates(data: Observations, whole: Observations) -> list[Member]:
    """The full form on each scale, and then the other forms on the scales that suit the data.

    They are fitted to `data`, a sample of the `whole` table, which sets the scales.
    """
    links = [Link.of(whole), *([Link.of(whole, log=True)] if suits_logarithm(whole.y) else [])]
    skewed = skewed_inputs(whole)
    scales = [Features(whole, logged) for logged in ([[], skewed] if skewed else [[]])]
    full = [Member.of(data, "full", features, link) for features in scales for link in links]
    constant = Member.of(data, "constant", scales[0], links[0])
    if cycles := _cycles(data, max(full, key=lambda member: member.evidence)):
        scales = [features.with_cycles(cycles) for features in scales]
        full = [Member.of(data, "full", features, link) for features in scales for link in links]

    best = max(full, key=lambda member: member.evidence)
    if len(data.columns) > _MANY_INPUTS:  # An even start would lose an interaction among them.
        start = best.fit.kernel.focused(best.fit.parameters)
        again = Member.of(data, "full", best.features, best.link, start=start)
        if again.evidence > best.evidence:
            full[full.index(best)], best = again, again
    members = [constant, *full, *_other_noise(data, best)]
    members.append(Member.of(data, "additive", best.features, best.link))
    members.append(Member.of(data, "rough", best.features, best.link, start=best.fit.parameters))
    others = [member for member in full if member is not best]
    others.sort(key=lambda member: np.sum((data.y - member.held_out.mean) ** 2))
    for scale in [best, *others[:1]]:
        members += [Member.of(data, f, scale.features, scale.link) for f in ("straight", "smooth")]
    return members


def _cycles(data: Observations, base: Member) -> tuple[Cycle, ...]:
    """Add cycles for as long as one raises the evidence by more than the search for it costs."""
    inputs = [
        j
        for j, column in enumerate(data.columns)
        if column.kind == "dates" or (not column.levels and len(data.columns) <= _FEW_INPUTS)
        if len(np.unique(data.x[:, j])) >= 12
    ]
    while inputs and len(base.features.cycles) < _MOST_CYCLES:
        peaks = []
        for j in inputs:
            period, gain = strongest_period(data.x[:, j], base.fit.y, base.fit.inverse)
            cost = search_cost(data.x[:, j]) + np.log(len(inputs)) + 1
            peaks.append((gain - cost, cost, Cycle(j, period)))
        margin, cost, cycle = max(peaks)
        if margin < 0:
            break
        features = base.features.with_cycles((*base.features.cycles, cycle))
        trial = Member.of(data, "full", features, base.link)
        size = trial.fit.kernel.values(trial.fit.parameters, "cycle")[-1]
        if trial.evidence < base.evidence + cost or size < _LEAST_CYCLE:
            break
        base = trial
    return base.features.cycles


def _other_noise(data: Observations, base: Member) -> list[Member]:
    """The member again under uneven noise, and under heavy tails, if its errors show them."""
    if data.outcome == "yes/no":
        return []

    def again(noise_scale: Array) -> Member:
        start = base.fit.parameters
        return Member.of(
            data, base.form, base.features, base.link, start=start, noise_scale=noise_scale
        )

    mean, variance, noise = base.held_out_latent
    errors = (base.fit.y - mean) / np.sqrt(variance + noise)
    shape = NoiseShape(data, base.held_out.mean, errors)
    factor, members = shape(data.x, base.held_out.mean), []
    if shape.uneven:
        uneven = again(factor)
        latent = uneven.held_out_latent._replace(noise=uneven.held_out_latent.noise * factor)
        members.append(replace(uneven, noise="uneven", shape=shape, held_out_latent=latent))
    squares = errors**2 / factor
    squares /= np.median(squares) / 0.455 + 1e-12
    if squares.max() > 4**2:
        # Rows are weighted as under Student's t with 4 degrees of freedom, but none counts more.
        members.append(replace(again(np.clip((4 + squares) / 8, 1, 1e6)), noise="heavy-tailed"))
    # Their noise was shaped on these very rows, so they earn no evidence of their own.
    return [replace(member, evidence=-np.inf) for member in members]
