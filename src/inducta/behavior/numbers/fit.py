"""What `inducta fit numbers` computes and reports."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import pandas as pd

from inducta import modeling
from inducta.behavior.findings import Findings
from inducta.behavior.fitting import Fitting, fit_models, own_fits
from inducta.behavior.numbers.columns import check_one_response
from inducta.behavior.numbers.fitters import answer, fit_human_form, fit_hybrid
from inducta.behavior.numbers.fitting import recover, recovery_summary
from inducta.behavior.numbers.model import NumberModel
from inducta.behavior.numbers.models import HYBRID, max_number, models_for, with_features
from inducta.behavior.numbers.scoring import HOLD_OUT, NumberScores, score
from inducta.behavior.paradigm import Cells, Paradigm
from inducta.display import Block, Table, Verdict, plain
from inducta.errors import InputError
from inducta.modeling.data import is_simulated
from inducta.modeling.fitting import SIMULATED
from inducta.threads import one_thread

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from inducta.report.page import Section


@dataclass(frozen=True, repr=False, eq=False)
class NumberFit(Findings):
    """Models of answers in the number game, scored on held-out sets and fitted to all.

    Attributes:
        held_out: The scores.
        model: The form of the human model, fitted to all the answers.
        hybrid: The hybrid model's most probable values for everyone together.
        fits: The user's own models and, by participant, the hybrid model, with intervals.
        recovery: A table as from `recover_numbers`, if it was asked for.
        notes: What the models assume of the numbers, where the study differs.
        simulated: Whether the participants are simulated.
    """

    held_out: NumberScores
    model: NumberModel
    hybrid: dict[str, float]
    fits: dict[str, modeling.Fit]
    recovery: pd.DataFrame | None
    notes: list[str]
    simulated: bool

    def headlines(self) -> list[str | Verdict]:
        return [self.held_out.conclusion(), *self.notes]

    def summary(self) -> list[Block]:
        fits = [b for fit in self.fits.values() for b in fit.summary() if b != SIMULATED]
        pooled = [] if HYBRID in self.fits else [self.hybrid_table()]
        scores = self.held_out.summary()
        return [*self.notes, *scores, *self.model.summary(), *self.recovered(), *pooled, *fits]

    def hybrid_table(self) -> Table:
        """The pooled values."""
        rows = [(name, round(value, 2)) for name, value in self.hybrid.items()]
        return Table(["parameter", "value"], rows, "The hybrid model, for everyone together")

    def recovered(self) -> list[Block]:
        """The table of the recovery, if there is one."""
        if self.recovery is None:
            return []
        title = "Recovery of the parameters from simulated answers"
        return [Table.from_frame(recovery_summary(self.recovery).round(2), title=title)]

    def to_dict(self) -> dict[str, Any]:
        rest = {"parameters": self.model.parameters, "recovery": self.recovery}
        return self.held_out.to_dict() | plain(rest | {"hybrid": self.hybrid, "fits": self.fits})

    def plot(self) -> Figure:
        """Each example set's answers against the held-out prediction."""
        from inducta.behavior.numbers.figures import sets_figure

        return sets_figure(self.held_out.cells, simulated=self.simulated)

    def sections(self) -> list[Section]:
        from inducta.behavior.numbers.report import fit_report

        return fit_report(self)

    def files(self) -> dict[str, str]:
        notes = {"note": f"{SIMULATED} This is no evidence about people."} if self.simulated else {}
        return {"model.json": self.model.to_json(**notes)}


def fit(
    trials: pd.DataFrame,
    fitting: Fitting,
    *,
    shuffles: Annotated[int, "Times to deal the sets into folds afresh."] = 1,
    recovery: Annotated[bool, "Also refit to answers simulated from the fit."] = False,
) -> Findings:
    """The fit to a table of trials. Beyond the numbers 1 to 100, it is that of any paradigm."""
    check_one_response(trials)
    if (fitting.hold_out or "").lower() == "set":
        fitting = replace(fitting, hold_out=HOLD_OUT)
    if "judgments" in trials:
        fitting = replace(fitting, models={k: _of_counts(m) for k, m in fitting.models.items()})
    top = max_number(trials)
    if top is None or top > 100:
        if recovery or shuffles != 1:
            raise InputError("--recovery and --shuffles need the numbers 1 to 100. Leave them out.")
        return fit_models(Paradigm(models=models_for, hold_out=HOLD_OUT), trials, fitting)

    held_out, fits = score(trials, fitting, shuffles), own_fits(fitting, trials)
    if fitting.by:
        fits = {f"{k} (yours)" if k == HYBRID else k: own for k, own in fits.items()}
        fits[HYBRID] = fitting.fit(models_for(trials)[HYBRID], trials)
    with one_thread():
        model, hybrid = fit_human_form(trials)[0], fit_hybrid(with_features(trials))[0]
    found = recover(model, trials, fitting.rng) if recovery else None
    notes = []
    if top < 100:
        notes.append(f"This study's numbers end at {top}, but most models here assume 1 to 100.")
    return NumberFit(held_out, model, hybrid, fits, found, notes, is_simulated(trials))


def _of_counts(entry: modeling.Model | str) -> modeling.Model | str:
    """A user's model of single answers, made to explain counts of them."""
    if isinstance(entry, str) or entry.function is None:
        return entry
    return replace(entry, function=partial(_counted, entry))


def _counted(model: modeling.Model, trials: Cells, /, **values: Any) -> Any:
    response = model(trials, **values)
    return answer(trials, response.p) if isinstance(response, modeling.Bernoulli) else response
