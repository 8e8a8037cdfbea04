"""A model of people's responses: a plain function, its parameters, and the column it explains."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from inducta.checks import Array, Seed
from inducta.errors import InputError, choose, quote
from inducta.modeling import simulation
from inducta.modeling.data import AUTO, Cells, trial_table
from inducta.modeling.parameters import Parameter
from inducta.modeling.population import look_up, population
from inducta.modeling.responses import Response


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A model of people's responses. `modeling.model` makes one from a function.

    Attributes:
        function: `function(trials, **parameters)` returns the distribution of each response.
            `trials` maps a column's name to one participant's values, in order. Each parameter is
            an array of shape (draws, 1), or a number if the function cannot take arrays.
        response: The column that the model explains.
        parameters: A `Between`, `Positive` or `Real` for each name.
        name: For messages and figures; by default the function's.
        prepare: Takes the whole table and returns it with columns added, once for each table. It
            is the place for costly work that depends on the stimuli alone.
        independent: Whether a trial's prediction depends on its own row alone, which makes pooled
            fits faster. By default this is found by trying.
        fitter: Replaces Inducta's inference. `fitter(training_rows, rng)` returns either a
            function from rows to a response distribution, or an object with `score(rows)` (each
            row's log-probability), `predict(rows)` and `simulate(rows, rng)`.

    Example:
        >>> from inducta import modeling
        >>> modeling.Model(lambda trials: modeling.Bernoulli(0.5), response="yes", name="coin")
        Model 'coin' of yes
    """

    function: Callable[..., Response] | None = None
    _: KW_ONLY
    response: str
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    name: str = ""
    prepare: Callable[[pd.DataFrame], pd.DataFrame] | None = None
    independent: bool | None = None
    fitter: Callable[[pd.DataFrame, np.random.Generator], Any] | None = None

    def __post_init__(self) -> None:
        if not callable(self.function or self.fitter):
            raise InputError("A model needs a function or a fitter.")
        if not isinstance(self.response, str):
            raise InputError(f"response must name a column, not {quote(self.response)}.")
        for name, parameter in self.parameters.items():
            if not isinstance(parameter, Parameter):
                raise InputError(
                    f"The parameter {name} must be modeling.Between(low, high), "
                    f"modeling.Positive() or modeling.Real(), not {quote(parameter)}."
                )
        name = self.name or getattr(self.function or self.fitter, "__name__", "model")
        object.__setattr__(self, "name", name)

    def __call__(self, trials: Any, *args: Any, **values: Any) -> Response:
        """Call the function, so that one model can build on another."""
        if self.function is None:
            raise InputError(f"The model {self.name!r} has only a fitter. Fit it to data first.")
        return self.function(trials, *args, **values)

    def __repr__(self) -> str:
        lines = [f"\n  {name} = {parameter}" for name, parameter in self.parameters.items()]
        return f"Model {self.name!r} of {self.response}{''.join(lines)}"

    def pooled(self) -> Model:
        """A copy in which everyone has the same values."""
        shared = {name: parameter.as_shared() for name, parameter in self.parameters.items()}
        return dataclasses.replace(self, parameters=shared)

    def fix(self, **values: float) -> Model:
        """A copy in which the named parameters are constants.

        Args:
            **values: Each constant, by its parameter's name.

        Returns:
            The model of the remaining parameters.

        Example:
            >>> from inducta import modeling
            >>> @modeling.model(response="yes", rate=modeling.Between(0, 1))
            ... def coin(trials, rate):
            ...     return modeling.Bernoulli(rate)
            >>> list(coin.fix(rate=0.5).parameters)
            []
        """
        for name, value in values.items():
            self.parameters[choose("parameter", name, self.parameters)].checked(
                name, value, ends=True
            )
        free = {name: p for name, p in self.parameters.items() if name not in values}
        return dataclasses.replace(
            self, function=partial(_with_fixed, self, values), parameters=free
        )

    def baseline(self, data: Any) -> Model:
        """A model of the same kind of response that ignores the trials, for comparison.

        Args:
            data: Trials with the columns that the model reads.

        Returns:
            The model, which `compare` takes like any other.

        Example:
            >>> from inducta import modeling
            >>> @modeling.model(response="yes", rate=modeling.Between(0, 1))
            ... def coin(trials, rate):
            ...     return modeling.Bernoulli(rate)
            >>> coin.baseline({"yes": [1, 0]}).response
            'yes'
        """
        from inducta.modeling.baselines import constant

        return constant(self, trial_table(data))

    def natural(self, latent: Array) -> Array:
        """Rows of latent values, in the parameters' own units."""
        values = np.empty_like(latent)
        for j, parameter in enumerate(self.parameters.values()):
            values[..., j] = parameter.natural(latent[..., j])
        return values

    def prepared(self, data: Any) -> pd.DataFrame:
        """The table with the columns that `prepare` adds."""
        frame = trial_table(data)
        if self.prepare is None:
            return frame
        try:
            result = self.prepare(frame.copy(deep=False))
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"The model {self.name!r} failed in prepare: {type(error).__name__}: {error}"
            ) from error
        if not isinstance(result, pd.DataFrame) or len(result) != len(frame):
            raise InputError(
                f"The prepare function of the model {self.name!r} must return a frame with the "
                f"same {len(frame):,} rows, in the same order."
            )
        return result

    def draw(
        self,
        data: Any,
        *,
        values: Mapping[str, Any] | None = None,
        spread: Mapping[str, float] | None = None,
        within: Mapping[str, float] | None = None,
        condition: str | None = None,
        by: str | None = AUTO,
        rng: Seed = None,
    ) -> pd.DataFrame:
        """Draw each participant's values from a population. The arguments are those of `simulate`.

        Returns:
            A row for each participant, or for each participant and condition, with a column for
            each parameter.

        Example:
            >>> from inducta import modeling
            >>> @modeling.model(response="yes", rate=modeling.Between(0, 1))
            ... def coin(trials, rate):
            ...     return modeling.Bernoulli(rate)
            >>> coin.draw({"participant": [1, 1, 2]}, rng=0).shape
            (2, 2)
        """
        cells = Cells.of(trial_table(data), by, condition)
        people = population(self, cells.conditions, values, spread, within)
        drawn = people.draw(self, cells, np.random.default_rng(rng))
        return cells.table().assign(**dict(zip(self.parameters, drawn.T, strict=True)))

    def simulate(
        self,
        data: Any,
        *,
        values: Mapping[str, Any] | pd.DataFrame | None = None,
        spread: Mapping[str, float] | None = None,
        within: Mapping[str, float] | None = None,
        condition: str | None = None,
        by: str | None = AUTO,
        keep: bool = False,
        rng: Seed = None,
    ) -> pd.DataFrame:
        """Simulate people from a population. A learner sees its own simulated responses.

        Args:
            data: The trials. It needs no response column.
            values: The median person's value of some parameters; the rest are `typical`. A value
                may be a mapping from condition to value. A table as from `draw` gives each
                person's own values.
            spread: The standard deviation between people; by default as declared.
            within: The standard deviation of one person's value from condition to condition. By
                default it is half the spread where `values` differ by condition, and else 0.
            condition: The column of conditions.
            by: The column of participants; by default `participant`, if there is one.
            keep: Whether rows that have a response keep it, so that only the rest are simulated.
            rng: A seed or a generator.

        Returns:
            A copy of `data` with the responses, and a true `simulated` column.

        Example:
            >>> from inducta import modeling
            >>> @modeling.model(response="yes", rate=modeling.Between(0, 1))
            ... def coin(trials, rate):
            ...     return modeling.Bernoulli(rate)
            >>> len(coin.simulate({"participant": [1, 1, 2]}, rng=0)["yes"])
            3
        """
        frame = trial_table(data)
        respond = self.simulator(
            frame,
            values=values,
            spread=spread,
            within=within,
            condition=condition,
            by=by,
            keep=keep,
        )
        return simulation.with_responses(frame, self.response, respond(rng))

    def simulator(
        self,
        data: Any,
        *,
        values: Mapping[str, Any] | pd.DataFrame | None = None,
        spread: Mapping[str, float] | None = None,
        within: Mapping[str, float] | None = None,
        condition: str | None = None,
        by: str | None = AUTO,
        keep: bool = False,
    ) -> simulation.Simulator:
        """Prepare once to simulate many cohorts. The arguments are those of `simulate`.

        Returns:
            A function `respond(rng, given=None)` that gives an array of responses, from fresh
            people each time. `given` maps columns to arrays that replace them for that call.
        """
        frame = self.prepared(data)
        cells = Cells.of(frame, by, condition)
        if not isinstance(values, pd.DataFrame):
            people = population(self, cells.conditions, values, spread, within)
            draw = partial(people.draw, self, cells)
            return simulation.Simulator(self, frame, cells, draw, keep=keep)
        if spread or within:
            raise InputError("A table of values leaves nothing to draw. Leave out the spreads.")
        known = look_up(self, cells, values)
        return simulation.Simulator(self, frame, cells, lambda _: known, keep=keep)


