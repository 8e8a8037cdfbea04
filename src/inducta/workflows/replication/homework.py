"""The seven problems of the number-game homework."""

from dataclasses import dataclass

import pandas as pd

from inducta import concepts

EXAMPLES = [(2,), (2, 4, 8), (15, 22), (1, 2, 3, 4, 6)]
QUESTIONS = [((2,), 12), ((2, 4, 8), 12), ((15, 22), 21), ((15, 22), 50)]
COMPARED = ["powers of 2", "even", "range 2-8", "squares"]
MATH_PRIORS = (4 / 5, 1 / 5)


@dataclass(frozen=True, eq=False)
class Homework:
    """The classroom model's answers, at λ = 4/5 and at λ = 1/5.

    Attributes:
        hypotheses: The count of hypotheses of each `type`, and their prior at λ = 4/5.
        likelihoods: For the examples 2, 4 and 8: the `size`, `prior`, `likelihood` and
            `posterior` of some hypotheses.
        top: The five best hypotheses for each set of examples.
        rule_mass: The posterior of all mathematical hypotheses together.
        predictions: `p_next` and `p_member` for the targets of Problem 7.
        profiles: Both probabilities for every number.
    """

    hypotheses: pd.DataFrame
    likelihoods: pd.DataFrame
    top: pd.DataFrame
    rule_mass: pd.DataFrame
    predictions: pd.DataFrame
    profiles: pd.DataFrame


def solve_homework() -> Homework:
    top, mass, profiles = [], [], []
    for λ in MATH_PRIORS:
        game = concepts.number_game(math_prior=λ)
        for examples in EXAMPLES:
            belief, case = game.observe(examples), {"math_prior": λ, "examples": _label(examples)}
            ranked = belief.best(len(game))
            top += [{**case, "rank": i, **h._asdict()} for i, h in enumerate(ranked[:5], start=1)]
            rules = sum((h.posterior for h in ranked if h.type == "mathematical"), 0.0)
            mass.append({**case, "posterior": rules})
            answers = {"p_next": belief.p_next(), "p_member": belief.p_member()}
            profiles.append(pd.DataFrame({**case, "target": belief.items, **answers}))
    every = pd.concat(profiles, ignore_index=True)
    asked = pd.DataFrame([(_label(e), t) for e, t in QUESTIONS], columns=["examples", "target"])
    game = concepts.number_game()
    hypotheses = game.to_frame()
    priors = hypotheses.groupby("type", sort=False)["prior"]
    shown = hypotheses.set_index("name").loc[COMPARED]
    posterior = {h.name: h.posterior for h in game.observe(EXAMPLES[1]).best(len(game))}
    likelihoods = {
        "size": shown["set"].map(len),
        "prior": shown["prior"],
        "likelihood": [concepts.likelihood(members, EXAMPLES[1]) for members in shown["set"]],
        "posterior": [posterior.get(name, 0.0) for name in COMPARED],
    }
    return Homework(
        hypotheses=priors.agg(count="size", prior="sum").reset_index(),
        likelihoods=pd.DataFrame(likelihoods).rename_axis("hypothesis").reset_index(),
        top=pd.DataFrame(top),
        rule_mass=pd.DataFrame(mass),
        predictions=every.merge(asked),
        profiles=every,
    )


def _label(examples: tuple[int, ...]) -> str:
    return ", ".join(map(str, examples))
