"""The rows that a term of the log joint is summed over."""

import numpy as np

from bothways.closed_form.types import Array
from bothways.notation.expressions import Index, Size

# The spaces keep these apart from any name that a user can write.
ROWS = Size("number of rows")
ROW = Index("the row", (ROWS,))


def distinct_rows(columns: list[Array], rows: int) -> tuple[Array, Array]:
    """One row of each kind, and each row's kind."""
    first, kinds = np.zeros(1, int), np.zeros(rows, int)
    for column in (x for table in columns for x in table.reshape(rows, -1).T):
        if len(first) == rows:
            break
        values, codes = np.unique(column, return_inverse=True)
        if len(first) > 1:
            values, codes = np.unique(kinds * len(values) + codes, return_inverse=True)
        first, kinds = np.full(len(values), rows), codes
        np.minimum.at(first, kinds, np.arange(rows))  # asking `unique` would need a slower sort
    return first, kinds
