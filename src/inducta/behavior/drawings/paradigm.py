"""See points, and draw or continue the curve."""

from dataclasses import replace

import numpy as np

from inducta.behavior.drawings import columns, fit, models
from inducta.behavior.drawings.task import Drawing
from inducta.behavior.paradigm import Cells, Paradigm


def _outcomes(trials: Cells) -> dict[str, np.ndarray]:
    """Each drawing's standard deviation and, where the function is known, its RMS error."""
    curves = np.asarray(trials["drawn"])
    owner = np.arange(len(curves)).repeat([len(curve) for curve in curves])
    drawn, sizes = np.concatenate(curves), np.bincount(owner)
    centres = {"amplitude": (np.bincount(owner, drawn) / sizes)[owner]}
    if "truth" in trials and isinstance(np.asarray(trials["truth"])[0], np.ndarray):
        centres["error"] = np.concatenate(np.asarray(trials["truth"]))
    return {k: np.sqrt(np.bincount(owner, (drawn - v) ** 2) / sizes) for k, v in centres.items()}


paradigm = Paradigm(
    Drawing,
    title="Drawing functions",
    lead="Participants saw points from a function, and drew it through them or beyond them. Do "
    "they assume no more than smoothness, or trends and cycles?",
    columns=columns.COLUMNS,
    join=columns.join,
    complete=columns.complete,
    expand=columns.expand,
    models=models.usable_models,
    fit=fit.fit,
    outcomes=_outcomes,
)

without_task = replace(paradigm, task=None)
"""For `inducta fit drawings`. A task has one name, which its stored data carry."""
