"""Eq. 6 for `WIDTH` designs side by side, each with its own settings. No loop checks its input.

A design is a row of `panels`: their widths, whether the left edge of each is observed, the weights
of their nodes, and their number. Every panel has its nodes at the same shares of its width. `steps`
are the differences of those shares, from 0 to 1. They read the same backwards, so half the
transitions serve twice.
"""

from typing import Any

import numpy as np

from inducta.compiled import compiled
from inducta.functions.statespace import kalman
from inducta.functions.statespace.backend import WIDTH, floats_in, load, store, traced, zero_lanes
from inducta.functions.statespace.kalman import ZERO_PIVOT, pack, transition_matrices, unpack


@compiled
def _interleave(rows: Any, widths: Any, seen: Any, weights: Any, counts: Any, out: Any) -> int:
    """Write each panel's width, whether its left edge is seen, and its weights, in lanes.

    Gives the number of panels.
    """
    count = 0
    for lane in range(WIDTH):
        count = max(count, counts[rows[lane]])
    for lane in range(WIDTH):
        row = rows[lane]
        for panel in range(count):
            out[panel, 0, lane], out[panel, 1, lane] = widths[row, panel], seen[row, panel]
            for node in range(weights.shape[2]):
                out[panel, 2 + node, lane] = weights[row, panel, node]
    return count


@traced
def _move(shape: Any, width: Any, rate: Any, share: Any) -> Any:
    return transition_matrices(len(shape), width * rate * share)


@compiled
def errors(shape: Any, rows: Any, settings: Any, panels: Any, steps: Any, out: Any) -> None:
    """Σ weight·Var f for each group of `rows`, whose `settings` are the rate and the noise."""
    lanes, last, stride = zero_lanes(), len(steps) - 1, len(steps) + 1
    triangle, like = kalman.zeros(shape, lanes)[1], _move(shape, lanes, 0.0, 0.0)
    start = kalman.error_step((triangle, triangle, (lanes,)), kalman.transition(shape, np.inf), 0.0)
    table = np.empty((panels[0].shape[1], stride, WIDTH))
    moves = np.empty(len(steps) * floats_in(like))
    for group in range(len(rows)):
        (rate, noise), state = load(settings, group, (lanes, lanes)), start
        for at in range(0, _interleave(rows[group], *panels, table) * stride, stride):
            width, seen = load(table, at, lanes), load(table, at + 1, lanes)
            for node in range(last // 2 + 1):
                store(moves, node, _move(shape, width, rate, steps[node]))
            state = kalman.error_update(state, noise, 0.0, seen, ZERO_PIVOT)
            for node in range(last + 1):
                weight = load(table, at + 2 + node, lanes) if node < last else lanes
                state = kalman.error_step(state, load(moves, min(node, last - node), like), weight)
        store(out, group, state[2])


# A learner with the wrong prior runs its own filter, with covariance P and mean m. Its errors e at
# the nodes so far change with each innovation, through their covariances c with its state. The
# state below holds P, M = Σ weight·ccᵀ, the true covariance C of ξ = (true state, m), the moment
# G = Σ weight·c E(eξ)ᵀ, and Σ weight·E(e²). The true process has unit variance.


@traced
def _start(shape: Any, true_shape: Any, _lanes: Any) -> Any:
    d, t = len(shape), len(true_shape)
    joint = np.zeros((t + d, t + d), dtype=object)
    joint[:t, :t] = transition_matrices(t, _lanes + np.inf)[1]
    prior = transition_matrices(d, _lanes + np.inf)[1]
    return pack(prior), pack(0 * prior), pack(joint), np.zeros((d, t + d)), (0,)


def _miss(joint: Any, t: int) -> tuple[Any, Any]:
    """The covariance of ξ with f less the learner's mean of it, and the variance of that."""
    covariance = joint[0] - joint[t]
    return covariance, covariance[0] - covariance[t]


@traced
def _advance(state: Any, move: Any, true_move: Any, weight: Any) -> Any:
    """Go on to a node."""
    belief, moment, joint, cross, (error,) = state
    a, true_a = np.triu(move[0]), np.triu(true_move[0])
    t, both = len(true_a), np.zeros((cross.shape[1],) * 2, dtype=object)
    both[:t, :t], both[t:, t:] = true_a, a
    belief, joint = a @ unpack(belief) @ a.T + move[1], both @ unpack(joint) @ both.T
    joint[:t, :t] += true_move[1]
    belief, joint = unpack(pack(belief)), unpack(pack(joint))
    (covariance, variance), weighted = _miss(joint, t), belief[0] * weight
    moment = a @ unpack(moment) @ a.T + np.outer(weighted, belief[0])
    cross = a @ cross @ both.T + np.outer(weighted, covariance)
    return pack(belief), pack(moment), pack(joint), cross, (error + variance * weight,)


@traced
def _update(state: Any, seen: Any, noise: Any, true_noise: Any) -> Any:
    """Observe, in the lanes where `seen` is 1."""
    belief, moment, joint = map(unpack, state[:3])
    cross, (error,) = state[3:]
    t, precision = len(joint) - len(belief), seen * (1 / (belief[0, 0] + noise))
    covariance, variance = _miss(joint, t)
    variance, gain = variance + true_noise, belief[0] * precision
    joint_gain, with_innovation = (
        np.append(np.zeros(t, dtype=object), gain),
        cross[:, 0] - cross[:, t],
    )
    after = covariance + joint_gain * variance
    error = error + precision * (precision * moment[0, 0] * variance - 2 * with_innovation[0])
    cross = cross + np.outer(with_innovation, joint_gain) - np.outer(moment[0] * precision, after)
    shrink = np.eye(len(gain), dtype=object)
    shrink[:, 0] -= gain
    joint = joint + np.outer(joint_gain, after) + np.outer(covariance, joint_gain)
    belief = belief - np.outer(gain, belief[0])
    return pack(belief), pack(shrink @ moment @ shrink.T), pack(joint), shrink @ cross, (error,)


@compiled
def mismatched_errors(
    shape: Any, true_shape: Any, rows: Any, settings: Any, panels: Any, steps: Any, out: Any
) -> None:
    """Σ weight·E(f − f̂)². The `settings` are the learner's rate and noise, then the true ones."""
    lanes, last, stride = zero_lanes(), len(steps) - 1, len(steps) + 1
    like = _move(shape, lanes, 0.0, 0.0), _move(true_shape, lanes, 0.0, 0.0)
    table = np.empty((panels[0].shape[1], stride, WIDTH))
    moves = np.empty(len(steps) * floats_in(like))
    for group in range(len(rows)):
        rate, noise, true_rate, true_noise = load(settings, group, (lanes, lanes, lanes, lanes))
        state = _start(shape, true_shape, lanes)
        for at in range(0, _interleave(rows[group], *panels, table) * stride, stride):
            width, seen = load(table, at, lanes), load(table, at + 1, lanes)
            for node in range(last // 2 + 1):
                true_move = _move(true_shape, width, true_rate, steps[node])
                store(moves, node, (_move(shape, width, rate, steps[node]), true_move))
            state = _update(state, seen, noise, true_noise)
            for node in range(last + 1):
                weight = load(table, at + 2 + node, lanes) if node < last else lanes
                move, true_move = load(moves, min(node, last - node), like)
                state = _advance(state, move, true_move, weight)
        store(out, group, state[4])
