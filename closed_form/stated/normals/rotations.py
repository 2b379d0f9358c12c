"""Rotate linear equations into fewer, which leaves their sum of squares as it is."""

from collections.abc import Callable

import numpy as np
from scipy.linalg.lapack import dtpqrt

from bothways.closed_form.stated.density.points import (
    BLOCK,
    add_up,
    repeated,
)
from bothways.closed_form.types import Array

WIDE = 24
"""From so many columns on, a QR that skips the zeros of two triangles is quicker."""


def fewer(rows: Array, offset: int) -> Array:
    """At most as many equations as columns, with the same sum of squares."""
    if rows.shape[-2] <= rows.shape[-1]:
        return rows
    if len(rows) > 1:
        return root_of([rows])
    root = _tall_root(rows[0])[None]
    if rows.shape[-1] == 1 or not np.isfinite(root).all():
        return root
    # Data such as 1e9 ± 1e-3 keep the digits of their spread if a first fit is taken out of the
    # offset before the QR, and put back afterwards.
    order = np.r_[:offset, offset + 1 : rows.shape[-1], offset]
    others, lengths = rows[0][:, order[:-1]], np.linalg.norm(root[0], axis=0)[order[:-1]] + 1e-300
    fit = np.linalg.lstsq(root[0][:, order[:-1]] / lengths, root[0][:, offset], 1e-8)[0] / lengths
    root = _tall_root(np.column_stack([others, rows[0][:, offset] - others @ fit]))
    root[:, -1] += root[:, :-1] @ fit
    return root[None, :, np.argsort(order)]


def stand_ins(rows: Array) -> Array:
    """At most twice as many equations as columns, with the same sum of squares at every point.

    QR alone is off by dozens of roundings, which shows where large terms cancel. So what it
    missed is added to R, as far as Q spans it, and the rest makes further equations.
    """

    def corrected(block: Array) -> Array:
        q, r = np.linalg.qr(block)
        missed = block - q @ r
        within = q.T @ missed
        return np.vstack([r + within, _root(missed - q @ within)])

    return _tall_root(rows, corrected)


def _root(rows: Array) -> Array:
    return np.linalg.qr(rows, mode="r")


def _tall_root(rows: Array, root: Callable[[Array], Array] = _root) -> Array:
    """A block at a time, which stays in the cache, and lets Ctrl-C through."""
    step = max(BLOCK // rows.shape[1], 4 * rows.shape[1])
    while len(rows) > step:
        starts = range(0, len(rows), step)
        rows = np.vstack([root(rows[k : k + step]) for k in starts])
    return root(rows)


def root_of(blocks: list[Array]) -> Array:
    """At each point, the square R of the QR of these equations, set one above the other."""
    many, columns = max(map(len, blocks)), blocks[0].shape[-1]
    heights = np.cumsum([0, *(block.shape[1] for block in blocks)])
    if columns >= WIDE and heights[-2] == columns - 1 and 0 < blocks[-1].shape[1] <= columns:
        priors = np.zeros((many, columns, columns)).mT
        for block, top in zip(blocks[:-1], heights, strict=False):
            priors[:, top : top + block.shape[1]] = block
        if _is_upper(priors) and _is_upper(data := blocks[-1]):
            for k, triangle in enumerate(repeated(data, many)):
                priors[k] = dtpqrt(len(triangle), 8, priors[k], triangle, overwrite_a=True)[0]
            return priors
    table = np.zeros((columns, max(heights[-1], columns), many))
    for block, top in zip(blocks, heights, strict=False):
        table[:, top : top + block.shape[1]] = block.T
    if columns > 10 or (many < 32 and columns > 1):
        return _root(table.T)
    for j in range(columns):  # Householder's method, at all the points at once
        x, rest = table[j, j:], table[j + 1 :, j:]
        length = np.copysign(np.sqrt(np.einsum("rp,rp->p", x, x)), x[0])
        if len(rest):
            mirror = x / np.where(length == 0, 1, length)
            mirror[0] += 1
            along = np.einsum("rp,crp->cp", mirror, rest) / mirror[0]
            rest -= along[:, None] * mirror
        x[0], x[1 : columns - j] = -length, 0
    return table[:, :columns].T


def _is_upper(matrices: Array) -> bool:
    return not np.tril(matrices.any(axis=0), -1).any()


def roots_by_group(rows: Array, groups: Array, size: int) -> Array:
    """`fewer` within each group. The rows are about their group's mean, so squares are safe."""
    columns = np.moveaxis(rows, -1, 0)
    sums = np.array([[add_up(a * b, groups, size) for a in columns] for b in columns])
    values, vectors = np.linalg.eigh(np.nan_to_num(np.moveaxis(sums, (0, 1), (2, 3))))
    return np.sqrt(np.maximum(values, 0))[..., None] * vectors.mT
