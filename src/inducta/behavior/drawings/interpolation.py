"""Read a learner's curves between the settings on its grid."""

from collections.abc import Sequence

import numpy as np

from inducta.compiled import compiled


def interpolate(
    table: np.ndarray, axes: Sequence[np.ndarray], values: Sequence[np.ndarray], places: np.ndarray
) -> np.ndarray:
    """Heights by draw and place, multilinear in the logarithms of `values`, and level off the grid.

    Each of `values` has a row for each draw, with one column or with one for each place.
    """
    with np.errstate(divide="ignore"):
        logs = np.broadcast_arrays(*(np.log(np.atleast_2d(value)) for value in values))
    positions = [
        np.interp(value, np.log(axis), np.arange(len(axis)))
        for value, axis in zip(logs, axes, strict=True)
    ]
    flat, sizes = table.reshape(-1, table.shape[-1]), np.array(table.shape[:-1])
    return _blend(flat, sizes, np.stack(positions, axis=-1), np.array(places, np.uintp))


@compiled
def _blend(
    table: np.ndarray, sizes: np.ndarray, positions: np.ndarray, places: np.ndarray
) -> np.ndarray:
    draws, columns, count = positions.shape
    heights = np.zeros((draws, len(places)))
    for draw in range(draws):
        start = 0
        for column in range(columns):
            # Neighbouring columns with the same values, as one person's are, share their corners.
            same = column + 1 < columns
            for axis in range(count):
                same = same and positions[draw, column + 1, axis] == positions[draw, column, axis]
            if same:
                continue
            stop = len(places) if columns == 1 else column + 1
            out, own, start = heights[draw, start:stop], places[start:stop], stop
            for corner in range(1 << count):
                row, weight = 0, 1.0
                for axis in range(count):
                    position = positions[draw, column, axis]
                    below, upper = min(int(position), sizes[axis] - 2), (corner >> axis) & 1
                    row = row * sizes[axis] + below + upper
                    weight *= position - below if upper else 1 - (position - below)
                curve = table[row]
                for i in range(len(own)):
                    out[i] += weight * curve[own[i]]
    return heights
