"""A paradigm: one kind of experiment, as one value. And how to find one."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any, get_origin

import numpy as np
import pandas as pd

from inducta.behavior.columns import Column, cells
from inducta.errors import InputError, choose
from inducta.files import run_file
from inducta.modeling import Model
from inducta.study.task import Task
from inducta.study.tasks import installed_paradigms

Cells = Mapping[str, Any]
"""Columns by name. A frame will do."""

Found = dict[str, tuple[float, float]]
"""Each effect's estimate and p value."""


@dataclass(frozen=True, eq=False)
class Paradigm:
    """One kind of experiment: its task, columns, models and analysis.

    A task and one model are enough for `simulate`, `power`, `analyze` and `fit`. Each function
    below gets the *table of trials*: a row for each trial, with the task's columns, `participant`,
    any `condition` and `block`, and each column of the task's points as an array in one cell.

    Attributes:
        task: What participants do in the browser, if Inducta can run it.
        models: Models of the responses by name, the main one first; or a function that gives them
            for a table of trials, and for None.
        title: The title of its reports.
        lead: A sentence under that title, for a reader who does not know the experiment.
        columns: How to read another tool's table. By default, as the task's own columns.
        join: Makes one table from the several that `inducta fit` is given. The names of its
            arguments are those of the files.
        complete: `complete(trials, task)` checks columns against each other and adds derived
            ones. It returns the table and a list of notes. `task` is None for another tool's table.
        expand: For a response that is a list of numbers: `expand(trials)` gives the table that
            models read, with a row for each number, in order, under its trial's index.
        hold_out: The column whose values are held out in turn.
        accounts: What simulated participants can follow, the default first. Each is a function
            `(trials, effects, spreads)` that returns a `Population`. The models follow them.
        rivals: What `simulate --recovery` compares, by account. By default, the models.
        analysis: `analysis(trials, fitting)` returns the `Findings` of `analyze`.
        fit: The same for `inducta fit`. It and `complete` may take keyword-only options, which
            become flags if they are annotated as `Annotated[type, "help"]`.
        prepare: Adds the columns that `outcomes` and `tests` need, from the stimuli alone.
        outcomes: The measures on which conditions and blocks are compared, each a number or
            0 and 1 for every trial. By default they are the responses.
        tests: `tests(trials)` returns the function that `power` calls on each cohort's columns, for
            each effect's estimate and p value. By default, those of the task's `hidden` factors.
            If it has an argument `account`, that gets the name of the account simulated.
        redraw: `redraw(trials, rng)` gives columns that `power` draws afresh for each cohort.

    Example:
        >>> from inducta import behavior, modeling
        >>> @modeling.model(response="yes", rate=modeling.Between(0, 1))
        ... def coin(trials, rate):
        ...     return modeling.Bernoulli(rate)
        >>> columns = {"yes": behavior.Column("The answer", "yes-no", response=True)}
        >>> behavior.Paradigm(models={"coin": coin}, columns=columns).responses()
        ['yes']
    """

    task: type[Task] | None = None
    _: KW_ONLY
    models: Mapping[str, Model] | Callable[[pd.DataFrame | None], Mapping[str, Model]] = field(
        default_factory=dict
    )
    title: str = ""
    lead: str = "What the responses depend on, and how well each model predicts them."
    columns: Mapping[str, Column] = field(default_factory=dict)
    join: Callable[..., pd.DataFrame] | None = None
    complete: Callable[..., tuple[pd.DataFrame, list[str]]] | None = None
    expand: Callable[[pd.DataFrame], pd.DataFrame] | None = None
    hold_out: str = "participant"
    accounts: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    rivals: Mapping[str, Model] = field(default_factory=dict)
    analysis: Callable[..., Any] | None = None
    fit: Callable[..., Any] | None = None
    prepare: Callable[[pd.DataFrame], pd.DataFrame] = pd.DataFrame
    outcomes: Callable[[Cells], Mapping[str, Any]] | None = None
    tests: Callable[[pd.DataFrame], Callable[[Cells], Found]] | None = None
    redraw: Callable[[pd.DataFrame, np.random.Generator], Cells] | None = None

    def models_for(self, trials: pd.DataFrame | None = None) -> dict[str, Model]:
        """The models that suit a table of trials."""
        return dict(self.models(trials) if callable(self.models) else self.models)

    def response_rows(self, trials: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
        """The table that models read, and the position of each row's trial."""
        if self.expand is None:
            return trials, np.arange(len(trials))
        rows = self.expand(trials.reset_index(drop=True))
        return rows.reset_index(drop=True), rows.index.to_numpy()

    def by_trial(self, responses: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """The responses to `response_rows`, as one cell for each trial."""
        if self.expand is None:
            return responses
        return cells(np.split(responses, np.flatnonzero(np.diff(positions)) + 1))

    def table_columns(self) -> Mapping[str, Column]:
        """`columns`, or else the task's own."""
        if self.columns:
            return self.columns
        if self.task is None:
            return {m.response: Column("", response=True) for m in self.models_for().values()}
        answered = self.task().response_model().model_fields
        return {
            name: Column(meaning, response=name in answered, required=name in answered)
            for name, meaning in self.task.columns.items()
        } | {
            name: Column(meaning, "list", required=False)
            for name, meaning in self.task.point_columns.items()
        }

    def responses(self) -> list[str]:
        """The columns that can hold a response."""
        return [name for name, column in self.table_columns().items() if column.response]


def find_paradigm(name: str | Path | Task | Paradigm) -> Paradigm:
    """An installed paradigm by name, the one in a .py file, or that of a design."""
    if isinstance(name, Paradigm):
        return name
    if isinstance(name, Task):
        if name.name.endswith(".py"):
            return _of_module(sys.modules[type(name).__module__], name.name)
        name = name.name
    if str(name).endswith(".py"):
        return _of_module(_run(Path(name)), Path(name).name)
    paradigms = installed_paradigms()
    found: Paradigm = paradigms[choose("paradigm", str(name), sorted(paradigms))].load()
    return replace(found, title=found.title or f"The {name} task")


def models(paradigm: str | Path) -> dict[str, Model]:
    """A paradigm's models of people, the main one first.

    Args:
        paradigm: An installed paradigm's name, or a .py file that defines models.

    Returns:
        Each `modeling.Model` by its name.

    Example:
        >>> from inducta import behavior
        >>> list(behavior.models("prediction"))
        ['choice', 'prediction']
    """
    found = find_paradigm(paradigm).models_for()
    if not found:
        raise InputError(f"{paradigm} defines no model. Mark a function with @modeling.model(...).")
    return found


def options_of(function: Callable[..., Any] | None) -> dict[str, inspect.Parameter]:
    """A function's keyword-only options that carry a help text."""
    if function is None:
        return {}
    return {
        name: parameter
        for name, parameter in inspect.signature(function, eval_str=True).parameters.items()
        if parameter.kind is parameter.KEYWORD_ONLY
        and get_origin(parameter.annotation) is Annotated
    }


def _run(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    return run_file(path.resolve())


def _of_module(module: ModuleType, name: str) -> Paradigm:
    """The file's own `Paradigm`, with the task and the models that it defines filled in."""
    values = list(vars(module).values())
    own = vars(module).get("paradigm")
    paradigm = own if isinstance(own, Paradigm) else Paradigm()
    tasks = [
        value
        for value in values
        if inspect.isclass(value)
        and issubclass(value, Task)
        and value.__module__ == module.__name__
    ]
    defined = {
        variable if value.name == "<lambda>" else value.name: value
        for variable, value in vars(module).items()
        if isinstance(value, Model) and not variable.startswith("_")
    }
    return replace(
        paradigm,
        task=paradigm.task or next(iter(tasks), None),
        models=paradigm.models or defined,
        title=paradigm.title or f"The {name.removesuffix('.py')} task",
    )
