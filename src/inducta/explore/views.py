"""What the explorer shows for a setting of its controls: library calls and their figures."""

from html import escape
from typing import Any

import marimo as mo
import numpy as np
from matplotlib.figure import Figure

from inducta import concepts, functions
from inducta.display import as_html
from inducta.errors import InputError
from inducta.explore.figures import posterior_figure
from inducta.report.style import to_data_url, to_svg


def number_game(examples: str, model: str, math_prior: float) -> Any:
    try:
        belief = concepts.number_game(model, math_prior=math_prior).observe(examples)
    except InputError as error:
        return mo.Html(f'<p role="alert"><strong>{escape(str(error))}</strong></p>')
    picture = _picture(belief.plot(), "The probability of each number from 1 to 100")
    words = mo.Html(f'<div class="markdown prose">{as_html(belief.summary(top=7))}</div>')
    return mo.hstack([picture, words], widths=[2, 1], align="center")


def function(order: int, noise: float, n: int, width: float, design: str, seed: int) -> Any:
    gp = functions.GP(functions.Matern(order=order), noise_variance=noise)
    inputs, grid = functions.Uniform(0, width), np.linspace(0, width, 400)
    rng = np.random.default_rng(seed)
    draws = gp.sample(grid, size=3, include_noise=False, rng=rng)
    # Observations fall on the grid, so that the function stays the same when only n changes.
    at = np.searchsorted(
        grid, functions.design_inputs(gp, n, design=design, inputs=inputs, rng=rng)
    )
    x, y = grid[at], draws[0, at] + np.sqrt(noise) * rng.standard_normal(n)
    sizes = np.union1d(np.geomspace(1, 100, 20).round().astype(int), [n])
    curve = functions.learning_curve(gp, n=sizes, inputs=inputs, design=design, trials=200, rng=0)
    error = functions.generalization_error(gp, x, inputs=inputs)
    figure = posterior_figure(grid, draws, gp.condition(x, y), curve, error)
    words = f"After these {n} points, the mean squared error to expect is {error:.3g}."
    return mo.vstack(
        [_picture(figure, "Samples, the posterior and the learning curve"), mo.md(words)]
    )


def _picture(figure: Figure, description: str) -> Any:
    source = to_data_url(to_svg(figure))
    return mo.Html(
        f'<img alt="{description}" style="width: 100%; background: #fff" src="{source}">'
    )
