"""A sum of products of kernels, in words."""

import numpy as np

from inducta.functions.algebra import Kernel, Product, Sum
from inducta.functions.kernels import Constant, Linear, Matern, Periodic, SpectralMixture
from inducta.functions.regression.columns import Column


def terms(kernel: Kernel) -> list[Kernel]:
    """What the kernel is a sum of."""
    return list(kernel.parts) if isinstance(kernel, Sum) else [kernel]


def factors(kernel: Kernel) -> list[Kernel]:
    """What the kernel is a product of."""
    return list(kernel.parts) if isinstance(kernel, Product) else [kernel]


def describe(kernel: Kernel, axis: Column, span: float) -> tuple[str, list[float]]:
    """The words, trends first and fine detail last, and the periods of the cycles."""
    if isinstance(kernel, Constant):
        return "no structure, only noise", []
    products = [factors(term) for term in terms(kernel)]
    # A periodic kernel with a long length scale is mostly a constant, so the factors that it
    # multiplies also act on their own.
    for parts in list(products):
        rest = [k for k in parts if not (isinstance(k, Periodic) and k.length_scale > 2)]
        if 0 < len(rest) < len(parts):
            products.append(rest)
    _, phrases, periods = zip(*sorted(_term(parts, axis, span) for parts in products), strict=True)
    return " plus ".join(dict.fromkeys(phrases)), [period for period in periods if period]


def _term(parts: list[Kernel], axis: Column, span: float) -> tuple[int, str, float]:
    """A product's place in the sentence, its phrase, and its period (0 for none)."""
    lines = sum(isinstance(k, Linear) for k in parts)
    rough = any(isinstance(k, Matern) and k.nu < 1 for k in parts)
    periods = [k.period for k in parts if isinstance(k, Periodic)]
    reaches = [k.resolution for k in parts if isinstance(k, Matern)]
    for wave in parts:
        if isinstance(wave, SpectralMixture):
            periods.append(float(1 / np.sum(wave.frequencies)))
            reaches.append(float(np.sum(wave.length_scales)))
    period, reach = min(periods, default=np.inf), min(reaches, default=np.inf)
    swelling = " of changing size" if lines else ""

    # A cycle must fit in the range more than once, and last long enough to come round.
    if period < 0.6 * span and reach > 0.3 * period:
        words = f"a cycle of {axis.distance(period)}{swelling}"
        if reach < span / 2:
            words += f" (its shape holds for about {axis.distance(reach)})"
        return 1, words, period
    reach = min(reach, period / 4)
    if reach == np.inf:
        return -1, "a straight line" if lines == 1 else "a curved trend", 0.0
    texture = "rough" if rough else "smooth"
    if reach > span / 8:
        return 0, f"a {texture} trend", 0.0
    return 2, f"{texture} variation{swelling} over about {axis.distance(reach)}", 0.0
