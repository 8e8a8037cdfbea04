"""What the explorer shows for a setting of its controls: library calls and their figures."""

import re
from collections.abc import Sequence
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import marimo as mo
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from inducta import concepts, functions, tables
from inducta.display import Block, as_html
from inducta.errors import InputError
from inducta.explore.figures import posterior_figure
from inducta.report.scrolling import picture
from inducta.tables import omissions


def number_game(examples: str, model: str, math_prior: float) -> Any:
    try:
        belief = concepts.number_game(model, math_prior=math_prior).observe(examples)
    except InputError as error:
        return _alert(error)
    profile = _picture(belief.plot(), "The probability of each number from 1 to 100")
    return mo.vstack([profile, _words(belief.summary(top=5))])


def function(order: int, noise: float, n: int, width: float, design: str, seed: int) -> Any:
    gp = functions.GP(functions.Matern(order=order), noise_variance=noise)
    inputs, grid = functions.Uniform(0, width), np.linspace(0, width, 400)
    # Each kind of chance has its own stream, so that a control changes one thing only.
    shapes, places, errors = np.random.default_rng(seed).spawn(3)
    factor = np.linalg.cholesky(gp.kernel(grid) + 1e-8 * np.eye(len(grid)))
    draws = shapes.standard_normal((3, len(grid))) @ factor.T
    x = functions.design_inputs(gp, n, design=design, inputs=inputs, rng=places)
    y = np.interp(x, grid, draws[0]) + np.sqrt(noise) * errors.standard_normal(n)
    sizes = np.union1d(np.geomspace(1, 100, 20).round().astype(int), [n])
    curve = functions.learning_curve(gp, n=sizes, inputs=inputs, design=design, trials=200, rng=0)
    error = functions.generalization_error(gp, x, inputs=inputs)
    figure = posterior_figure(grid, draws, gp.condition(x, y), curve, error)
    words = f"After these {n} points, the mean squared error to expect is {error:.3g}."
    return mo.vstack(
        [_picture(figure, "Samples, the posterior and the learning curve"), mo.md(words)]
    )


def read_upload(files: Sequence[Any]) -> tuple[pd.DataFrame | None, Any]:
    """The table in an uploaded file, if it holds one, and what to say about it."""
    if not files:
        return None, mo.md("")
    with TemporaryDirectory() as folder, omissions.collecting():
        path = Path(folder, Path(files[0].name).name)
        path.write_bytes(files[0].contents)
        try:
            frame = tables.read_table(path)
        except InputError as error:
            return None, _alert(str(error).replace(str(path), path.name))
    size = f"{path.name} has {len(frame):,} rows and {frame.shape[1]:,} columns."
    return frame, _words([size, *map(str, tables.left_out(frame))])


def predictability(frame: pd.DataFrame, x: list[str], y: str | None, group: str | None) -> Any:
    inputs = [name for name in x if name not in (y, group)]
    if not (inputs and y):
        return mo.md("Choose the column to predict, and at least one other to predict it from.")
    try:
        groups = frame[group] if group else None
        answer = functions.predictability(frame[inputs], frame[y], group=groups)
    except InputError as error:
        return _alert(error)
    fit = _picture(answer.plot(), "The data, the prediction, and the error with more rows")
    return mo.vstack([_words(answer.summary()), fit])


def _alert(error: object) -> Any:
    text = str(error)
    if re.search(r"[Pp]ass --\w", text):
        text += " This page takes no flags: correct the file, or run `inducta predictability`."
    return mo.Html(f'<p role="alert"><strong>{escape(text)}</strong></p>')


def _words(blocks: Sequence[Block]) -> Any:
    return mo.Html(f'<div class="markdown prose">{as_html(blocks)}</div>')


def _picture(figure: Figure, description: str) -> Any:
    return mo.Html(picture(figure, description, column=760))
