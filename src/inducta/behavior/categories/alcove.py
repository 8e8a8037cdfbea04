"""ALCOVE (Kruschke 1992): a network of exemplars that learns which features to attend to."""

from collections.abc import Mapping

import numpy as np

from inducta import modeling
from inducta.behavior.categories.responding import columns, respond
from inducta.behavior.categories.trials import Problem, prepare, problems
from inducta.checks import Array


@modeling.model(
    response="response",
    prepare=prepare,
    independent=False,
    specificity=modeling.Positive(typical=5.9, spread=2.7),
    learning_rate=modeling.Between(0, 1, typical=0.09, spread=0.08),
    attention_rate=modeling.Between(0, 1, typical=0.07, spread=0.13),
    forgetting=modeling.Between(0, 1, typical=0.01, spread=0.03),
    repetition=modeling.Real(typical=2.0, spread=1.0),
    practice=modeling.Real(typical=0.8, spread=0.7),
    decisiveness=modeling.Positive(typical=2.6, spread=0.7),
    bias=modeling.Real(typical=0.0, spread=0.3),
    disengage=modeling.Between(0, 0.5, typical=0.006, spread=0.003),
    reengage=modeling.Between(0, 1, typical=0.04, spread=0.04),
)
def alcove(
    trials: Mapping[str, np.ndarray],
    specificity: Array,
    learning_rate: Array,
    attention_rate: Array,
    forgetting: Array,
    repetition: Array,
    practice: Array,
    decisiveness: Array,
    bias: Array,
    disengage: Array,
    reengage: Array,
) -> modeling.Bernoulli:
    """Learn weights w from each possible object j to the categories, and attention α to features.

        a_j = exp(−specificity × Σ α_i |object_ji − shown_i|),   output = Σ w_j a_j

    Both follow the gradient of the squared error against a humble teacher, from w = 0 and
    α = 1 / features. The log odds are `decisiveness` × the difference of the two outputs.

    Three additions match those of `rules`. Weights shrink by the share `forgetting` on each trial.
    An object shown twice running gains `repetition` in log odds for the label just given. And the
    odds of `learning_rate` grow as number^practice, where `number` counts the person's problems.
    """
    from inducta.behavior.categories.loops import alcove_outputs

    c, rate, attention_rate, forgetting, repetition, practice, decisiveness, *shared = columns(
        specificity, learning_rate, attention_rate, forgetting, repetition, practice, decisiveness,
        bias, disengage, reengage,
    )  # fmt: skip

    def log_odds(problem: Problem) -> Array:
        number, features, shown, feedback = problem
        practised = rate / (rate + (1 - rate) * number**-practice)
        values = (v.ravel() for v in (c, practised, attention_rate, forgetting))
        odds = 2 * decisiveness * alcove_outputs(shown, feedback, features, *values)
        again = np.flatnonzero(shown[1:] == shown[:-1])
        odds[:, again + 1] += repetition * feedback[again]
        return odds

    return respond(trials, map(log_odds, problems(trials)), *shared)
