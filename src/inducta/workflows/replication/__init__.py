"""Both sources, computed afresh: the number game's problems and the predictability paper."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from inducta import study
from inducta.behavior.ratings import paper
from inducta.checks import Seed, whole
from inducta.display import Block, Result, Table, Verdict
from inducta.workflows.analysis import Analysis, analyze
from inducta.workflows.replication.claims import judge
from inducta.workflows.replication.homework import Homework, solve_homework
from inducta.workflows.replication.theory import Theory, compute_theory
from inducta.workflows.simulation import simulate


@dataclass(frozen=True, repr=False, eq=False)
class Replication(Result):
    """What `replicate` computed, and its verdict on each claim of the paper's theory.

    Attributes:
        homework: The tables of the number game's seven problems.
        theory: The paper's learning curves, bounds and eigenvalues.
        claims: Each claim, what was computed, and whether it holds.
        experiment: The paper's analysis, run on simulated participants.
    """

    homework: Homework
    theory: Theory
    claims: list[Verdict]
    experiment: Analysis

    def summary(self) -> list[Block]:
        best = self.homework.top.query("rank == 1").drop(columns=["rank", "type"])
        return [
            Table.from_frame(best, title="The number game: the most probable hypothesis"),
            Table(
                ["verdict", "claim"],
                [(verdict.outcome, verdict.claim) for verdict in self.claims],
                "The theory of Schulz et al. (2015)",
            ),
            f"{self.experiment.headcount()} {self.experiment.banner}",
        ]


def simulated_experiment(*, rng: Seed = 0) -> Analysis:
    """The paper's experiment, run on 47 × 50 simulated ratings that have the effects of Table 1.

    Args:
        rng: A seed or a generator.

    Returns:
        The analysis of that cohort.

    Example:
        >>> from inducta import workflows
        >>> workflows.simulated_experiment().n_trials
        2350
    """
    generator = np.random.default_rng(rng)
    seed = int(generator.integers(2**53))
    design = study.make_design("predictability", trials=paper.TRIALS, seed=seed)
    cohort = simulate(design, participants=paper.PARTICIPANTS, rng=generator)
    return analyze(cohort, rng=generator, workers=1)


def replicate(
    *,
    trials: int = 10_000,
    rng: Seed = 0,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Replication:
    """Solve the homework and recompute the paper, with a verdict on each of its claims.

    Args:
        trials: The random designs behind each learning curve.
        rng: A seed or a generator.
        progress: Called with the number of parts done, and their total.

    Returns:
        The tables behind the report of `inducta replicate`.

    Example:
        >>> from inducta import workflows
        >>> workflows.replicate(trials=20).homework.hypotheses["count"].tolist()
        [24, 5060]
    """
    trials = whole("trials", trials)
    designs, cohort = np.random.default_rng(rng).spawn(2)
    homework = solve_homework()
    progress(1, 3)
    theory = compute_theory(trials, designs)
    progress(2, 3)
    experiment = simulated_experiment(rng=cohort)
    progress(3, 3)
    return Replication(homework, theory, judge(theory), experiment)
