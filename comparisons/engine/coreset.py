"""A few of the rows of a table, weighted so that they have the same moments as all of them.

By Carathéodory's theorem, any k sums over the rows equal weighted sums over only k of them.
"""

import numpy as np
from scipy.optimize import nnls

from bothways.comparisons.engine.tensors import Array

MAX_COLUMNS = 14
"""The number of moments grows with the square of this."""

PIECE = 2**15
"""Rows are taken this many at a time, which bounds the memory."""


def coreset(table: Array, groups: Array, most: int) -> tuple[Array, Array] | None:
    """The rows' numbers and their weights, or None if that would take more than `most` rows.

    `groups` has a label for each row. The moments are kept within each group.
    """
    if len(np.unique(np.c_[groups, table][:: max(len(table) // 1000, 1)], axis=0)) < 500:
        order = np.lexsort([groups, *table.T])
        is_new = np.diff(np.c_[groups, table][order], axis=0).any(axis=1)
        firsts = np.flatnonzero(np.r_[True, is_new])
        if len(firsts) <= min(most, 500):  # Distinct rows and their counts suit any likelihood.
            return order[firsts], np.diff(firsts, append=len(table)).astype(float)
    columns, order = _with_transforms(table), np.argsort(groups, kind="stable")
    members = np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
    width = columns.shape[1]
    if width > MAX_COLUMNS or len(members) * (width + 3) * (width + 4) // 2 > most:
        return None
    rows, weights = zip(*(_of_group(columns, each) for each in members), strict=True)
    return np.concatenate(rows), np.concatenate(weights)


def _with_transforms(table: Array) -> Array:
    """The usual sufficient statistics are products of two of these columns."""
    table = table[:, np.ptp(table, axis=0) > 0]
    positive = table[:, table.min(axis=0) > 0]
    shares = positive[:, positive.max(axis=0) < 1]
    extended = np.hstack([table, np.log(positive), 1 / positive, np.log1p(-shares)])
    return extended if extended.shape[1] <= MAX_COLUMNS else table


def _of_group(columns: Array, rows: Array) -> tuple[Array, Array]:
    # The extremes are kept as they are, because they may bound a parameter.
    own = columns[rows]
    extremes = np.unique(np.r_[0, own.argmin(axis=0), own.argmax(axis=0)])
    own = np.c_[np.ones(len(own)), (own - own.mean(axis=0)) / np.maximum(own.std(axis=0), 1e-300)]
    first, second = np.triu_indices(own.shape[1])
    rest, kept, weights = np.delete(np.arange(len(own)), extremes), extremes[:0], np.empty(0)
    for start in range(0, len(rest), PIECE):
        piece = rest[start : start + PIECE]
        kept, weights = np.r_[kept, piece], np.r_[weights, np.ones(len(piece))]
        chosen, weights = _caratheodory(own[kept][:, first] * own[kept][:, second], weights)
        kept = kept[chosen]
    return rows[np.r_[extremes, kept]], np.r_[np.ones(len(extremes)), weights]


def _caratheodory(moments: Array, weights: Array) -> tuple[Array, Array]:
    """Treat bundles of rows as single rows, keep only as many as there are moments, and repeat."""
    rows, count = np.arange(len(weights)), moments.shape[1]
    while len(rows) > count:
        starts = np.unique(np.linspace(0, len(rows), 12 * count, endpoint=False).astype(int))
        sums = np.add.reduceat(weights[:, None] * moments[rows], starts)
        basis = np.linalg.qr(sums)[0]  # the moments themselves may be nearly collinear
        factors = nnls(basis.T, basis.sum(axis=0), maxiter=100 * count)[0]
        weights = weights * np.repeat(factors, np.diff(starts, append=len(rows)))
        rows, weights = rows[weights > 0], weights[weights > 0]
    return rows, weights
