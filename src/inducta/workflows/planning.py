"""Power by simulation, over numbers of participants and trials."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from inducta.behavior import conditions, regression
from inducta.behavior.paradigm import Found
from inducta.behavior.trials import hidden_factors
from inducta.checks import Seed, whole
from inducta.display import Block, Result, Table
from inducta.errors import InputError
from inducta.parallel import run_jobs
from inducta.report.rounding import decimals
from inducta.study.task import MAX_TRIALS
from inducta.workflows import simulation
from inducta.workflows.pool import Pool
from inducta.workflows.simulation import Account, Design, Simulator

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PARTICIPANTS = (10, 20, 40, 80, 160)
MAX_COHORTS = 10**7

_PER_LAYOUT = 20
_MOST_JOBS = 400


@dataclass(frozen=True, repr=False, eq=False)
class Power(Result):
    """How often each effect is significant in simulated cohorts.

    Attributes:
        assumed: The `size` of each effect, and its `spread` between participants.
        table: For each `effect` and number of `participants` and `trials`: the `power`, its Monte
            Carlo `se`, Wilson's 95% interval from `lower` to `upper`, the mean `estimate`, and
            how many cohorts `failed` to give a test. Those count as not significant.
        needed: For each effect and number of trials, the fewest `participants` tried from which
            on power reaches `target`. It is missing if the most that were tried fall short.
    """

    task: str
    account: str
    effects: dict[str, float]
    origin: str
    assumed: pd.DataFrame
    simulations: int
    alpha: float
    target: float
    table: pd.DataFrame
    needed: pd.DataFrame
    simulated: bool = True

    def summary(self) -> list[Block]:
        blocks: list[Block] = [
            f"Power at α = {self.alpha:g}, from {self.simulations:,} simulated cohorts of each "
            f"size that follow {self.origin}.",
            *simulation.assumptions(self.assumed),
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
            header = ["effect", "found", *map(str, sizes), f"for {self.target:.0%}"]
            title = f"With {trials} trials: power ± Monte Carlo error, by number of participants"
            blocks.append(Table(header, rows, title))
        if self.table["failed"].any():
            blocks.append(
                "Some cohorts were too small to give a test, and count as not significant: up to "
                f"{self.table['failed'].max():,} of one size."
            )
        return blocks

    def plot(self) -> Figure:
        """A panel for each effect, with a line for each number of trials."""
        from inducta.workflows.figures import power_figure

        return power_figure(self)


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
    account: Account = None,
    effects: Mapping[str, float] | None = None,
    spreads: Mapping[str, float] | None = None,
    simulations: int = 400,
    alpha: float = 0.05,
    target: float = 0.8,
    rng: Seed = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Power:
    """Simulate cohorts of each size, and apply to each the two-sided tests of `analyze`.

    Each participant gets the trials of one of the study's first participants, who between them
    see about 3,000. These are dealt afresh for every 20 cohorts, which share the work of setting
    up the tests.

    Args:
        design: A study's folder, or a design from `study.make_design`.
        participants: The numbers of participants to try, in all conditions together.
        trials: The numbers of trials to try, without practice. By default the study's own and,
            from 20 up, half of it.
        account: As in `simulate`.
        effects: As in `simulate`.
        spreads: As in `simulate`.
        simulations: Cohorts of each size.
        alpha: The level of the tests.
        target: The power that `needed` is for.
        rng: A seed or a generator.
        workers: Processes to use. The result is the same for any number.
        scheduler: A Dask scheduler.
        progress: Called with the number of jobs done, and their total.

    Returns:
        Each effect's power at each size, and the participants needed.

    Example:
        >>> from inducta import study, workflows
        >>> design = study.make_design("predictability")
        >>> plan = workflows.power(design, participants=30, trials=50, simulations=20)
        >>> plan.table.set_index("effect")["power"]["s"].item()
        1.0
    """
    simulator = Simulator(design, account, effects, spreads)
    people = _sizes("participants", participants, 2, simulation.MAX_RESPONSES)
    if trials is None:
        each = simulator.trials_each
        trials = [each, each // 2] if each >= 20 else each
    lengths = _sizes("trials", trials, 3, max(MAX_TRIALS, simulator.trials_each))
    simulation.check_size(people[-1], lengths[-1])
    sizes = list(product(people, lengths))
    whole("simulations", simulations, least=2, most=MAX_COHORTS // len(sizes))
    for name, value in (("alpha", alpha), ("target", target)):
        if not 0 < value < 1:
            raise InputError(f"{name} must lie between 0 and 1, not {value}.")

    generator = np.random.default_rng(rng)
    entropy = int(generator.integers(2**63))
    pool = Pool.of(simulator, generator)
    pool.check_length(lengths[-1])
    if not pool.paradigm.tests:
        cohort = pool.deal(people[-1], lengths[-1], np.random.default_rng(0))[1]
        if not regression.outcomes(pool.paradigm, cohort(np.random.default_rng(0))):
            raise InputError(regression.NO_OUTCOME)
    tests: Callable = pool.paradigm.tests or partial(
        regression.factor_tests, pool.paradigm, hidden_factors(simulator.schedule.design)
    )
    if "account" in inspect.signature(tests).parameters:
        tests = partial(tests, account=simulator.account)
    step = _PER_LAYOUT * -(-simulations * len(sizes) // (_PER_LAYOUT * _MOST_JOBS))
    jobs = [
        _Job(*size, min(step, simulations - at), np.random.SeedSequence([entropy, *size, at]))
        for at in range(0, simulations, step)
        for size in sizes
    ]
    run = partial(_run, pool, tests, alpha)
    answers = run_jobs(run, jobs, workers=workers, scheduler=scheduler, progress=progress)
    rows = [
        (effect, job.participants, job.trials, *sums)
        for job, answer in zip(jobs, answers, strict=True)
        for effect, sums in answer.items()
    ]
    table = _tally(rows, sizes, simulations)
    return Power(
        task=simulator.schedule.design.name,
        account=simulator.account,
        effects=simulator.effects,
        origin=simulator.origin(),
        assumed=simulator.population.effects,
        simulations=simulations,
        alpha=alpha,
        target=target,
        table=table,
        needed=_needed(table, target),
    )


def _sizes(name: str, given: int | Iterable[int], least: int, most: int) -> list[int]:
    values = list(given) if isinstance(given, Iterable) else [given]
    if not 1 <= len(values) <= 50:
        raise InputError(f"Give from 1 to 50 numbers of {name}, not {len(values)}.")
    return sorted({whole(name, value, least=least, most=most) for value in values})


def _run(pool: Pool, tests: Callable, alpha: float, job: _Job) -> dict[str, np.ndarray]:
    """For each effect: the cohorts tested, those in which it was significant, and Σ estimate."""
    rng = np.random.default_rng(job.seed)
    sums: dict[str, np.ndarray] = {}
    for i in range(job.cohorts):
        if i % _PER_LAYOUT == 0:
            trials, respond = pool.deal(job.participants, job.trials, rng)
            checks = [conditions.condition_tests(pool.paradigm, trials), tests(trials)]
        cohort = respond(rng)
        found: Found = {}
        for check in checks:
            with suppress(InputError):
                found |= check(cohort)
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
    variance, shift = share * (1 - share) / cohorts, z * z / cohorts
    middle, half = share + shift / 2, z * np.sqrt(variance + shift / (4 * cohorts))
    columns = {
        "power": share,
        "se": np.sqrt(variance),
        "lower": ((middle - half) / (1 + shift)).clip(0, share),
        "upper": ((middle + half) / (1 + shift)).clip(share, 1),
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
