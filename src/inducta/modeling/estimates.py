"""A posterior as tables in the parameters' own units, with notes on what not to trust."""

from __future__ import annotations

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from inducta.checks import Array
from inducta.modeling.data import Cells
from inducta.modeling.inference import LEVELS, Posterior
from inducta.modeling.models import Model
from inducta.modeling.sampling import lattice

INTERVAL = ["estimate", "lower", "upper"]
SPREAD = ["spread", "spread_lower", "spread_upper"]
DIFFERENCES = ["parameter", "condition", "reference", *INTERVAL, "p"]
_COMPONENTS, _DRAWS = 32, 128


def population(
    model: Model, cells: Cells, posterior: Posterior, rng: np.random.Generator
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The median person and the spread in each condition, and the conditions' differences."""
    hierarchy, levels = posterior.hierarchy, cells.conditions.names
    means, covariances = hierarchy.mixture(_COMPONENTS if hierarchy.grids else 1, rng)
    normal = ndtri(lattice(_COMPONENTS * _DRAWS // len(means), means.shape[1], rng, len(means)))
    medians = means[..., None] + np.linalg.cholesky(covariances) @ normal
    rows, differences, exact = [], [], _exact_draws(posterior)
    for j, (name, parameter) in enumerate(model.parameters.items()):
        places = hierarchy.places[:, j]
        values = parameter.natural(medians[:, places].swapaxes(0, 1).reshape(len(levels), -1))
        for level, place in enumerate(places):
            own, sds = exact.get(place, (medians[:, place].ravel(), None))
            interval = parameter.natural(np.quantile(own, LEVELS))
            for unit in np.flatnonzero(posterior.pooled & (posterior.level == level)):
                interval = parameter.natural(posterior.quantiles[:, unit, j])
            spread = _spread(model, posterior, j, own, sds, rng)
            rows.append((name, levels[level], *interval, *spread))
        for a, b in combinations(range(len(levels)), 2):
            if places[a] != places[b]:
                contrast = np.eye(means.shape[1])[places[b]] - np.eye(means.shape[1])[places[a]]
                z = means @ contrast / np.sqrt(covariances @ contrast @ contrast)
                p = 2 * min(ndtr(z).mean(), ndtr(-z).mean())
                interval = np.quantile(values[b] - values[a], LEVELS)
                differences.append((name, levels[b], levels[a], *interval, p))
    table = pd.DataFrame(rows, columns=["parameter", "condition", *INTERVAL, *SPREAD])
    if cells.conditions.column:
        table = table.set_index(["parameter", "condition"])
    else:
        table = table.drop(columns="condition").set_index("parameter")
    return table, pd.DataFrame(differences, columns=DIFFERENCES)


def _exact_draws(posterior: Posterior) -> dict[int, tuple[Array, Array]]:
    """By place in μ, draws of the median and the standard deviation from their own marginal.

    Each marginal took the other medians to be as certain as the sites have them. Where one proves
    less so, those that trade off with it get their share of the added variance.
    """
    covariance = posterior.hierarchy.covariance
    variances, added = covariance.diagonal(), np.zeros(len(covariance))
    draws = {k: own.draws(k, 1000) for own in posterior.marginals.values() for k in own.medians}
    for k, (medians, _) in draws.items():
        added[k] = max(np.mean((medians - posterior.hierarchy.mean[k]) ** 2) / variances[k] - 1, 0)
    shares = covariance**2 / np.outer(variances, variances) - np.eye(len(added))
    stretch = np.sqrt(1 + shares @ added) - 1
    return {k: (μ + stretch[k] * (μ - np.median(μ)), σ) for k, (μ, σ) in draws.items()}


def _spread(
    model: Model,
    posterior: Posterior,
    j: int,
    medians: Array,
    sds: Array | None,
    rng: np.random.Generator,
) -> Array:
    """The standard deviation between people, with its interval. `sds` go with `medians`."""
    grids, count = posterior.hierarchy.grids, 500
    if (0, j) not in grids:
        return np.zeros(3)
    if sds is None:
        medians, sds = rng.choice(medians, count), np.zeros(count)
        for grid, weights in (grids[row, j] for row in (0, 1) if (row, j) in grids):
            levels = (rng.permutation(count) + 0.5) / count
            sds = np.hypot(sds, np.interp(levels, weights.cumsum() - weights / 2, grid))
    draws = list(model.parameters.values())[j].natural_sd(medians, sds)
    interval = np.quantile(draws, LEVELS)
    grid, weights = grids[0, j]
    # No central interval holds 0. Where no spread at all is plausible, the interval is one-sided.
    if grid[0] < grid[1] - grid[0] and weights[0] > 0.15 * weights.max():
        interval[1] = 0.0
    return interval


def individuals(model: Model, cells: Cells, posterior: Posterior | None) -> pd.DataFrame:
    """Each participant's values; no rows for a pooled fit."""
    keys = ["participant", "condition"] if cells.conditions.column else ["participant"]
    if posterior is None or posterior.pooled:
        return pd.DataFrame(columns=[*keys, "parameter", *INTERVAL])
    d, values = len(model.parameters), model.natural(posterior.quantiles)
    table = pd.DataFrame(
        {
            "participant": cells.people.names[posterior.person.repeat(d)],
            "condition": cells.conditions.names[posterior.level.repeat(d)],
            "parameter": list(model.parameters) * len(posterior.person),
        }
        | {name: column.ravel() for name, column in zip(INTERVAL, values, strict=True)}
    )
    return table[[*keys, "parameter", *INTERVAL]]


def poorly_sampled(where: str) -> str:
    """The reason to give where too few draws count."""
    return (
        f"the posterior could not be sampled well{where}. "
        "Fix or share parameters that trade off, or smooth any hard threshold."
    )


def faults(posterior: Posterior) -> list[str]:
    """Reasons not to trust the computation, each to follow a colon."""
    reasons, sizes = [], posterior.sample_sizes
    poor = int((sizes < 20).sum())
    if poor > 0.1 * len(sizes):
        where = "" if posterior.pooled else f" for {poor} of {len(sizes)} participants"
        reasons.append(poorly_sampled(where))
    elif posterior.drift > 0.75:
        reasons.append(
            "the population's values had not settled. "
            "Declare typical values nearer to the estimates, or fix some parameters."
        )
    if posterior.mirrored:
        reasons.append(
            f"it has a mirror image in {_listed(posterior.mirrored)}, which fits exactly as well. "
            "Narrow a parameter's range so that only one solution remains."
        )
    elif posterior.rival_modes:
        reasons.append(
            "quite different values fit as well as these. "
            "Narrow a parameter's range so that only one solution remains."
        )
    return reasons


def cautions(model: Model, posterior: Posterior) -> list[str]:
    """What the data leave open about the parameters."""
    hierarchy, names, notes = posterior.hierarchy, list(model.parameters), []
    sd = np.sqrt(hierarchy.covariance.diagonal())
    correlation = hierarchy.covariance / np.outer(sd, sd)
    unknown, alike = [], []
    for j, name in enumerate(names):
        places = hierarchy.places[:, j]
        if (sd / np.sqrt(hierarchy.prior_variances))[places].max() > 0.6:
            unknown.append(name)
        elif abs(hierarchy.mean[places]).max() > 3.5:
            notes.append(
                f"{name} is far from its typical value, {model.parameters[name].typical:g}. "
                "Declare a nearer one and fit again, in case the search stopped short."
            )
        elif (0, j) in hierarchy.grids and len(hierarchy.person) > 2:
            between = hierarchy.variances[:, j].sum()
            shrunk = posterior.quantiles[0, :, j] - hierarchy.mean[places][posterior.level]
            if shrunk.var() < 0.2 * between:
                alike.append(name)
    if unknown:
        verb, whose = (
            ("is", "its estimate is") if len(unknown) == 1 else ("are", "their estimates are")
        )
        notes.append(f"{_listed(unknown)} {verb} not identified: {whose} largely the prior's.")
    if alike:
        notes.append(f"The data do not tell people apart in {_listed(alike)}.")
    for j, k in combinations(range(len(names)), 2):
        if abs(correlation[hierarchy.places[:, j], hierarchy.places[:, k]]).max() > 0.97:
            notes.append(
                f"{names[j]} and {names[k]} are not identified separately: a change in one makes "
                "up for the other. Fix one of them."
            )
    return notes


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
