"""Answers to questionnaires: simulated ones, and their summary in an analysis."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from inducta.study.procedure import Procedure
from inducta.study.questionnaires import Item


def random_answers(procedure: Procedure, rng: np.random.Generator) -> dict[str, dict[str, Any]]:
    """One simulated participant's answers, by questionnaire and item."""
    return {
        form.name: {item.name: _random_answer(item, rng) for item in form.items}
        for form in procedure.questionnaires
    }


def _random_answer(item: Item, rng: np.random.Generator) -> Any:
    if item.type == "text":
        return "A simulated answer."
    if item.type == "choice":
        return [item.options[rng.integers(len(item.options))]]
    low = item.min if item.min is not None else min(0.0, (item.max or 0) - 100)
    high = item.max if item.max is not None else low + 100
    if item.type == "scale":
        return int(rng.integers(int(low), int(high) + 1))
    return rng.uniform(low, high)


def summarize(procedure: Procedure, answers: pd.DataFrame) -> pd.DataFrame:
    """By item and any condition: how many answered, the mean and SD, or who chose each option.

    Free text is only counted. It may identify its writer, and reports get passed around.
    """
    rows = []
    for form in procedure.questionnaires:
        for item in form.items:
            own = answers[(answers["questionnaire"] == form.name) & (answers["item"] == item.name)]
            own = own.dropna(subset=["answer", "value"], how="all")
            for condition, part in own.groupby(own.get("condition", np.full(len(own), ""))):
                key = form.name, item.name, condition
                if item.type == "choice":
                    counts = part["answer"].value_counts().reindex(item.options, fill_value=0)
                    rows += [(*key, option, n, np.nan, np.nan) for option, n in counts.items()]
                else:
                    rows.append((*key, "", len(part), part["value"].mean(), part["value"].std()))
    columns = ["questionnaire", "item", "condition", "option", "participants", "mean", "sd"]
    table = pd.DataFrame(rows, columns=columns)
    return table.drop(columns=[name for name in ("condition", "option") if not table[name].any()])
