"""Another tool's table, such as jsPsych's CSV, in which only some rows are trials."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from inducta import concepts, functions, tables
from inducta.behavior.columns import filled, has, refuse
from inducta.behavior.displays import Process
from inducta.behavior.prediction.analysis import SIDES
from inducta.checks import positive
from inducta.errors import InputError, choose
from inducta.study.records import ENOUGH_TRIALS, PROLIFIC_ID
from inducta.workflows.roles import MOST_POINTS, Layout, RoleTable, load
from inducta.workflows.sources import RESPONSES, Responses, answered, is_simulated

_CURVE = ("n", "s", "noise", "x", "y")
ROLES = (
    *("participant", "rating", *_CURVE),
    *("choice", "prediction", "target", "truth", "set", "yes"),
)
_YES = {"1": 1.0, "true": 1.0, "yes": 1.0, "y": 1.0, "0": 0.0, "false": 0.0, "no": 0.0, "n": 0.0}
_CHOICES = {"a": "a", "b": "b", "0": "a", "1": "b", "left": "a", "right": "b"}


def read_foreign(source: Any, layout: Layout) -> Responses:
    """The trials of a table. A row is a trial if it describes a stimulus; the rest are counted."""
    for role in layout.columns:
        choose("column role", role, ROLES)
    table = RoleTable(load(source, layout), layout.columns)
    task = choose("task", layout.task or _guess_task(table), RESPONSES)
    notes = []
    if not any(map(table.offers, RESPONSES[task])) and has(table.frame, "response"):
        table.names = {"rating": "response", **table.names}
        notes += [f"The ratings are read from the column {table.name('rating')}."] * (
            task != "prediction"
        )
    prefixes = {"predictability": [""], "prediction": ["a_", "b_"], "numbers": []}[task]
    is_trial = _trial_rows(table, prefixes, layout.where)
    everyone = table.participants().dropna().unique().tolist()
    notes += [f"Rows that are not trials, left out: {(~is_trial).sum():,}."] * (not is_trial.all())
    table.frame = table.frame[is_trial]
    _check_one_kind(table, task)
    simulated = has(table.frame, "simulated") and is_simulated(table.column("simulated"))

    who = table.participants()
    refuse(table.column("participant"), who.isna(), "Every trial needs its participant.")
    twins = who.groupby(who.str.casefold()).transform("first") != who
    refuse(
        table.column("participant"), twins, "An earlier ID differs only in case. Spell it one way."
    )
    if aliases := _aliases(everyone):
        who, everyone = who.map(aliases), list(aliases.values())
        notes.append(
            f"The table holds Prolific IDs, so participants are named {everyone[0]} and so on, in "
            "the order of their first rows."
        )
    trials = pd.DataFrame({"participant": who, "trial": who.groupby(who).cumcount() + 1})
    clouds = [_curves(table, trials, prefix, layout) for prefix in prefixes]
    points = pd.concat(clouds) if clouds and all(c is not None for c in clouds) else None
    responses = _responses(table, trials, task, layout.scale)
    trials, missing = answered(trials, responses)
    process, largest = Process(), 100
    if task == "numbers":
        largest = max(100, _largest_number(table))
    else:
        process, assumed = _process(layout, trials, points)
        notes.append(assumed)
    participants = _participants(everyone, trials, responses)
    if simulated:
        participants["simulated"] = True
    return Responses(
        task, participants, trials, points, simulated, process, largest, notes + missing
    )


def _aliases(names: Sequence[str]) -> dict[str, str]:
    """New names for everyone if any holds a Prolific ID, since reports get passed around."""
    if not any(PROLIFIC_ID.search(name.lower()) for name in names):
        return {}
    return {name: f"p{i:0{len(str(len(names)))}}" for i, name in enumerate(names, start=1)}


def _trial_rows(table: RoleTable, prefixes: list[str], where: Mapping[str, str]) -> np.ndarray:
    marks = [prefix + role for prefix in prefixes for role in ("s", "noise")] or ["set", "target"]
    is_trial = pd.concat([table.words(role) for role in marks], axis=1).notna().any(axis=1)
    if has(table.frame, "check"):
        is_trial &= ~table.words("check").isin(["true", "1"])
    if not is_trial.any():
        raise InputError(f"No row is a trial: {' and '.join(map(table.name, marks))} are empty.")
    for name, value in where.items():
        cells = table.frame[tables.find_column(table.frame, name)].astype(str).str.strip()
        matches = cells.str.casefold() == str(value).strip().casefold()
        if not (is_trial & matches).any():
            known = ", ".join(map(str, cells[is_trial].unique()[:10]))
            raise InputError(f"No trial has {name} = {value}. The values are: {known}.")
        is_trial &= matches
    return is_trial.to_numpy()


def _check_one_kind(table: RoleTable, task: str) -> None:
    """jsPsych may copy a stimulus's data to other screens, whose buttons would pass for answers."""
    role = next(filter(table.offers, RESPONSES[task]), None)
    if role and has(table.frame, "trial_type"):
        kinds = table.frame[tables.find_column(table.frame, "trial_type")]
        kinds = kinds[table.words(role).notna()].dropna().unique()
        if len(kinds) > 1:
            raise InputError(
                f"Rows of several kinds have a response: {', '.join(map(str, kinds))}. "
                f"Choose one, as in --where trial_type={kinds[0]}"
            )


