"""Power by simulation, over numbers of participants and trials."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from inducta.checks import Seed, whole
from inducta.display import Block, Result, Table
from inducta.errors import InputError
from inducta.parallel import run_jobs
from inducta.report.rounding import decimals
from inducta.study.task import MAX_TRIALS
from inducta.workflows import simulation
from inducta.workflows.cohorts import Cohort, find_cohort
from inducta.workflows.simulation import Design

PARTICIPANTS = (10, 20, 40, 80, 160)
MAX_COHORTS = 10**7

_POOL = 3000
_PER_LAYOUT = 20
_MOST_JOBS = 400


@dataclass(frozen=True, repr=False, eq=False)
class Power(Result):
    """How often each effect is significant in simulated cohorts.

    Attributes:
        table: For each `effect` and number of `participants` and `trials`: the `power`, its Monte
            Carlo `se`, Wilson's 95% interval from `lower` to `upper`, the mean `estimate`, and
            how many cohorts `failed` to give a test. Those count as not significant.
        needed: For each effect and number of trials, the fewest `participants` tried from which
            on power reaches `target`. It is missing if the most that were tried fall short.
    """

    task: str
    account: str
    effects: dict[str, float]
    simulations: int
    alpha: float
    target: float
    table: pd.DataFrame
    needed: pd.DataFrame
    simulated: bool = True

    def summary(self) -> list[Block]:
        blocks: list[Block] = [
            f"Power at α = {self.alpha:g}, from {self.simulations:,} simulated cohorts of each "
            f"size that follow {simulation.origin(self.account, self.effects)}."
        ]
        most = self.table["participants"].max()
        for trials, part in self.table.groupby("trials"):
            sizes, rows = part["participants"].unique(), []
            needed = self.needed[self.needed["trials"] == trials].set_index("effect")[
                "participants"
            ]
            for effect, own in part.groupby("effect", sort=False):
                enough = f"over {most}" if pd.isna(needed[effect]) else str(needed[effect])
                cells = (
                    f"{p:.2f} ± {se:.2f}" for p, se in zip(own["power"], own["se"], strict=True)
                )
                rows.append([effect, decimals(own["estimate"].iloc[-1]), *cells, enough])
            header = ["effect", "size", *map(str, sizes), f"for {self.target:.0%}"]
            title = f"With {trials} trials: power ± Monte Carlo error, by number of participants"
            blocks.append(Table(header, rows, title))
        if self.table["failed"].any():
            blocks.append(
                "Some cohorts were too small to give a test, and count as not significant: up to "
                f"{self.table['failed'].max():,} of one size."
            )
        return blocks


class _Job(NamedTuple):
    participants: int
    trials: int
    cohorts: int
    seed: np.random.SeedSequence


def power(
    design: Design,
    *,
    participants: int | Iterable[int] = PARTICIPANTS,
    trials: int | Iterable[int] | None = None,
    account: str | None = None,
    effects: Mapping[str, float] | None = None,
    simulations: int = 400,
    alpha: float = 0.05,
    target: float = 0.8,
    rng: Seed = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Power:
    """Simulate cohorts of each size, and apply to each the two-sided tests of `analyze`.

    `account` and `effects` are as in `simulate`. `trials` defaults to the study's own number and,
    from 20 up, half of it.
    Trials are drawn with replacement from 3,000 of the study's stimuli, afresh for every 20
    cohorts, which share the work of setting up the model.
    """
    task, effects = simulation.design_of(design), dict(effects or {})
    kind, account = find_cohort(task, account)
    people = _sizes("participants", participants, 2, simulation.MAX_RESPONSES)
    if trials is None:
        each = simulation.trials_each(task)
        trials = [each, each // 2] if each >= 20 else each
    lengths = _sizes("trials", trials, 3, MAX_TRIALS)
    simulation.check_size(people[-1], lengths[-1])
    sizes = list(product(people, lengths))
    whole("simulations", simulations, least=2, most=MAX_COHORTS // len(sizes))
    for name, value in (("alpha", alpha), ("target", target)):
        if not 0 < value < 1:
            raise InputError(f"{name} must lie between 0 and 1, not {value}.")

    generator = np.random.default_rng(rng)
    entropy = int(generator.integers(2**63))
    pool = simulation.draw_pool(task, _POOL, generator)
    cohort = kind(task, pool, account, effects)
    step = _PER_LAYOUT * -(-simulations * len(sizes) // (_PER_LAYOUT * _MOST_JOBS))
    jobs = [
        _Job(*size, min(step, simulations - at), np.random.SeedSequence([entropy, *size, at]))
        for at in range(0, simulations, step)
        for size in sizes
    ]
    run = partial(_run, cohort, len(pool), alpha)
    answers = run_jobs(run, jobs, workers=workers, scheduler=scheduler, progress=progress)
    rows = [
        (effect, job.participants, job.trials, *sums)
        for job, answer in zip(jobs, answers, strict=True)
        for effect, sums in answer.items()
    ]
    table = _tally(rows, sizes, simulations)
    return Power(
        task.name, account, effects, simulations, alpha, target, table, _needed(table, target)
    )


def _sizes(name: str, given: int | Iterable[int], least: int, most: int) -> list[int]:
    values = list(given) if isinstance(given, Iterable) else [given]
    if not 1 <= len(values) <= 50:
        raise InputError(f"Give from 1 to 50 numbers of {name}, not {len(values)}.")
    return sorted({whole(name, value, least=least, most=most) for value in values})


def _run(cohort: Cohort, pool: int, alpha: float, job: _Job) -> dict[str, np.ndarray]:
    """For each effect: the cohorts tested, those in which it was significant, and Σ estimate."""
    rng = np.random.default_rng(job.seed)
    sums: dict[str, np.ndarray] = {}
    who = np.repeat(np.arange(job.participants), job.trials)
    for i in range(job.cohorts):
        if i % _PER_LAYOUT == 0:
            rows = rng.integers(pool, size=len(who))
            run = cohort.experiment(who, rows)
        try:
            found = run(rng)
        except InputError:
            continue
        for effect, (estimate, p) in found.items():
            if not np.isnan(p):
                sums.setdefault(effect, np.zeros(3))[:] += 1, p < alpha, estimate
    return sums


def _tally(rows: list[tuple], sizes: list[tuple[int, int]], cohorts: int) -> pd.DataFrame:
    if not rows:
        raise InputError(
            "No simulated cohort gave a test. Let a factor vary, or raise the number of trials."
        )
    keys = ["effect", "participants", "trials"]
    sums = pd.DataFrame(rows, columns=[*keys, "tested", "significant", "total"])
    every = [(effect, *size) for effect in sums["effect"].unique() for size in sizes]
    sums = sums.groupby(keys).sum().reindex(every, fill_value=0.0)
    share, z = sums["significant"] / cohorts, ndtri(0.975)
    variance, pull = share * (1 - share) / cohorts, z * z / cohorts
    middle, half = share + pull / 2, z * np.sqrt(variance + pull / (4 * cohorts))
    columns = {
        "power": share,
        "se": np.sqrt(variance),
        "lower": ((middle - half) / (1 + pull)).clip(0, share),
        "upper": ((middle + half) / (1 + pull)).clip(share, 1),
        "estimate": sums["total"] / sums["tested"],
        "failed": cohorts - sums["tested"].astype(int),
    }
    return pd.DataFrame(columns).reset_index()


def _needed(table: pd.DataFrame, target: float) -> pd.DataFrame:
    rows = []
    for key, own in table.groupby(["effect", "trials"], sort=False):
        holds = (own["power"] >= target)[::-1].cummin()[::-1]
        rows.append((*key, own["participants"][holds].min()))
    needed = pd.DataFrame(rows, columns=["effect", "trials", "participants"])
    return needed.astype({"participants": "Int64"})
