"""`predictability`: the steps from two columns to the whole answer."""

from __future__ import annotations

from typing import Any

import numpy as np

from inducta import checks
from inducta.checks import Seed
from inducta.functions.assessment import answer, entropy, validation
from inducta.functions.assessment.answer import Interval, Outliers, Predictability
from inducta.functions.assessment.coverage import Coverage, cover
from inducta.functions.assessment.growth import Growth, growth
from inducta.functions.assessment.observations import observe
from inducta.functions.assessment.outliers import gross_outliers
from inducta.functions.assessment.predictor import Predictor, as_gp
from inducta.functions.assessment.scoring import Draws, draw, summarize
from inducta.functions.assessment.search import search_structure
from inducta.functions.assessment.weighing import NO_SIGNAL, Models
from inducta.functions.designs import next_inputs
from inducta.threads import one_thread

MOST_NEXT = 100


def predictability(
    x: Any,
    y: Any,
    *,
    target_error: float | None = None,
    next_count: int = 3,
    search: bool = False,
    rng: Seed = 0,
) -> Predictability:
    """How well y can be predicted from x, and how much more data would help.

    Args:
        x: Numbers or dates: a list, an array, or a pandas or Polars column. For several inputs, a
            frame, a dict of columns, or an array with a column each (up to 10,000 rows).
        y: Numbers. Rows with a missing value are dropped and counted.
        target_error: A root mean square error in y's units, to get the sample size for.
        next_count: How many inputs to propose for the next measurements.
        search: Also search sums and products of kernels for trends and cycles.
        rng: The seed of the posterior draws.
    """
    next_count = checks.whole("next_count", next_count, most=MOST_NEXT)
    if target_error is not None:
        checks.positive("The target error", target_error)
    data, rng = observe(x, y), np.random.default_rng(rng)
    n, unit = len(data), data.response.unit
    end = validation.last_fifth(data)
    structure = search_structure(data, end) if search else None

    predictor, coverage = Predictor.of(data), cover(data)
    with one_thread(n):
        draws = draw(predictor, coverage, rng)
    curves = _curves(draws, n, coverage)
    score, interval = _estimate(draws.score)
    error, error_interval = _estimate(unit * np.sqrt(draws.excess + draws.noise))
    ceiling, ceiling_interval = _estimate(draws.ceiling)
    by_order = np.bincount(predictor.models.order, predictor.models.weight, minlength=2)
    typical = _typical(predictor.models, 1 + int(by_order[1:].argmax()))
    signal = by_order[NO_SIGNAL] < 0.5
    scales = (typical.length_scale[0] * [axis.unit for axis in data.axes]).tolist()
    proposed = _propose(predictor, typical, coverage, next_count)
    places = [axis.restore(c).tolist() for axis, c in zip(data.axes, proposed.T, strict=True)]
    labels = [
        [column.label(axis, value) for value in values]
        for axis, column, values in zip(data.axes, coverage.columns, proposed.T, strict=True)
    ]
    even = data.x.ndim == 1 and entropy.evenly_spaced(data.x)

    return Predictability(
        x=[axis.name for axis in data.axes],
        y=data.response.name,
        n=n,
        dropped=data.dropped,
        score=score,
        interval=interval,
        error=error,
        error_interval=error_interval,
        ceiling=ceiling,
        ceiling_interval=ceiling_interval,
        noise_variance=float(np.median(draws.noise)) * unit * unit,
        signal_variance=float(np.median(draws.signal)) * unit * unit,
        signal_probability=float(1 - by_order[NO_SIGNAL]),
        order=int(typical.order[0]) if signal else None,
        length_scale=(scales if len(scales) > 1 else scales[0]) if signal else None,
        inputs=coverage.words,
        cross_validation=validation.leave_out_rows(predictor),
        cross_validation_by_x=validation.leave_out_values(predictor),
        held_out_end=None if end is None else validation.forecast_end(predictor, end),
        outliers=_outliers(predictor, coverage, target_error, rng),
        more_data=answer.learning_curve(predictor, curves, [2 * n, 4 * n, 10 * n]),
        target=answer.sample_size(predictor, curves, target_error) if target_error else None,
        next_inputs=list(zip(*places, strict=True)) if len(places) > 1 else places[0],
        forecastability=entropy.forecastability(data.y) if even else None,
        structure=structure,
        _predictor=predictor,
        _coverage=coverage,
        _growth=curves,
        _next_labels=[", ".join(row) for row in zip(*labels, strict=True)],
    )


def _estimate(draws: np.ndarray) -> tuple[float, Interval]:
    middle, low, high = summarize(draws).tolist()
    return middle, (low, high)


def _curves(draws: Draws, n: int, coverage: Coverage) -> Growth:
    extents, levels = np.array([(column.extent, column.levels) for column in coverage.columns]).T
    return growth(draws.models, n, draws.excess, draws.noise, extents, levels)


def _typical(models: Models, order: int) -> Models:
    """The median model of one order; the one without signal, if nothing else is plausible."""
    rows = models.order == (order if order in models.order else NO_SIGNAL)
    some = models.take(rows, models.weight[rows])
    return some.take(some.quantiles(1))


def _propose(predictor: Predictor, model: Models, coverage: Coverage, count: int) -> np.ndarray:
    """The inputs that cut Eq. 6 most, one a row."""
    x = predictor.data.x
    chosen = next_inputs(as_gp(model, 0), x, count, inputs=coverage.density) if count else x[:0]
    return chosen.reshape(count, len(coverage.columns))


def _outliers(
    predictor: Predictor, coverage: Coverage, target_error: float | None, rng: np.random.Generator
) -> Outliers | None:
    if not (outliers := gross_outliers(predictor)):
        return None
    data, (found, without) = predictor.data, outliers
    draws = draw(without, coverage, rng)
    score, interval = _estimate(draws.score)
    curves = _curves(draws, len(without.data), coverage)
    return Outliers(
        rows=data.rows[found].tolist(),
        values=data.response.restore(data.y[found]).tolist(),
        score=score,
        interval=interval,
        error=data.response.unit * float(np.sqrt(np.median(draws.excess + draws.noise))),
        target=answer.sample_size(without, curves, target_error) if target_error else None,
    )