def _process(
    layout: Layout, trials: pd.DataFrame, points: pd.DataFrame | None
) -> tuple[Process, str]:
    """What is assumed of the functions, and a sentence that says so."""
    inputs = functions.Uniform(*layout.input_range or (0, 10))
    low, high, slack = inputs.low, inputs.high, 1e-3 * inputs.length
    if points is not None:
        least, most = points["x"].min(), points["x"].max()
        if least < low - slack or most > high + slack or most - least < inputs.length / 2:
            raise InputError(
                f"The points run from x = {least:g} to {most:g}, but the input range is taken to "
                f"be {low:g} to {high:g}. Give the study's own with --input-range."
            )
    scale = 1.0 if layout.length_scale is None else positive("length_scale", layout.length_scale)
    given = {name.rpartition("_")[2] for name in trials}
    kernels = (
        "the kernels named"
        if "kernel" in given
        else f"Matérn kernels of variance 1 and length scale {scale:g}"
    )
    even = points is None and "inputs" not in given
    return Process(inputs, scale), (
        f"The functions are taken to come from {kernels}, at {'equidistant ' * even}inputs from "
        f"{low:g} to {high:g}, with noise given as a variance."
    )


def _guess_task(table: RoleTable) -> str:
    if table.offers("set") and table.offers("target"):
        return "numbers"
    return (
        "prediction" if table.offers("choice") and table.offers("prediction") else "predictability"
    )


def _curves(
    table: RoleTable, trials: pd.DataFrame, prefix: str, layout: Layout
) -> pd.DataFrame | None:
    """Add one function's factors to `trials`, and return its points if the table has them."""
    n, s, noise, x, y = (prefix + role for role in _CURVE)
    kernel, inputs = f"{prefix}kernel", f"{prefix}inputs"
    trials[s], trials[noise] = (
        tables.numbers(table.frame, table.name(s)),
        table.numbers(noise, 0, 1e12),
    )
    if (
        layout.length_scale is None
        and table.offers(kernel)
        and _agree(table.column(kernel), trials[s])
    ):
        trials[kernel] = table.column(kernel)
    else:
        table.numbers(s, 0.6, 100)
    if table.offers(inputs) and table.words(inputs).isin(functions.DESIGNS).all():
        trials[inputs] = table.words(inputs).astype(str)
    if not (table.offers(x) and table.offers(y)) and not {"x", "y"} & set(table.names):
        trials[n] = table.numbers(n, 2, MOST_POINTS, whole=True)
        return None
    xs, ys = table.lists(x), table.lists(y)
    sizes = np.array([len(values) for values in xs])
    refuse(
        table.column(y), sizes != [len(values) for values in ys], "It needs one value for each x."
    )
    trials[n] = table.numbers(n, 2, MOST_POINTS, whole=True) if table.offers(n) else sizes
    points = trials[["participant", "trial"]].take(np.repeat(np.arange(len(sizes)), sizes))
    return points.assign(function=prefix[:1], x=np.concatenate(xs), y=np.concatenate(ys))


