"""The models' loops over trials, compiled. Inner loops run over contiguous arrays."""

import numpy as np

from inducta.checks import Array
from inducta.compiled import compiled

_MAX_EVIDENCE = 30.0
"""In nats, on an object that is not the one shown. More would change nothing."""


@compiled
def remembered(
    shown: np.ndarray, feedback: Array, decay: Array, objects: int
) -> tuple[Array, Array]:
    """Σ feedback × decay[lag − 1] over each object's earlier trials.

    Objects are numbered by how they differ from the one shown, which is therefore object 0.

    Returns:
        The sums for that one (draws, trials), and for the others (draws, objects − 1, trials).
    """
    draws, trials = len(decay), len(shown)
    own, others = np.empty((draws, trials)), np.empty((draws, objects - 1, trials))
    sums = np.empty((objects, trials))
    for k in range(draws):
        sums[:] = 0
        weights = decay[k]
        for t in range(trials):
            later, label = sums[shown[t], t + 1 :], feedback[t]
            for lag in range(len(later)):
                later[lag] += label * weights[lag]
        for t in range(trials):
            own[k, t] = sums[shown[t], t]
        for x in range(1, objects):
            row = others[k, x - 1]
            for t in range(trials):
                row[t] = sums[np.uint64(x ^ shown[t]), t]
            for t in range(trials):
                row[t] = min(max(row[t], -_MAX_EVIDENCE), _MAX_EVIDENCE)
    return own, others


@compiled
def odds_from_others(prior: Array, kinds: np.ndarray, odds: Array) -> Array:
    """The odds that object 0 is a member, given each other object's likelihood ratio.

    Σ prior[h] Π odds[x] over the members x of h is a polynomial. Horner's rule sums out one object
    after another from the last, and the first four of them in one pass.

    Args:
        prior: For each draw, that of one hypothesis of each kind.
        kinds: Each hypothesis' kind. Bit x of its number is object x.
        odds: Of shape (draws, others, trials).
    """
    draws, others, trials = odds.shape
    rest, chunk = 1 << (others - 3), min(trials, 256)
    result, sums = np.empty((draws, trials)), np.empty((rest, chunk))
    for k in range(draws):
        p = prior[k][kinds].reshape(16, rest)
        for start in range(0, trials, chunk):
            end = min(start + chunk, trials)
            a, b = odds[k, others - 4, start:end], odds[k, others - 3, start:end]
            c, d = odds[k, others - 2, start:end], odds[k, others - 1, start:end]
            for h in range(rest):
                p0, p1, p2, p3 = p[0, h], p[1, h], p[2, h], p[3, h]
                q0, q1, q2, q3 = p[4, h], p[5, h], p[6, h], p[7, h]
                r0, r1, r2, r3 = p[8, h], p[9, h], p[10, h], p[11, h]
                s0, s1, s2, s3 = p[12, h], p[13, h], p[14, h], p[15, h]
                row = sums[h]
                for t in range(len(a)):
                    u, v = a[t], b[t]
                    low = p0 + u * p1 + v * (p2 + u * p3) + c[t] * (q0 + u * q1 + v * (q2 + u * q3))
                    top = r0 + u * r1 + v * (r2 + u * r3) + c[t] * (s0 + u * s1 + v * (s2 + u * s3))
                    row[t] = low + d[t] * top
            for x in range(others - 4, 0, -1):
                ratio = odds[k, x - 1, start:end]
                for h in range(1 << x):
                    without, within = sums[h], sums[h + (1 << x)]
                    for t in range(len(a)):
                        without[t] += ratio[t] * within[t]
            out = result[k, start:end]
            for t in range(len(a)):
                out[t] = sums[1, t] / sums[0, t]
    return result


@compiled
def alcove_outputs(
    shown: np.ndarray,
    feedback: Array,
    features: int,
    specificity: Array,
    learning_rate: Array,
    attention_rate: Array,
    forgetting: Array,
) -> Array:
    """ALCOVE's output for category 1 on each trial, before feedback: (draws, trials).

    The other category's weights and output are always the negatives of these.
    """
    draws, objects = len(specificity), 1 << features
    outputs, error = np.zeros((len(shown), draws)), np.empty(draws)
    weights, attention = np.zeros((objects, draws)), np.full((features, draws), 1 / features)
    # Row j is the exemplar that differs from the object shown in the features of j's bits.
    activation = np.ones((objects, draws))
    for t in range(len(shown)):
        for i in range(features):
            single, alpha = activation[1 << i], attention[i]
            for k in range(draws):
                single[k] = np.exp(-min(specificity[k] * alpha[k], 60.0))
            for j in range(1, 1 << i):
                both, other = activation[j + (1 << i)], activation[j]
                for k in range(draws):
                    both[k] = single[k] * other[k]
        output, label = outputs[t], feedback[t]
        for j in range(objects):
            a, w = activation[j], weights[j ^ shown[t]]
            for k in range(draws):
                output[k] += a[k] * w[k]
        for k in range(draws):
            error[k] = label * max(1 - label * output[k], 0.0)  # the humble teacher
        for j in range(objects):
            a, w = activation[j], weights[j ^ shown[t]]
            for i in range(features):
                if j >> i & 1:
                    alpha = attention[i]
                    for k in range(draws):
                        alpha[k] -= 2 * attention_rate[k] * error[k] * w[k] * a[k] * specificity[k]
            for k in range(draws):
                w[k] = (1 - forgetting[k]) * w[k] + learning_rate[k] * error[k] * a[k]
        for i in range(features):
            alpha = attention[i]
            for k in range(draws):
                alpha[k] = max(alpha[k], 0.0)
    return outputs.T


@compiled
def with_lapses(p: Array, responses: Array, disengage: Array, reengage: Array) -> None:
    """In place, mix each p with a guess, by the chance of being engaged given earlier responses.

    This is the forward pass of a hidden Markov model with two states.
    """
    engaged = reengage / (disengage + reengage)
    for start in range(0, len(p), 8):  # A few draws at a time stay in the cache.
        for t in range(len(responses)):
            for k in range(start, min(start + 8, len(p))):
                a, own = engaged[k], p[k, t]
                p[k, t] = mixed = a * own + (1 - a) / 2
                if not np.isnan(responses[t]):
                    no = 1 - responses[t]
                    a *= (own - no) / (mixed - no)
                engaged[k] = a * (1 - disengage[k]) + (1 - a) * reengage[k]
