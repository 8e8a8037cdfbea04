"""Call a model's function for many values at once, and say exactly where it fails."""

from __future__ import annotations

import copy
import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from inducta.checks import Array
from inducta.errors import InputError, quote
from inducta.modeling.data import BadColumn, MissingColumn, Trials
from inducta.modeling.responses import Categorical, Response

if TYPE_CHECKING:
    from inducta.modeling.models import Model


class Caller:
    """A model's function, with one way to call it whether it takes arrays or single numbers.

    Attributes:
        vectorized: Whether it takes arrays of draws.
        example: What it returned when tried, which tells the kind of response.
    """

    def __init__(self, model: Model, trials: Trials, who: Any = None) -> None:
        if model.function is None:
            raise InputError(f"The model {model.name!r} has only a fitter. Fit it to data first.")
        self.model = model
        # With as many draws as trials, an axis mixed up with the other would go unnoticed.
        values = model.natural(
            trial_values(len(model.parameters), 3 if len(trials.rows) == 2 else 2)
        )
        self.vectorized = True
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("error", DeprecationWarning)
                together = self._call(trials, values)
                alone = [self._call(trials, row[None]) for row in values]
            self.vectorized = all(
                np.allclose(contents(one, 1, len(trials.rows)), mean, rtol=1e-5, atol=1e-8)
                for one, mean in zip(
                    alone, contents(together, len(values), len(trials.rows)), strict=True
                )
            )
            as_arrays = None
        except Exception as error:
            self.vectorized, as_arrays = False, error
        try:
            self.example = self(trials, values[:1], who)
        except InputError as error:
            if self.vectorized or isinstance(error, BadColumn | MissingColumn):
                raise
            cause = "mixes up the draws" if as_arrays is None else _cause(as_arrays)
            if cause in str(error):
                raise
            raise InputError(f"{error} Given arrays of shape (draws, 1): {cause}.") from as_arrays

    def __call__(self, trials: Trials, values: Array, who: Any = None) -> Response:
        """The distribution for each row of `values`. It broadcasts to (draws, trials)."""
        try:
            return self._call(trials, values)
        except BadColumn:
            raise
        except MissingColumn as error:
            raise MissingColumn(f"The model {self.model.name!r} needs a column. {error}") from None
        except Exception as error:
            for row in values:
                try:
                    self._call(trials, row[None])
                except Exception as single:
                    raise self.failure(single, who, row) from single
            raise self.failure(error, who, None) from error

    def failure(self, error: Exception, who: Any, values: Array | None) -> InputError:
        """An error that names the model, the participant and the values."""
        text = f"The model {self.model.name!r} failed"
        if who is not None:
            text += f" for participant {quote(who)}"
        if values is not None and len(values):
            pairs = zip(self.model.parameters, values, strict=True)
            text += f" with {', '.join(f'{name}={value:.6g}' for name, value in pairs)}"
        return InputError(f"{text}: {_cause(error)}.")

    def looks_ahead(self) -> InputError:
        """The error for a learner that sees the response before it predicts it."""
        return InputError(
            f"The model {self.model.name!r} uses a response to predict that same trial or an "
            "earlier one. Predict each trial before learning from it."
        )

    def _call(self, trials: Trials, values: Array) -> Response:
        names, count = list(self.model.parameters), len(trials.rows)
        with np.errstate(all="ignore"):
            if self.vectorized:
                columns = np.array(values.T, order="C")[..., None]
                response = self.model(trials, **dict(zip(names, columns, strict=True)))
                _check(response, len(values), count)
                return response
            each = [self.model(trials, **dict(zip(names, r, strict=True))) for r in values.tolist()]
        for response in each:
            _check(response, 1, count)
        return stack([expand(response, 1, count) for response in each], axis=0)


@contextmanager
def shippable() -> Iterator[None]:
    """Let models from a user's file travel to other processes, which cannot import it by name."""
    hidden = {k: sys.modules.pop(k) for k in list(sys.modules) if k.startswith("inducta_file_")}
    try:
        yield  # What cannot be found in a module is pickled by value.
    finally:
        sys.modules.update(hidden)


def trial_values(dimensions: int, count: int) -> Array:
    """Some unremarkable latent values, all different, with which to try a function."""
    return 0.5 * np.sin(1 + 2.4 * np.arange(count * dimensions)).reshape(count, dimensions)


def expand(response: Response, draws: int, trials: int) -> Response:
    """A copy whose arrays all have a row for each draw and a column for each trial."""
    options = response.p.shape[-1:] if isinstance(response, Categorical) else ()
    full = copy.copy(response)
    for name in _arrays(response):
        setattr(full, name, np.broadcast_to(getattr(response, name), (draws, trials, *options)))
    full.shape = (draws, trials)
    return full


def stack(responses: list[Response], axis: int) -> Response:
    """Join expanded distributions along the draws (0) or the trials (1)."""
    joined = copy.copy(responses[0])
    for name in _arrays(joined):
        array = np.concatenate([getattr(response, name) for response in responses], axis)
        setattr(joined, name, array)
        joined.shape = array.shape[:2]
    return joined


def cut(response: Response, draws: slice, trials: slice) -> Response:
    """An expanded distribution, cut down to some draws and trials."""
    part = copy.copy(response)
    for name in _arrays(response):
        array = getattr(response, name)[draws, trials].copy()
        setattr(part, name, array)
        part.shape = array.shape[:2]
    return part


def _arrays(response: Response) -> list[str]:
    return [name for name, value in vars(response).items() if isinstance(value, np.ndarray)]


def contents(response: Response, draws: int, trials: int) -> Array:
    """The numbers that define a distribution, with the draws and the trials as the first axes."""
    full = expand(response, draws, trials)
    return np.stack([getattr(full, name) for name in _arrays(full)], axis=-1)


def _check(response: Any, draws: int, trials: int) -> None:
    if not isinstance(response, Response):
        raise InputError(
            f"it returned {type(response).__name__}, and must return modeling.Bernoulli, "
            "Binomial, Categorical, Normal or Rating"
        )
    shape = (1, 1, *response.shape)
    if len(shape) > 4 or shape[-1] not in (1, trials) or shape[-2] not in (1, draws):
        raise InputError(
            f"it returned the shape {response.shape} for {draws} draw(s) of {trials} trial(s). "
            "Put the draws first and the trials second"
        )
    response.check()


def _cause(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error).rstrip(".")
    own = Path(__file__).parent
    frames = [
        f for f in traceback.extract_tb(error.__traceback__) if Path(f.filename).parent != own
    ]
    place = f" ({Path(frames[0].filename).name}, line {frames[0].lineno})" if frames else ""
    return f"{type(error).__name__}: {str(error).strip().rstrip('.')}{place}"
