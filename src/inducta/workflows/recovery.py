"""Whether the comparison of accounts finds the one that generated the ratings."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from inducta.behavior.ratings.accounts import ACCOUNTS, Scores, scores
from inducta.behavior.ratings.comparison import MIN_PARTICIPANTS, compare_accounts
from inducta.behavior.ratings.raters import Raters, follow
from inducta.checks import Seed, whole
from inducta.display import Block, Result, Table
from inducta.errors import InputError
from inducta.parallel import run_jobs
from inducta.workflows import simulation
from inducta.workflows.cohorts import displays_of

_POOL = 3000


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
    """Simulate `cohorts` from each account of the ratings, and compare the accounts on each.

    Each cohort draws its trials from 3,000 of the study's stimuli, with replacement.
    """
    task = simulation.design_of(design)
    if task.name != "predictability":
        raise InputError(f"Accounts are compared for the predictability task, not for {task.name}.")
    each = simulation.trials_each(task)
    simulation.check_size(whole("participants", participants, least=MIN_PARTICIPANTS), each)
    whole("cohorts", cohorts, least=1, most=10_000)
    generator = np.random.default_rng(rng)
    pool = simulation.draw_pool(task, _POOL, generator)
    displays = displays_of(task, pool)
    scored = {account: scores(account, displays) for account in ACCOUNTS}
    raters = {account: follow(account, scored[account]) for account in ACCOUNTS}
    conditions = pd.DataFrame([trial.hidden for trial in pool])
    who = np.repeat(np.arange(participants), each)
    jobs = [(name, int(generator.integers(2**63))) for _ in range(cohorts) for name in ACCOUNTS]
    run = partial(_run, conditions, scored, raters, who)
    answers = run_jobs(run, jobs, workers=workers, scheduler=scheduler, progress=progress)

    counts = np.zeros((2, len(ACCOUNTS), len(ACCOUNTS)), int)
    for (true, _), (best, decisive) in zip(jobs, answers, strict=True):
        counts[:, ACCOUNTS.index(true), ACCOUNTS.index(best)] += 1, decisive
    confusion, clear = (pd.DataFrame(c, pd.Index(ACCOUNTS, name="true"), ACCOUNTS) for c in counts)
    return Recovery(participants, each, cohorts, confusion, clear, counts[0].trace() / len(jobs))


def _run(
    conditions: pd.DataFrame,
    scored: Mapping[str, Scores],
    raters: Mapping[str, Raters],
    who: np.ndarray,
    job: tuple[str, int],
) -> tuple[str, bool]:
    rng = np.random.default_rng(job[1])
    rows = rng.integers(len(conditions), size=len(who))
    trials = conditions.iloc[rows].reset_index(drop=True)
    trials = trials.assign(participant=who, rating=raters[job[0]].rate(who, rows, rng))
    own = {name: {key: score[rows] for key, score in of.items()} for name, of in scored.items()}
    comparison = compare_accounts(trials, own, rng=rng, workers=1)
    return comparison.table.index[0], comparison.decisive
