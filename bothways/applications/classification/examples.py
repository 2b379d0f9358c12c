"""Read labelled examples: a row of features and a label for each."""

import numpy as np
from numpy.typing import ArrayLike

from bothways.closed_form.data.alignment import Names, columns_like
from bothways.closed_form.family import count
from bothways.closed_form.types import Array
from bothways.closed_form.validate import MAX_REAL, real, require


def read_features(table: ArrayLike, width: int | None = None, names: Names = None) -> Array:
    """A matrix with a row for each example. A flat list is one feature.

    For a fitted model, `width` and `names` are those of the features that it was fitted to.
    """
    x = np.atleast_1d(real("x", table, limit=MAX_REAL))
    x = x[:, None] if x.ndim == 1 else x
    if x.ndim > 2:
        raise ValueError(f"x has shape {x.shape}: turn each image into a row of features first")
    if width is None:
        return x
    x = columns_like("x", table, x, names)
    if x.shape[1] != width:
        raise ValueError(f"x has {count(x.shape[1], 'feature')}, but the model has {width}")
    return x


def read_labels(labels: ArrayLike, size: int) -> tuple[Array, Array]:
    """The distinct labels in order, and each example's position among them."""
    array = np.asarray(labels)
    array = array[:, 0] if array.shape[1:] == (1,) else array
    if array.shape != (size,):
        raise ValueError(f"there are {size:,} examples, but the labels have shape {array.shape}")
    if array.dtype.kind in "fO":
        missing = np.isin(array.astype(str), ("nan", "None", "<NA>", "NaT"))
        require("label", array, ~missing, "is missing")
    try:
        return np.unique(array, return_inverse=True)
    except TypeError:
        raise ValueError("the labels mix numbers and text: use one kind") from None


def read_classes(labels: ArrayLike, size: int) -> tuple[Array, Array]:
    """`read_labels` for training examples, which must have at least two classes."""
    classes, index = read_labels(labels, size)
    if len(classes) < 2:
        have = f"only one class, {str(classes[0])!r}" if len(classes) else "no examples"
        raise ValueError(f"a classifier needs at least 2 classes, but there is {have}")
    return classes, index
