"""The report of `inducta replicate`."""

from collections import Counter
from pathlib import Path

import pandas as pd

from inducta.display import show
from inducta.report.analysis import analysis_sections
from inducta.report.page import Heading, Plate, Section, Sheet, write_report
from inducta.workflows.replication import Replication, figures
from inducta.workflows.replication.homework import MATH_PRIORS, Homework
from inducta.workflows.replication.theory import LARGE_N_NOISE, Theory


def write_replication(result: Replication, out: Path) -> Path:
    """Write the report into the folder `out`, and return the page's path."""
    outcomes = Counter(verdict.outcome for verdict in result.claims)
    tally = (
        f"Of {len(result.claims)} claims, {outcomes['holds']} hold, {outcomes['fails']} fail, and "
        f"the other {outcomes['in part']} hold in part."
    )
    return write_report(
        out,
        title="Learning from few examples, recomputed",
        lead="Tenenbaum's number game, and the theory of predictability of Schulz, Tenenbaum, "
        "Reshef, Speekenbrink and Gershman (2015). The paper's experiment follows, on simulated "
        "participants. Every result here was computed in this run.",
        sections=[
            _number_game(result.homework),
            _learning_curves(result.theory),
            _smoothness_or_noise(result.theory),
            Section("The theory, claim by claim", [tally, *result.claims]),
            *analysis_sections(result.experiment),
        ],
    )


def _number_game(homework: Homework) -> Section:
    counts = homework.hypotheses.set_index("type")["count"]
    mass = homework.rule_mass.pivot(index="examples", columns="math_prior", values="posterior")
    high, low = MATH_PRIORS
    shifts = "; ".join(
        f"given {examples}, from {row[high]:.1%} to {row[low]:.1%}"
        for examples, row in mass[mass[high] > 0].iterrows()
    )
    unmoved = " and for ".join(f"{{{examples}}}" for examples in mass.index[mass[high] == 0])
    problem_5, problem_6 = (homework.top[homework.top["math_prior"] == λ] for λ in MATH_PRIORS)
    return Section(
        "The number game",
        [
            "A program picks numbers from 1 to 100 by a hidden rule. The learner weighs "
            f"{counts.sum():,} hypotheses: {counts['mathematical']} mathematical ones, which share "
            f"a prior of λ, and {counts['interval']:,} intervals, which share the rest. Drawing "
            "the examples D from a hypothesis H has probability 1 / C(|H|, |D|), so each example "
            "favours the smallest hypotheses that still fit.",
            Heading("Problem 5: the five best hypotheses"),
            Sheet("numbers-problem-5", problem_5, "Posteriors at λ = 4/5.", _ranking(problem_5)),
            Heading("Problem 6: a learner who doubts rules"),
            f"Lowering λ to 1/5 lowers the posterior of the mathematical hypotheses: {shifts}. "
            f"Nothing changes for {unmoved}: no rule fits them, and λ scales all intervals alike.",
            Sheet("numbers-problem-6", problem_6, "Posteriors at λ = 1/5.", _ranking(problem_6)),
            Plate(
                "numbers-p-member",
                figures.homework_figure(homework.profiles, "p_member"),
                "Generalisation: the probability that each number belongs to the concept. "
                "Triangles mark the examples.",
            ),
            Heading("Problem 7: the next number"),
            "The homework asks for p_next, the probability that the next number drawn is the "
            "target. It sums to 1 over all numbers. Tenenbaum's p_member is the probability that "
            "the target belongs to the concept: a sure member can be an unlikely draw.",
            Sheet(
                "numbers-problem-7",
                homework.predictions,
                "Both probabilities, averaged over all hypotheses.",
                homework.predictions.rename(columns={"math_prior": "λ"}),
            ),
            Plate(
                "numbers-p-next",
                figures.homework_figure(homework.profiles, "p_next"),
                "The probability of each number being drawn next.",
            ),
            Sheet("numbers-profiles", homework.profiles, "Every profile, as a table", folded=True),
        ],
    )


def _ranking(top: pd.DataFrame) -> pd.DataFrame:
    cells = top["name"] + " (" + top["posterior"].map(lambda p: show(p, 3)) + ")"
    wide = top.assign(cell=cells).pivot(index="rank", columns="examples", values="cell")
    return wide[top["examples"].unique()].add_prefix("given ")


