"""`predictability`: the steps from a table to the whole answer."""

from __future__ import annotations

from typing import Any

import numpy as np

from inducta import checks
from inducta.checks import Seed
from inducta.errors import InputError
from inducta.functions.evaluation import comparisons, entropy, validation
from inducta.functions.evaluation.design import next_rows
from inducta.functions.evaluation.forecast import Forecast, Groups, quantiles
from inducta.functions.evaluation.new_rows import new_rows, on_a_grid
from inducta.functions.evaluation.outliers import gross_outliers
from inducta.functions.evaluation.result import Outliers, Predictability, Ranking
from inducta.functions.regression.columns import named_columns
from inducta.functions.regression.observations import observe
from inducta.functions.regression.predictor import Predictor
from inducta.threads import one_thread

MOST_NEXT = 100


@one_thread()
def predictability(
    x: Any,
    y: Any,
    *,
    group: Any = None,
    inputs: Any = None,
    log: bool = False,
    target_error: float | None = None,
    next_count: int = 3,
    search: bool = False,
    rng: Seed = 0,
) -> Predictability:
    """How well y can be predicted from x in new rows, and how much more data would help.

    Args:
        x: The inputs: a list, an array, or a pandas or Polars column; for several, a frame, a
            dict of columns, or an array with a column each. They may hold numbers, dates or
            categories.
        y: Numbers, counts, or two categories. Rows with a missing value are dropped and named.
        group: For repeated measures, each row's subject. The score is then for new subjects.
        inputs: Where new rows fall: a `Density`, a table of rows, or "uniform" for the range of
            the data. By default they come from the same source as these rows, and on an even grid
            they fall between them.
        log: Predict and score the natural logarithm of y.
        target_error: A root mean square error in y's units, to get the sample size for.
        next_count: How many rows to propose for the next measurements.
        search: Also search sums and products of kernels, and describe the winner.
        rng: The seed of the draws behind the forecasts and the inputs' shares.

    Returns:
        A `Predictability`: the score and the error with their intervals, what the predictor
        found, the error with more rows, and where to measure.

    Example:
        >>> x = np.random.default_rng(0).uniform(0, 10, 80)
        >>> y = np.sin(x) + np.random.default_rng(1).normal(0, 0.2, 80)
        >>> result = predictability(x, y)
        >>> round(result.score, 1), round(result.error, 1)
        (0.9, 0.2)
    """
    next_count = checks.whole("next_count", next_count, most=MOST_NEXT)
    if target_error is not None:
        checks.positive("The target error", target_error)
    data, rng = observe(x, y, group, log=log), np.random.default_rng(rng)
    structure = None
    if search:
        from inducta.functions.regression.search import search_structure

        structure = search_structure(data, validation.last_fifth(data))

    predictor = Predictor.of(data)
    new, found, n = new_rows(predictor, inputs, rng), predictor.findings, len(data)
    errors = new.errors
    forecast = Forecast.of(predictor, errors, n, rng)
    ceiling, *ceiling_interval = quantiles(forecast.ceiling).tolist()
    proposed = next_rows(predictor, new, next_count)
    places = [c.restore(v).tolist() for c, v in zip(data.columns, proposed.T, strict=True)]
    lengths = found.length_scale
    return Predictability(
        x=data.names,
        y=data.response,
        n=n,
        dropped=data.dropped,
        score=errors.score,
        interval=errors.interval,
        error=errors.error,
        error_interval=errors.error_interval,
        inputs=new.words,
        ceiling=ceiling,
        ceiling_interval=tuple(ceiling_interval),
        noise_variance=float(np.median(forecast.noise)),
        signal_variance=ceiling * float(errors.y.var()),
        found=found,
        importance=comparisons.importance(predictor, rng),
        straight_line=comparisons.straight_line(predictor) if inputs is None else None,
        on_logarithms=comparisons.on_logarithms(predictor) if inputs is None else None,
        groups=None if group is None else Groups.of(predictor, forecast),
        signal_probability=found.signal_probability,
        order=found.order,
        length_scale=lengths[0] if lengths and len(lengths) == 1 else lengths,
        cross_validation=validation.leave_out_rows(predictor),
        cross_validation_by_x=validation.leave_out_values(predictor),
        outliers=_outliers(predictor, inputs, target_error, rng),
        more_data=forecast.learning_curve([2 * n, 4 * n, 10 * n]),
        target=forecast.sample_size(target_error) if target_error else None,
        next_inputs=list(zip(*places, strict=True)) if len(places) > 1 else places[0],
        forecastability=entropy.forecastability(data.y) if on_a_grid(data) else None,
        structure=structure,
        left_out=data.left_out,
        _predictor=predictor,
        _new_rows=new,
        _forecast=forecast,
        _next_rows=proposed,
    )


def _outliers(
    predictor: Predictor, inputs: Any, target_error: float | None, rng: np.random.Generator
) -> Outliers | None:
    if not (outliers := gross_outliers(predictor)):
        return None
    data, (found, without) = predictor.data, outliers
    inputs = "uniform" if inputs is None and on_a_grid(data) else inputs
    errors, target = new_rows(without, inputs, rng).errors, None
    if target_error:
        target = Forecast.of(without, errors, len(without.data), rng).sample_size(target_error)
    rows, values = data.rows[found].tolist(), data.y[found].tolist()
    return Outliers(rows, values, errors.score, errors.interval, errors.error, target)


def rank_predictability(x: Any, y: Any, **options: Any) -> Ranking:
    """`predictability` for several outcomes, from the same inputs.

    Args:
        x: The inputs, as for `predictability`.
        y: A frame, a dict of columns, or an array with a column for each outcome.
        **options: Those of `predictability`.

    Returns:
        A `Ranking`, whose `results` hold an answer for each column, the most predictable first.

    Example:
        >>> x, noise = np.random.default_rng(0).normal(size=(2, 40))
        >>> ranking = rank_predictability(x, {"noise": noise, "line": 3 * x + noise})
        >>> [result.y for result in ranking.results]
        ['line', 'noise']
    """
    responses = [column.rename(name) for name, column in named_columns(y, "y").items()]
    if not responses:
        raise InputError("y has no columns. Give at least one.")
    for response in responses:  # A fault in the last column is reported before any fitting.
        observe(x, response, options.get("group"), log=options.get("log", False))
    results = [predictability(x, response, **options) for response in responses]
    return Ranking(sorted(results, key=lambda result: -result.score))