def _agree(kernels: pd.Series, orders: pd.Series) -> bool:
    """Whether a column spells out kernels as Inducta does, each of the order beside it."""
    try:
        known = {text: functions.make_kernel(str(text)) for text in kernels.unique()}
    except InputError:
        return False
    own = kernels.map({text: getattr(k, "nu", np.nan) + 0.5 for text, k in known.items()})
    return bool(np.allclose(own.astype(float), orders, equal_nan=True))


def _responses(
    table: RoleTable, trials: pd.DataFrame, task: str, scale: tuple[float, float] | None
) -> list[str]:
    """Add the task's remaining columns to `trials`, and name those that hold the response."""
    if task == "prediction":
        trials["choice"] = table.coded("choice", _CHOICES)
        trials["prediction"] = tables.numbers(table.frame, table.name("prediction"))
        table.frame = table.frame[trials["choice"].isin(SIDES) & trials["prediction"].notna()]
        for role in ("target", "truth"):
            trials[role] = filled(table.frame, table.name(role))
        return ["choice", "prediction"]
    if task == "numbers":
        trials["set"] = table.column("set").astype(str).str.strip("[]")
        trials["target"] = table.numbers("target", 1, MOST_POINTS, whole=True)
        if "yes" in table.names or not table.offers("rating"):
            trials["yes"] = table.coded("yes", _YES).astype(float)
            return ["yes"]
    top = 1 if task == "numbers" else 100
    low, high = scale or (0, top)
    if not -np.inf < low < high < np.inf:
        raise InputError(f"A scale runs from a lower to a higher number, not {low:g} to {high:g}.")
    rating, remedy = tables.numbers(table.frame, table.name("rating")), "as in --scale 1 7."
    outside = (rating < low) | (rating > high)
    refuse(rating, outside, f"That is outside {low:g} to {high:g}. Give the scale's ends, {remedy}")
    if scale is None and rating.max() <= top / 10:
        raise InputError(f"No rating is above {rating.max():g}. Give the scale's ends, {remedy}")
    trials["rating"] = (rating - low) * (top / (high - low))
    return ["rating"]


def _largest_number(table: RoleTable) -> int:
    column, largest = table.column("set"), table.numbers("target", 1, MOST_POINTS).max()
    refuse(column, table.words("set").isna(), "Give the examples, such as 16 8 2.")
    texts = column.astype(str).str.strip("[]")
    for text in texts.unique():
        try:
            largest = max(largest, *concepts.parse_examples(text, max_number=MOST_POINTS), 0)
        except InputError as error:
            refuse(column, texts == text, str(error))
    return int(largest)


def _participants(names: list[str], trials: pd.DataFrame, responses: list[str]) -> pd.DataFrame:
    groups = trials.groupby("participant")
    count = groups.size().reindex(names, fill_value=0)
    varies = (groups[responses].nunique() > 1).any(axis=1).reindex(names, fill_value=True)
    raised = pd.DataFrame(
        {
            "constant": ~varies & (count >= ENOUGH_TRIALS),
            "short": (count > 0) & (count < count[count > 0].median() / 2),
        }
    )
    flags = [" ".join(raised.columns[row]) for row in raised.to_numpy()]
    columns = {
        "participant": names,
        "status": "complete",
        "trials": count.to_numpy(),
        "flags": flags,
    }
    return pd.DataFrame(columns)
