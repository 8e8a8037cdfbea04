"""Whether the comparison of accounts finds the one that generated the responses."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from inducta import modeling
from inducta.checks import Seed, whole
from inducta.display import Block, Result, Table
from inducta.errors import InputError
from inducta.parallel import run_jobs
from inducta.workflows import simulation
from inducta.workflows.pool import Pool, prepare_once
from inducta.workflows.simulation import Simulator

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FEWEST = 6


@dataclass(frozen=True, repr=False, eq=False)
class Recovery(Result):
    """`confusion` counts simulated cohorts by their true account (rows) and the one found best.

    `decisive` counts the same for those in which the best led by over two standard errors.
    """

    participants: int
    trials: int
    cohorts: int
    confusion: pd.DataFrame
    decisive: pd.DataFrame
    accuracy: float
    simulated: bool = True

    def summary(self) -> list[Block]:
        title = (
            f"Simulated cohorts of {self.participants} × {self.trials}, by the account found best"
        )
        right, clear = int(np.trace(self.decisive)), int(self.decisive.sum().sum())
        return [
            Table.from_frame(self.confusion, title=title),
            f"The true account came first in {self.accuracy:.0%} of the cohorts, and in {right:,} "
            f"of the {clear:,} with a decisive lead.",
        ]

    def plot(self) -> Figure:
        """The table of true against best accounts."""
        from inducta.workflows.figures import recovery_figure

        return recovery_figure(self)


def recover_accounts(
    design: simulation.Design,
    *,
    participants: int = 47,
    cohorts: int = 20,
    rng: Seed = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Recovery:
    """Simulate cohorts from each of a task's accounts, and compare the accounts on each.

    Args:
        design: A study's folder, or a design from `study.make_design`.
        participants: The size of a cohort.
        cohorts: How many to simulate from each account.
        rng: A seed or a generator.
        workers: Processes to use. The result is the same for any number.
        scheduler: A Dask scheduler.
        progress: Called with the number of cohorts done, and their total.

    Returns:
        How often each account is found best, by the true one.

    Example:
        >>> from inducta import study, workflows
        >>> design = study.make_design("predictability", trials=20)
        >>> workflows.recover_accounts(design, participants=6, cohorts=1).confusion.shape
        (4, 4)
    """
    first, generator = Simulator(design), np.random.default_rng(rng)
    paradigm, task = first.paradigm, first.schedule.design
    simulation.check_size(whole("participants", participants, least=_FEWEST), first.trials_each)
    whole("cohorts", cohorts, least=1, most=10_000)
    trials = first.unanswered(first.pool_size())
    rivals = dict(paradigm.rivals)
    rivals = rivals or {
        k: model for k, model in paradigm.models_for(trials).items() if model.function
    }
    if len(rivals) < 2 or len({model.response for model in rivals.values()}) > 1:
        raise InputError(f"Recovery takes two models of one response, which {task.name} lacks.")
    trials, ready = prepare_once(paradigm, rivals.values(), trials)
    pools = {name: Pool.of(Simulator(task, name), generator, trials) for name in rivals}
    rivals = dict(zip(rivals, ready, strict=True))
    jobs = [(name, int(generator.integers(2**63))) for _ in range(cohorts) for name in rivals]
    run = partial(_run, pools, rivals, participants)
    answers = run_jobs(run, jobs, workers=workers, scheduler=scheduler, progress=progress)

    names = list(rivals)
    counts = np.zeros((2, len(names), len(names)), int)
    for (true, _), (best, decisive) in zip(jobs, answers, strict=True):
        counts[:, names.index(true), names.index(best)] += 1, decisive
    confusion, clear = (pd.DataFrame(c, pd.Index(names, name="true"), names) for c in counts)
    accuracy = counts[0].trace() / len(jobs)
    return Recovery(participants, first.trials_each, cohorts, confusion, clear, accuracy)


def _run(
    pools: Mapping[str, Pool],
    rivals: Mapping[str, modeling.Model],
    participants: int,
    job: tuple[str, int],
) -> tuple[str, bool]:
    pool, rng = pools[job[0]], np.random.default_rng(job[1])
    trials, respond = pool.deal(participants, pool.length, rng)
    response = next(iter(rivals.values())).response
    trials = pool.paradigm.response_rows(trials.assign(**{response: respond(rng)[response]}))[0]
    scores = modeling.compare(rivals, trials, hold_out="participant", rng=rng, workers=1).scores
    return scores.index[0], bool((scores["difference"] < -2 * scores["se"]).iloc[1:].all())