def _with_fixed(model: Model, fixed: Mapping[str, float], trials: Any, **free: Any) -> Response:
    like: Any = next(iter(free.values()), None)
    if isinstance(like, float):
        return model(trials, **free, **fixed)
    arrays = {name: np.full(np.shape(like) or (1, 1), float(v)) for name, v in fixed.items()}
    if free:
        return model(trials, **free, **arrays)
    try:
        return model(trials, **arrays)
    except (TypeError, ValueError):  # The function is written for single numbers.
        return model(trials, **fixed)


def model(
    response: str,
    *,
    name: str = "",
    prepare: Callable[[pd.DataFrame], pd.DataFrame] | None = None,
    independent: bool | None = None,
    fitter: Callable[[pd.DataFrame, np.random.Generator], Any] | None = None,
    **parameters: Parameter,
) -> Callable[[Callable[..., Response]], Model]:
    """Turn `function(trials, **parameters)` into a model.

    Args:
        response: The column that the model explains.
        name: As in `Model`.
        prepare: As in `Model`.
        independent: As in `Model`.
        fitter: As in `Model`.
        **parameters: A `Between`, `Positive` or `Real` for each of the function's parameters.

    Returns:
        A decorator.

    Example:
        >>> from inducta import modeling
        >>> @modeling.model(response="yes", rate=modeling.Between(0, 1))
        ... def coin(trials, rate):
        ...     return modeling.Bernoulli(rate)
        >>> list(coin.simulate({"participant": [1, 1, 2, 2]}, rng=0))
        ['participant', 'yes', 'simulated']
    """
    if callable(response):
        raise InputError('Name the column of responses: @modeling.model(response="yes").')
    return partial(
        Model,
        response=response,
        parameters=parameters,
        name=name,
        prepare=prepare,
        independent=independent,
        fitter=fitter,
    )