def _learning_curves(theory: Theory) -> Section:
    errors = theory.curves.pivot(index=["order", "noise_variance", "n"], columns="method")
    simulated = errors["error", "simulate"]
    lc, uc = (errors["error", name] / simulated - 1 for name in ("sollich-lc", "sollich-uc"))
    slopes = {
        "spectrum": "slope of the spectrum",
        "printed": "Eq. 9 as printed",
        "corrected": "Eq. 9 corrected",
        "measured": "measured slope",
    }
    return Section(
        "Learning curves",
        [
            "A Gaussian process with a Matérn kernel of order s is seen at n inputs, with noise of "
            "variance σ². Its learning curve is the squared error to expect at a new input. Signal "
            "variance and length scale are 1. The paper names no input range; it is [0, 10] here. "
            "Figure 2 is drawn for the experiment's extreme orders and its least and most noise.",
            Plate(
                "theory-figure-1",
                figures.samples_figure(theory.samples),
                "The paper's Figure 1: three functions drawn at each order.",
            ),
            Plate(
                "theory-figure-2",
                figures.simulated_figure(theory.curves),
                f"The paper's Figure 2: means of {theory.trials:,} trials of 100 uniformly random "
                f"points (standard errors are at most {errors['se', 'simulate'].max():.1g}). The "
                "paper's curves include the new observation's noise, as on the left; its equations "
                "leave it out, as on the right and from here on.",
            ),
            Heading("The bound and two approximations"),
            "All three need only the kernel's eigenvalues. Against the simulation, Sollich's LC is "
            f"off by {lc.min():+.0%} to {lc.max():+.0%}, and his UC by {uc.min():+.0%} to "
            f"{uc.max():+.0%}.",
            Plate(
                "theory-formulas",
                figures.formulas_figure(theory.curves),
                "The curves of Figure 2 under the three formulas, on a log scale.",
            ),
            Sheet("theory-curves", theory.curves, "Every curve, as a table", folded=True),
            Heading("How fast the error falls"),
            "Eigenvalues of order s fall as i to the power −r, with r = 2s. Eq. 9 turns that into "
            "a power law for the error. As printed, it has the error grow with more data.",
            Plate(
                "theory-slopes",
                figures.slopes_figure(theory.spectra, theory.large_n),
                f"The spectrum, and the error at σ² = {LARGE_N_NOISE} beside Eq. 8's asymptote.",
            ),
            Sheet(
                "theory-slopes",
                theory.slopes,
                "Log-log slopes: of eigenvalues 100 to 200, and of the error from n = 10,000 to "
                "100,000.",
                theory.slopes.rename(columns=slopes).round(3),
            ),
        ],
    )


def _smoothness_or_noise(theory: Theory) -> Section:
    table = theory.conditions.pivot(index=["order", "noise_variance"], columns="n", values="error")
    return Section(
        "Smoothness against noise",
        [
            "The experiment crossed three orders, five noise levels and five sample sizes, at "
            "equidistant inputs. For these the error is exact: no simulation is needed.",
            Plate(
                "theory-conditions",
                figures.conditions_figure(theory.conditions),
                "The error of the 75 conditions. Ringed ones lie below Eq. 8, which bounds random "
                "inputs only.",
            ),
            Sheet(
                "theory-conditions",
                theory.conditions,
                "The 75 errors, as a table",
                table.add_prefix("n = ", axis=1),
                folded=True,
            ),
            Heading("Where smooth but noisy beats rough but clean"),
            "The paper's main claim sets its smoothest, noisiest function (s = 3, σ² = 0.2) "
            "against its roughest, noise-free one (s = 1, σ² = 0). The winner depends on how "
            "densely the points lie, and so on the range that the paper leaves unstated.",
            Plate(
                "theory-contest",
                figures.contest_figure(theory.contest),
                "The ratio of the two errors at equidistant inputs; on the black line they tie. "
                "The dotted box holds the experiment's sample sizes, for ranges of 1 to 10.",
            ),
            Sheet("theory-contest", theory.contest, "The map, as a table", folded=True),
        ],
    )
