"""Products of matrices whose rows come in a block for each level. Symbols as in `elimination`."""

from typing import Any

import numpy as np
from scipy import sparse

from inducta.stats.products import Part, dense


def transposed_blocks(blocks: np.ndarray) -> np.ndarray:
    """A copy, because NumPy multiplies small contiguous blocks much faster than views."""
    return blocks.mT.copy()


def inverse_root(blocks: np.ndarray) -> np.ndarray:
    """The inverse of the Cholesky factor of I + MM', for each block M."""
    k = blocks.shape[1]
    if k == 1:
        return 1 / np.sqrt(1 + blocks * blocks)
    if k == 2:
        a, b, c, d = blocks.reshape(-1, 4).T
        first, inverse = 1 + a * a + b * b, np.zeros(blocks.shape)
        determinant = first + c * c + d * d + (a * d - b * c) ** 2
        inverse[:, 0, 0], inverse[:, 1, 1] = first**-0.5, np.sqrt(first / determinant)
        inverse[:, 1, 0] = (a * c + b * d) / -np.sqrt(first * determinant)
        return inverse
    return np.linalg.inv(np.linalg.cholesky(blocks @ transposed_blocks(blocks) + np.eye(k)))


def block_diagonal(blocks: np.ndarray) -> Any:
    """The sparse matrix with these blocks on its diagonal."""
    m = len(blocks)
    return sparse.bsr_array((blocks, np.arange(m), np.arange(m + 1))).tocsr()


def by_level(blocks: np.ndarray, matrix: Any) -> Any:
    """Multiply each level's k rows by that level's k × k block, or all by one such block."""
    k = blocks.shape[-1]
    m = matrix.shape[0] // k
    if not isinstance(matrix, np.ndarray):
        if k > 1:
            return block_diagonal(blocks) @ matrix
        data = matrix.data * blocks.ravel().repeat(np.diff(matrix.indptr))
        return sparse.csr_array((data, matrix.indices, matrix.indptr), matrix.shape)
    if blocks.ndim == 2 and matrix.ndim == 1:
        return matrix.reshape(m, k).dot(blocks.T).ravel()
    rows = matrix.reshape(m, k, matrix.size // (m * k))
    return (blocks * rows if k == 1 else blocks @ rows).reshape(matrix.shape)


def cheaper_by_rows(part: Part, g: Any) -> bool:
    """Whether GCG' takes fewer operations than `trace_squares`, at 10 to one sparse operation."""
    (rows, size), k = g.shape, part.grouping.shape[1]
    product = g.size * (1 if isinstance(g, np.ndarray) else 10)
    return rows * (product + rows * (50 + k * k)) < len(part.pairs) * size**3


def trace_squares(part: Part, g: Any, c: np.ndarray) -> np.ndarray:
    """G'(I ⊗ ∂Ψ/∂a)GC for each parameter of the largest factor."""
    (m, k), size = part.grouping.shape, len(c)
    if isinstance(g, np.ndarray) and k * size < 128:
        wide = g.reshape(m, -1)
        moments = (wide.T @ wide).reshape(k, size, k, size).transpose(0, 2, 1, 3)
        squares = part.basis.reshape(-1, k * k) @ moments.reshape(k * k, -1)
        return (squares.reshape(-1, size) @ c).reshape(-1, size, size)
    rows = [g[j::k].copy() for j in range(k)]
    squares = np.empty((len(part.pairs), size, size))
    for square, (i, j) in zip(squares, part.pairs, strict=True):
        half = dense(rows[i].T @ rows[j])
        np.matmul(half if i == j else half + half.T, c, out=square)
    return squares


def paired(part: Part, other: Part, rows: np.ndarray) -> np.ndarray:
    """tr(PVₐPV_b) between two factors, from some of the first's rows of Z'PZ."""
    block = rows[..., other.columns].reshape(*rows.shape[:2], *other.grouping.shape)
    flat = block.transpose(1, 3, 0, 2).reshape(block.shape[1] * block.shape[3], -1)
    return contract(part, other, flat @ flat.T)


def contract(part: Part, other: Part, moments: np.ndarray) -> np.ndarray:
    """Σ tr(M'EₐNE_b) over pairs of blocks M and N, from Σ vec(M) vec(N)'."""
    j, k = part.grouping.shape[1], other.grouping.shape[1]
    moments = moments.reshape(j, k, j, k).transpose(0, 2, 1, 3).reshape(j * j, k * k)
    return part.basis.reshape(-1, j * j) @ moments @ other.basis.reshape(-1, k * k).T
