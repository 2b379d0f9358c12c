"""Rotate linear equations into fewer, which leaves their sum of squares as it is."""

import numpy as np

from bothways.closed_form.stated.density.points import (
    BLOCK,
    add_up,
)
from bothways.closed_form.types import Array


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


def _tall_root(rows: Array) -> Array:
    """A block at a time, which stays in the cache, and lets Ctrl-C through."""
    step = max(BLOCK // rows.shape[1], 4 * rows.shape[1])
    while len(rows) > step:
        starts = range(0, len(rows), step)
        rows = np.vstack([np.linalg.qr(rows[k : k + step], mode="r") for k in starts])
    return np.linalg.qr(rows, mode="r")


def root_of(blocks: list[Array]) -> Array:
    """At each point, the square R of the QR of these equations, set one above the other."""
    many, columns = max(map(len, blocks)), blocks[0].shape[-1]
    heights = np.cumsum([0, *(block.shape[1] for block in blocks)])
    table = np.zeros((columns, max(heights[-1], columns), many))
    for block, top in zip(blocks, heights, strict=False):
        table[:, top : top + block.shape[1]] = block.T
    if columns > 10 or (many < 32 and columns > 1):
        return np.linalg.qr(table.T, mode="r")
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


def roots_by_group(rows: Array, groups: Array, size: int) -> Array:
    """`fewer` within each group. The rows are about their group's mean, so squares are safe."""
    columns = np.moveaxis(rows, -1, 0)
    sums = np.array([[add_up(a * b, groups, size) for a in columns] for b in columns])
    values, vectors = np.linalg.eigh(np.nan_to_num(np.moveaxis(sums, (0, 1), (2, 3))))
    return np.sqrt(np.maximum(values, 0))[..., None] * vectors.mT
