"""The explorer's controls. marimo reruns a cell whenever a name that it takes has changed."""

import marimo

__generated_with = "0.26.1"
app = marimo.App(width="medium", app_title="Inducta explorer")

with app.setup:
    from typing import Any


@app.cell
def _() -> Any:
    from functools import partial

    import marimo as mo

    from inducta.explore import views

    examples = mo.ui.text("16", label="Examples", placeholder="16, 8, 2, 64", debounce=300)
    model = mo.ui.dropdown(
        {"The homework's": "classroom", "Tenenbaum's (2000)": "tenenbaum"},
        value="The homework's",
        label="Learner",
    )
    _slider = partial(mo.ui.slider, show_value=True, debounce=True)
    math_prior = _slider(0, 1, 0.05, 0.8, label="Prior of rules, λ")
    order = _slider(1, 3, 1, 2, label="Smoothness, s")
    noise = _slider(0, 0.5, 0.01, 0.1, label="Noise variance, σ²")
    size = _slider(1, 100, 1, 10, label="Points, n")
    width = _slider(1, 30, 1, 10, label="Input range")
    design = mo.ui.dropdown(["random", "equidistant", "directed"], value="random", label="Inputs")
    redraw = mo.ui.button(lambda seed: seed + 1, value=0, label="Draw another function")
    return design, examples, math_prior, mo, model, noise, order, redraw, size, views, width


@app.cell
def _(examples: Any, math_prior: Any, mo: Any, model: Any) -> None:
    _lead = """
    # Inducta explorer
    ## The number game
    A program picks numbers from 1 to 100 by a hidden rule. Type some of its numbers. Try 16, then
    add 8, 2 and 64; then try 16, 23, 19, 20.
    """
    _controls = mo.hstack([examples, math_prior, model], justify="start", wrap=True, gap=2)
    mo.output.replace(mo.vstack([mo.md(_lead), _controls]))


@app.cell
def _(examples: Any, math_prior: Any, mo: Any, model: Any, views: Any) -> None:
    mo.output.replace(views.number_game(examples.value, model.value, math_prior.value))


@app.cell
def _(design: Any, mo: Any, noise: Any, order: Any, redraw: Any, size: Any, width: Any) -> None:
    _lead = """
    ## Learning a function
    A function is drawn from a Gaussian process and seen at a few noisy points. Which costs the
    learner more: roughness or noise? Does the answer change with the range?
    """
    _rows = [[order, noise, size], [width, design, redraw]]
    _controls = [mo.hstack(_row, justify="start", wrap=True, gap=2) for _row in _rows]
    mo.output.replace(mo.vstack([mo.md(_lead), *_controls]))


@app.cell
def _(
    design: Any, mo: Any, noise: Any, order: Any, redraw: Any, size: Any, views: Any, width: Any
) -> None:
    _settings = order, noise, size, width, design, redraw
    mo.output.replace(views.function(*(_control.value for _control in _settings)))


@app.cell
def _(mo: Any) -> Any:
    _lead = """
    ## Your own data
    How well can one column of your table be predicted from others, and would more rows help? The
    file, in CSV, xlsx or Parquet, stays on this computer.
    """
    upload = mo.ui.file(label="Choose a file")
    mo.output.replace(mo.vstack([mo.md(_lead), upload]))
    return (upload,)


@app.cell
def _(mo: Any, upload: Any, views: Any) -> Any:
    table, _about = views.read_upload(upload.value)
    mo.stop(table is None, _about)
    _names = list(table)
    # Only two columns say which is which. Among more, the first is often an ID or a row number.
    _pair = len(_names) == 2
    outcome = mo.ui.dropdown(_names, value=_names[1] if _pair else None, label="Predict")
    inputs = mo.ui.multiselect(_names, value=_names[:1] if _pair else [], label="from")
    group = mo.ui.dropdown(_names, label="Subject, if rows repeat for each")
    _controls = mo.hstack([outcome, inputs, group], justify="start", wrap=True, gap=2)
    mo.output.replace(mo.vstack([_about, _controls]))
    return group, inputs, outcome, table


@app.cell
def _(group: Any, inputs: Any, mo: Any, outcome: Any, table: Any, views: Any) -> None:
    mo.output.replace(views.predictability(table, inputs.value, outcome.value, group.value))


if __name__ == "__main__":
    app.run()
