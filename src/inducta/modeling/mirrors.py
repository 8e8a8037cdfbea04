"""Find a model's symmetries, which give a fit a second solution that sampling may never visit."""

from __future__ import annotations

from itertools import combinations, islice

import numpy as np

from inducta.checks import Array
from inducta.modeling.models import Model
from inducta.modeling.units import Units


def mirrored(model: Model, units: Units, latent: Array) -> list[str]:
    """The parameters to reflect or exchange for an equal fit, with worse ones in between.

    `latent` has each unit's estimates. The list is empty if no such change is found.
    """
    which = np.unique(np.linspace(0, len(units) - 1, 5).astype(int))
    values = model.natural(latent[which])
    images = _images(model, values)
    with np.errstate(all="ignore"):
        each = [p.latent(images[..., j]) for j, p in enumerate(model.parameters.values())]
    images = np.stack(each, axis=-1)
    images = images[:, (abs(images) < 5).all(axis=(0, 2))]
    if not images.size:
        return []
    here = latent[which, None]
    logs = units(which[:1], np.hstack([here, images])[:1])[0]
    for k in np.flatnonzero(np.isclose(logs[1:], logs[0], 0, 1e-6))[:8]:
        image = images[:, [k]]
        own, other, between = units(which, np.hstack([here, image, (here + image) / 2])).T
        if np.allclose(own, other, 0, 1e-6) and (own - between).sum() > 3:
            moved = np.ravel(~np.isclose(image, here).all(axis=(0, 1)))
            return [name for name, changed in zip(model.parameters, moved, strict=True) if changed]
    return []


def _images(model: Model, values: Array) -> Array:
    """By unit and change, simplest first: values reflected in 0 or mid-range, or exchanged."""
    ends = np.array([(p.low, p.high) for p in model.parameters.values()])
    bounded = np.isfinite(ends[:, 1])
    reflected = np.where(bounded[:, None], ends, 0).sum(axis=1) - values
    signed, d = np.flatnonzero(bounded | (ends[:, 0] < 0)).tolist(), len(ends)
    subsets = (list(s) for n in range(1, len(signed)) for s in combinations(signed, n))
    changes: list[tuple[list[int], list[int]]]
    changes = [([], flipped) for flipped in [*islice(subsets, 63), signed]]
    for pair in combinations(range(d), 2):
        if (ends[pair[0]] == ends[pair[1]]).all():
            changes += [(list(pair), flipped) for flipped in [[], *([j] for j in signed[:4])]]
    images = values[:, None].repeat(len(changes), axis=1)
    for k, (exchanged, flipped) in enumerate(changes):
        images[:, k, flipped] = reflected[:, flipped]
        images[:, k, exchanged] = images[:, k, exchanged[::-1]]
    return images[:, ~np.isclose(images, values[:, None]).all(axis=(0, 2))]
