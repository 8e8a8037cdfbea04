"""A researcher's own model for `numbers`: the Bayesian learner's answer, mixed with similarity."""

import numpy as np
from scipy.special import expit

from inducta import modeling


def with_distance(trials):
    pairs = zip(trials["set"], trials["target"], strict=True)
    nearest = [min(abs(int(e) - target) for e in str(shown).split()) for shown, target in pairs]
    return trials.assign(distance=nearest)


@modeling.model(
    response="yes",
    prepare=with_distance,
    bias=modeling.Real(typical=-1.5, spread=1),
    concepts=modeling.Real(typical=3, spread=1.5),
    similarity=modeling.Real(typical=1.5, spread=1),
    reach=modeling.Positive(typical=5, spread=3),
)
def mixture(trials, bias, concepts, similarity, reach):
    near = np.exp(-trials["distance"] / reach)
    return modeling.Bernoulli(expit(bias + concepts * trials["p_member"] + similarity * near))
