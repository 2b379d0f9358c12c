"""Linear algebra on triangular factors.

A matrix AᵀA is never formed in order to be solved or inverted: that squares the condition number,
and loses every digit on a polynomial of degree ten. Its *root* is kept instead: the upper
triangular R of A = QR, for which RᵀR = AᵀA.
"""

from collections.abc import Callable

import numpy as np

from bothways.closed_form.numerics.special import quiet
from bothways.closed_form.types import Array

BLOCK = 8000
"""Entries factored at a time: few enough to stay in the cache, with no copy of the whole table."""

ROUNDING = 1e-14
"""A sum this small beside its terms is zero, as far as numbers written to 15 digits can tell."""


def table_root(*tables: Array) -> Array:
    """The root of several tall tables set side by side."""
    n, width = len(tables[0]), sum(table.shape[1] for table in tables)
    # A first column of ones absorbs any shift of the others, so take their means out beforehand.
    # Data such as 1e9 ± 1e-3 then keep the digits of their spread.
    shift = np.zeros(width)
    if n and np.all(tables[0][:, 0] == 1):
        shift[1:] = np.concatenate([table.mean(axis=0) for table in tables])[1:]
    roots, height = [np.zeros((0, width))], max(BLOCK // width, 4 * width)
    for start in range(0, n, height):
        block = np.hstack([table[start : start + height] for table in tables]) - shift
        roots.append(np.linalg.qr(block, mode="r"))
        if len(roots) * width > height:
            roots = [np.linalg.qr(np.vstack(roots), mode="r")]
    root = _square(np.linalg.qr(np.vstack(roots), mode="r"))
    root[0] += root[0, 0] * shift
    return root


def stacked_root(*blocks: Array) -> Array:
    """The root of a few blocks of rows set one above the other, whatever their weights.

    This is Householder's QR, with the largest entry swapped to the top of each column. Without
    the swap, rounding in the rows of a very strong prior would wipe out the data, or the reverse.
    """
    rows = np.vstack(blocks, dtype=float)
    for j in range(min(rows.shape)):
        rest = rows[j:, j:]
        top = int(np.argmax(np.abs(rest[:, 0])))
        rest[[0, top]] = rest[[top, 0]]
        if rest[1:, 0].any():
            mirror = rest[:, 0] / np.copysign(norm(rest[:, 0]), rest[0, 0])
            mirror[0] += 1
            rest -= np.outer(mirror, mirror @ rest / mirror[0])
    return _square(np.triu(rows[: rows.shape[1]]))


def least_squares(
    rows: Array, residuals: Callable[[Array], Array], start: Array
) -> tuple[Array, Array, float]:
    """Minimise |residuals(b)|², whose slope is −`rows`: the best b, the root and the minimum."""
    best = start
    for _ in range(2):  # the second step corrects the rounding error of a long first step
        root = stacked_root(np.column_stack([rows, residuals(best)]))
        best = best + solve_upper(root[:-1, :-1], root[:-1, -1:])[:, 0]
    return best, root[:-1, :-1], float(root[-1, -1] ** 2)


@quiet
def first_dependence(root: Array, errors: Array | None = None) -> tuple[int, list[int]] | None:
    """The first column that is a combination of earlier ones, up to rounding, and those columns.

    Each column is measured in its own rounding error, which by default is in proportion to its
    length. So units do not matter.
    """
    errors = ROUNDING * norm(root) if errors is None else errors
    unit = root / np.where(errors > 0, errors, 1)
    pivots = np.diag(unit)
    # Column j of `weights` combines the columns up to j, to leave a vector of length pivots[j].
    slopes = np.triu(unit / pivots[:, None], 1) + np.eye(len(root))  # a pivot may be exactly 0
    weights = solve_lower(slopes.T, np.eye(len(root))).T
    for j, pivot in enumerate(pivots):
        sizes = np.abs(weights[:j, j])
        if not pivot > (noise := 1 + sizes.sum()):
            # A column takes part if what it alone adds to the combination stands above the noise.
            own_parts = sizes / norm((weights[:j, :j] / pivots[:j]).T) if j else sizes
            return j, np.flatnonzero(own_parts > noise).tolist()
    return None


def singular_rows(matrix: Array) -> Array:
    """Rows A with AᵀA = matrix, one for each direction in which it is above rounding error.

    The matrix is first scaled to a unit diagonal, so units do not matter.
    """
    sd = np.sqrt(np.diag(matrix))
    unit = np.where(sd > 0, sd, 1)
    values, vectors = np.linalg.eigh(matrix / unit / unit[:, None])
    kept = values > 4 * len(matrix) * np.finfo(float).eps
    return np.sqrt(values[kept, None]) * vectors.T[kept] * sd


@quiet
def cholesky(matrices: Array) -> Array:
    """Lower factors L, with LLᵀ = matrix, for a whole batch at once.

    NumPy's raises if any one matrix is not positive definite. This gives that one `nan`.
    """
    matrices = np.asarray(matrices, dtype=float)
    lower = np.zeros_like(matrices)
    for j in range(matrices.shape[-1]):
        column = matrices[..., j:, j] - np.matvec(lower[..., j:, :j], lower[..., j, :j])
        lower[..., j:, j] = column / np.sqrt(column[..., :1])
    valid = symmetric(matrices).all(axis=(-2, -1)) & np.isfinite(lower).all(axis=(-2, -1))
    return np.where(valid[..., None, None], lower, np.nan)


@quiet
def symmetric(matrices: Array) -> Array:
    """Whether each entry equals its mirror image, up to rounding."""
    sd = np.sqrt(np.abs(diagonal(matrices)))
    return np.abs(matrices - matrices.mT) <= 1e-9 * sd[..., None] * sd[..., None, :]


@quiet
def solve_lower(lower: Array, right: Array) -> Array:
    """L⁻¹B by forward substitution, for whole batches of L and B at once."""
    if lower.shape[-1] != right.shape[-2]:
        raise ValueError(f"a matrix of shape {lower.shape} does not suit {right.shape[-2]} columns")
    batch = np.broadcast_shapes(lower.shape[:-2], right.shape[:-2])
    solution = np.empty((*batch, *right.shape[-2:]))
    for i in range(lower.shape[-1]):
        known = (lower[..., i, None, :i] @ solution[..., :i, :])[..., 0, :]
        solution[..., i, :] = (right[..., i, :] - known) / lower[..., i, i, None]
    return solution


def solve_upper(upper: Array, right: Array) -> Array:
    """R⁻¹B. Read backwards, an upper triangle is a lower one."""
    return solve_lower(upper[::-1, ::-1].copy(), right[::-1])[::-1].copy()


def inverse(root: Array) -> Array:
    return solve_upper(root, np.eye(len(root)))


@quiet
def squared_distance(lower: Array, gap: Array) -> Array:
    """gapᵀ (LLᵀ)⁻¹ gap, Mahalanobis's distance squared."""
    return np.square(solve_lower(lower, gap[..., None])).sum(axis=(-2, -1))


@quiet
def log_det(triangle: Array) -> Array:
    """log |RᵀR|, from R or from its transpose."""
    return 2 * np.log(diagonal(triangle)).sum(axis=-1)


def diagonal(matrices: Array) -> Array:
    return np.diagonal(matrices, axis1=-2, axis2=-1)


def norm(columns: Array) -> Array:
    """The length of each column, with no square that could overflow."""
    return np.hypot.reduce(columns, axis=0, initial=0.0)


def _square(triangle: Array) -> Array:
    """Pad with rows of zeros, and make the diagonal positive."""
    root = np.zeros((triangle.shape[1],) * 2)
    root[: len(triangle)] = triangle * np.where(np.diag(triangle) < 0, -1, 1)[:, None]
    return root
