"""From parameters to the probability of "yes", and back for the gradient.

Two learners k weigh the same hypotheses h, in families f:

    P_k(h) ∝ exp(prior[k, f] + cue[k] · cues(h, examples)) / (hypotheses in f)
    z(x)   = Σ_k say_k Σ_{h ∋ x} P_k(h) exp(confidence[f]) + w · similarities(x, examples)
    P(yes) = floor + (1 − floor − lapse) / (1 + exp(−z))

say_k = exp(say[k] · (1, log₂(n/2))). The weights w have three parts: one that always holds, one
for a lone example, and one in proportion to the first learner's belief in no rule.
"""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import numpy as np

from inducta.behavior.numbers.hypotheses import (
    MAX_NUMBER,
    NO_RULE,
    cues,
    hypotheses,
    indicator,
    log_count,
)
from inducta.behavior.numbers.similarity import similarities

LEARNERS = ["first learner", "second learner"]


class Design(NamedTuple):
    """All that the model needs of some example sets, computed once."""

    cues: np.ndarray  # sets × cues × hypotheses
    similarities: np.ndarray  # sets × features × numbers
    log_count: np.ndarray  # sets × 1

    @classmethod
    def of(cls, sets: list[tuple[int, ...]]) -> Design:
        shown = indicator(sets)

        def stack(terms: dict[str, np.ndarray], width: int) -> np.ndarray:
            stacked = np.empty((len(sets), len(terms), width))
            for i, term in enumerate(terms.values()):
                stacked[:, i] = term
            return stacked

        features = stack(similarities(shown), MAX_NUMBER)
        return cls(stack(cues(shown), len(hypotheses().names)), features, log_count(shown))

    def take(self, sets: slice) -> Design:
        return Design(*(array[sets] for array in self))


class Group(NamedTuple):
    """A table of parameters, with the mean and standard deviation of their normal prior."""

    rows: list[str]
    columns: list[str]
    mean: np.ndarray
    sd: np.ndarray


@cache
def groups() -> dict[str, Group]:
    """The parameters, in the order of the flat vector.

    The priors say only that parity and "no rule" come to mind easily, that outliers are rare,
    and that the first learner starts nearer to strong sampling than the second.
    """

    def group(rows: list[str], columns: list[str], sd: object) -> Group:
        zeros = np.zeros((len(rows), len(columns)))
        return Group(rows, columns, zeros, zeros + np.array(sd))

    shown = indicator([(1,)])
    prior = group(LEARNERS, hypotheses().families, 2.5)
    prior.mean[:, :3] = 1.5
    cue = group(LEARNERS, list(cues(shown)), 0.6)
    cue.mean[:, :2], cue.sd[:, :2] = [[0.8, 5], [0.3, 3]], [1, 2]
    cue.sd[:, cue.columns.index("no rule, more examples")] = 1
    parts = ["always", "lone example", "no rule found"]
    similarity = group(parts, list(similarities(shown)), [[0.15], [0.1], [0.1]])
    similarity.mean[0, -1], similarity.sd[:, -1], similarity.sd[0, -2] = -2, [3, 0.3, 1], 1
    response = group(["log odds"], ["floor", "lapse"], 1)
    response.mean[0] = -4, -2
    return {
        "prior": prior,
        "cue": cue,
        "say": group(LEARNERS, ["log say", "more examples"], [1, 0.25]),
        "confidence": group(["log factor"], hypotheses().families, 0.2),
        "similarity": similarity,
        "response": response,
    }


def flatten(tables: dict[str, np.ndarray]) -> np.ndarray:
    return np.concatenate([np.ravel(tables[name]) for name in groups()])


def unflatten(vector: np.ndarray) -> dict[str, np.ndarray]:
    tables, start = {}, 0
    for name, group in groups().items():
        tables[name] = vector[start : start + group.mean.size].reshape(group.mean.shape)
        start += group.mean.size
    return tables


def softmax(score: np.ndarray) -> np.ndarray:
    weight = np.exp(score - score.max(axis=-1, keepdims=True))
    weight /= weight.sum(axis=-1, keepdims=True)
    return weight


class Evaluation:
    """The model at one parameter vector: `p` is P(yes), as (sets × numbers).

    z is the sum of the `support` of the hypotheses that hold x, and its similarities × `weights`.
    """

    def __init__(self, vector: np.ndarray, design: Design) -> None:
        θ, space = unflatten(vector), hypotheses()
        self.design = design
        log_prior = (θ["prior"] - np.log(np.bincount(space.family)))[:, space.family]
        self.posterior = softmax(θ["cue"] @ design.cues + log_prior)
        self.say = np.exp(θ["say"][:, 0] + θ["say"][:, 1] * design.log_count)
        self._confidence = np.exp(θ["confidence"][0])[space.family]
        self.support = (self.say[:, None] @ self.posterior)[:, 0] * self._confidence

        lone, p_no_rule = design.log_count[:, 0] < 0, self.posterior[:, 0, NO_RULE]
        self._parts = np.stack([np.ones_like(p_no_rule), lone, p_no_rule], axis=1)
        self._no_rule_weights = θ["similarity"][2]
        self.weights = self._parts @ θ["similarity"]
        z = self.support @ space.members + (self.weights[:, None] @ design.similarities)[:, 0]

        self._logistic = (1 + np.tanh(z / 2)) / 2
        self._floor, self._lapse, self._span = softmax(np.append(θ["response"], 0))
        self.p = self._floor + self._span * self._logistic

    def gradient(self, dp: np.ndarray) -> np.ndarray:
        """The gradient of Σ dp · p with respect to the parameter vector."""
        space, design = hypotheses(), self.design
        dz = dp * self._span * self._logistic * (1 - self._logistic)
        dweights = (design.similarities @ dz.reshape(-1, MAX_NUMBER, 1))[..., 0]
        dsupport = dz @ space.members.T

        dposterior = self.say[..., None] * (dsupport * self._confidence)[:, None]
        dlog_say = np.vecdot(dposterior, self.posterior)
        dposterior[:, 0, NO_RULE] += dweights @ self._no_rule_weights
        dposterior -= np.vecdot(dposterior, self.posterior)[..., None]
        dscore = dposterior * self.posterior

        through_p = np.vdot(dp, self.p)
        return flatten(
            {
                "prior": np.array([np.bincount(space.family, row) for row in dscore.sum(axis=0)]),
                "cue": (dscore @ design.cues.transpose(0, 2, 1)).sum(axis=0),
                "say": np.stack([dlog_say.sum(axis=0), design.log_count[:, 0] @ dlog_say], axis=1),
                "confidence": np.bincount(space.family, (dsupport * self.support).sum(axis=0)),
                "similarity": self._parts.T @ dweights,
                "response": np.array(
                    [self._floor * (dp.sum() - through_p), -self._lapse * through_p]
                ),
            }
        )
