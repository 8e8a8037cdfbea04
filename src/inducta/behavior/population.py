"""Simulated people: the models that they follow, and how each parameter is spread among them."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from inducta.behavior.paradigm import Paradigm, models
from inducta.errors import InputError, choose
from inducta.modeling import Model

NULL = "null"


@dataclass(frozen=True, eq=False)
class Population:
    """The people of one account.

    Attributes:
        models: One for each part of the response, in the order given. A later one may read the
            response of an earlier one.
        effects: What the user is shown and can set: the `size` and `spread` of each `effect`.
        values: The median person's value of some parameters, or a value for each condition.
        spread: Standard deviations between people, where they are not the declared ones.
        blind: Whether each response is to some other trial, so that no stimulus matters.
        description: Where the responses come from, if the account's name does not say.

    Example:
        >>> from inducta import behavior
        >>> choice = behavior.models("prediction")["choice"]
        >>> behavior.Population.of([choice], None, {"sensitivity": 5}, {}).effects["size"].tolist()
        [5.0, 0.0]
    """

    models: Sequence[Model]
    effects: pd.DataFrame
    values: Mapping[str, Any] = field(default_factory=dict)
    spread: Mapping[str, float] = field(default_factory=dict)
    blind: bool = False
    description: str = ""

    @classmethod
    def of(
        cls,
        models: Sequence[Model],
        trials: pd.DataFrame | None,
        effects: Mapping[str, float],
        spreads: Mapping[str, float],
        *,
        blind: bool = False,
    ) -> Population:
        """People whose effects are the parameters of `models`. `a.slope` is that in condition a."""
        parameters = {name: p for model in models for name, p in model.parameters.items()}
        spread = {spelled("spread", name, parameters): value for name, value in spreads.items()}
        values: dict[str, Any] = {name: p.typical for name, p in parameters.items()}
        conditions = conditions_of(trials)
        known = [*parameters, *(f"{c}.{name}" for c in conditions for name in parameters)]
        given = {spelled("effect", name, known): value for name, value in effects.items()}
        values |= {name: value for name, value in given.items() if name in parameters}
        rows = []
        for name, parameter in parameters.items():
            size = parameter.checked(name, values[name], ends=True)
            if name in spread or parameter.shared:
                between = spread.get(name, 0.0)
            elif size in (parameter.low, parameter.high):
                between = 0.0
            else:
                between = float(
                    parameter.natural_sd(parameter.latent(size), parameter.latent_spread)
                )
            rows.append((name, size, between))
            if own := {c: given[f"{c}.{name}"] for c in conditions if f"{c}.{name}" in given}:
                values[name] = dict.fromkeys(conditions, size) | own
                rows += [(f"{c}.{name}", value, math.nan) for c, value in own.items()]
        return cls(models, effects_table(rows), values, spread, blind)

    def settings(self, model: Model, trials: pd.DataFrame) -> dict[str, Any]:
        """The arguments with which one of `models` simulates these people."""
        present = conditions_of(trials)
        values = {
            name: {c: value[c] for c in present} if isinstance(value, Mapping) else value
            for name, value in self.values.items()
            if name in model.parameters
        }
        spread = {name: value for name, value in self.spread.items() if name in model.parameters}
        return {"values": values, "spread": spread, "condition": "condition" if present else None}


def conditions_of(trials: pd.DataFrame | None) -> list[str]:
    """The conditions in a table, in order of appearance."""
    if trials is None or "condition" not in trials:
        return []
    return trials["condition"].dropna().unique().tolist()


def effects_table(rows: Any) -> pd.DataFrame:
    """Rows of an effect, its size and its spread."""
    return pd.DataFrame(rows, columns=["effect", "size", "spread"]).set_index("effect")


def spelled(what: str, name: str, known: Any) -> str:
    """The one of `known` that `name` is, in any letter case."""
    if not len(known):
        raise InputError(f"This account has no parameters, so it has no {what} {name!r}.")
    return choose(what, {k.lower(): k for k in known}.get(name.lower(), name), known)


def find_account(
    paradigm: Paradigm, account: str | Path | Model | None, trials: pd.DataFrame
) -> tuple[str, Any]:
    """An account's name, and the function `(trials, effects, spreads)` that gives its people.

    A user's own model may leave a part of the response to the paradigm's main models.
    """
    built_in = {k: model for k, model in paradigm.models_for(trials).items() if model.function}
    main = {model.response: model for model in reversed(built_in.values())}
    order = list(dict.fromkeys(model.response for model in built_in.values()))

    def following(own: Sequence[Model], blind: bool = False) -> Any:
        chosen = main | {model.response: model for model in reversed(own)}
        parts = [chosen[response] for response in dict.fromkeys([*order, *chosen])]
        return partial(Population.of, parts, blind=blind)

    if isinstance(account, Model):
        return account.name, following([account])
    if str(account).endswith(".py"):
        own = list(models(str(account)).values())
        return own[0].name, following(own)
    accounts = dict(paradigm.accounts)
    if len(order) == 1 or not accounts:
        accounts |= {k: following([m]) for k, m in built_in.items() if k not in accounts}
    if not accounts:
        raise InputError(
            "The task has no model of its responses. Add one to its .py file with "
            "@modeling.model(...), or give a file of your own with --account."
        )
    accounts.setdefault(NULL, following([], blind=True))
    name = choose("account", str(account or next(iter(accounts))), accounts)
    return name, accounts[name]
