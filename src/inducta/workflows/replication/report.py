"""The report of `inducta replicate`."""

from collections import Counter
from pathlib import Path

import pandas as pd

from inducta.display import show
from inducta.report.analysis import analysis_sections
from inducta.report.page import Heading, Item, Plate, Section, Sheet, write_report
from inducta.workflows.analysis import Analysis
from inducta.workflows.replication import Replication, figures
from inducta.workflows.replication.homework import MATH_PRIORS, Homework
from inducta.workflows.replication.theory import LARGE_N_NOISE, Theory


def write_replication(result: Replication, out: Path) -> Path:
    """Write the report into the folder `out`, and return the page's path."""
    return write_report(
        out,
        title="Learning from few examples, recomputed",
        lead="How much can be learned from a handful of examples? This report recomputes two "
        "answers, one for concepts and one for functions, and checks what their authors claim.",
        sections=[
            _findings(result),
            _sources(),
            _number_game(result.homework),
            _learning_curves(result.theory),
            _smoothness_or_noise(result.theory),
            Section("The paper's theory, claim by claim", result.claims),
            _experiment(result.experiment),
        ],
    )


def _findings(result: Replication) -> Section:
    outcomes = Counter(verdict.outcome for verdict in result.claims)
    best = result.homework.likelihoods.iloc[0]
    return Section(
        "Findings",
        [
            "Three examples can settle a concept. Shown 2, 4 and 8, a Bayesian learner gives "
            f"“{best['hypothesis']}” a probability of {best['posterior']:.1%}, although “even "
            "numbers” fits as well. The smaller concept makes the examples less of a coincidence.",
            "A paper by Schulz and colleagues (2015) holds that a smooth but noisy function is "
            "easier to predict than a rough but clean one. That is so where the points are sparse, "
            "and reverses where they are dense, or if the noise in a new observation counts as "
            "error. Section 5 maps the border.",
            f"Of that paper's {len(result.claims)} theoretical claims, {outcomes['holds']} hold, "
            f"{outcomes['in part']} hold in part, and {outcomes['fails']} fail. "
            "Section 6 takes them one by one.",
            "The paper's ratings are not public, so its experiment is rerun on simulated "
            "participants. That tests the analysis, and is no evidence about people.",
        ],
    )


def _sources() -> Section:
    return Section(
        "The two sources",
        [
            "The number game is from Tenenbaum (2000), “Rules and similarity in concept learning”. "
            "A program picks numbers from 1 to 100 by a hidden rule, and a learner who sees a few "
            "must say which others it would pick. A university homework builds this learner in "
            "seven problems, and the next section solves them.",
            "“The paper” is Schulz, Tenenbaum, Reshef, Speekenbrink and Gershman (2015), "
            "“Assessing the perceived predictability of functions”. It asks what makes a function "
            "easy to predict from a few points: its smoothness, the noise, or the number of "
            "points. It derives an ideal learner's error, and then has people rate scatter plots. "
            "Figures and equations are numbered here as they are there.",
        ],
    )


def _experiment(experiment: Analysis) -> Section:
    """The analysis of the simulated cohort, under headings."""
    items: list[Item] = [
        "Each of 47 participants saw 50 scatter plots, and rated from 0 to 100 how well they could "
        "predict a new point. Smoothness, noise and the number of points were drawn afresh for "
        "each plot. The simulated participants have the effects that the paper reports.",
        Plate(
            "study-figure-3",
            figures.trial_figure(),
            "Two trials of the kind that the paper shows in its Figure 3. Participants saw one "
            "plot at a time, without the titles.",
        ),
    ]
    for section in analysis_sections(experiment):
        items += [Heading(section.title), *section.items]
    return Section("The paper's experiment, simulated", items, experiment.banner)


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
            Heading("Problems 1 and 2: the hypotheses and their prior"),
            f"The learner weighs {counts.sum():,} hypotheses about the rule. "
            f"{counts['mathematical']} are mathematical: even, odd, square, cube and prime "
            f"numbers, multiples and powers. {counts['interval']:,} are intervals, such as 15 to "
            "22. Before any example, the mathematical ones share a probability of λ, and the "
            "others the rest.",
            Sheet("numbers-problem-2", homework.hypotheses, "The hypotheses, at λ = 4/5."),
            Heading("Problems 3 and 4: the likelihood and the posterior"),
            "A hypothesis that holds all the examples gives them a likelihood of 1 over the number "
            "of ways to pick that many of its members. Any other gives 0. The posterior is the "
            "prior times the likelihood, scaled to sum to 1. So each example favours the smallest "
            "hypotheses that still fit.",
            Sheet("numbers-problem-4", homework.likelihoods, "Four hypotheses, given 2, 4 and 8."),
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
            "The homework asks for the probability that a target is the next number drawn, which "
            "sums to 1 over all numbers. Tenenbaum asks whether it belongs to the concept at all. "
            "A sure member can be an unlikely draw.",
            Sheet(
                "numbers-problem-7",
                homework.predictions,
                "Both probabilities, averaged over all hypotheses.",
                homework.predictions.rename(
                    columns={"math_prior": "λ", "p_next": "drawn next", "p_member": "belongs"}
                ),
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
        "spectrum": "slope of the eigenvalues",
        "printed": "Eq. 9 as printed",
        "corrected": "Eq. 9 corrected",
        "measured": "measured slope",
    }
    return Section(
        "Learning curves",
        [
            "The paper draws random functions from a Gaussian process. Its kernel says how alike "
            "the function is at nearby inputs. Here it is a Matérn kernel, whose order s runs from "
            "1 (rough) to 3 (smooth). A learner who knows the kernel sees n points, with noise of "
            "variance σ². Its learning curve is the squared error to expect at a new input, as n "
            "grows.",
            "The functions have variance 1, and change noticeably over a distance of 1. The paper "
            "names no range for the inputs; it is 0 to 10 here.",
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
            "Three formulas give a learning curve without simulation. They need only the kernel's "
            "eigenvalues, which say how much of a function's variance lies in ever finer wiggles. "
            "One is Opper and Vivarelli's lower bound, the paper's Eq. 8. The others are Sollich's "
            "lower and upper approximations. Against the simulation, his lower one is off by "
            f"{lc.min():+.0%} to {lc.max():+.0%}, and his upper one by {uc.min():+.0%} to "
            f"{uc.max():+.0%}.",
            Plate(
                "theory-formulas",
                figures.formulas_figure(theory.curves),
                "The curves of Figure 2 under the three formulas, on a log scale.",
            ),
            Sheet("theory-curves", theory.curves, "Every curve, as a table", folded=True),
            Heading("How fast the error falls"),
            "At order s, the i-th eigenvalue falls as i to the power −r, with r = 2s. The paper's "
            "Eq. 9 turns that into a power law for the error. As printed, it has the error grow "
            "with more data, so the table also gives it with the sign corrected.",
            Plate(
                "theory-slopes",
                figures.slopes_figure(theory.spectra, theory.large_n),
                f"The eigenvalues, and the error at σ² = {LARGE_N_NOISE} beside the bound's limit.",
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
                "The error of the 75 conditions. Ringed ones lie below the bound, which holds "
                "for random inputs only.",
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
