"""The lab's image feature, and how the three classifiers do as the training set grows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bothways.applications import arguments
from bothways.applications.classification.classifier import bayes_rule
from bothways.applications.classification.optional import needing_scikit_learn
from bothways.applications.results import Result, standard_error
from bothways.closed_form.data.alignment import same_rows
from bothways.closed_form.types import Array
from bothways.closed_form.validate import choose_seed, real, require, whole
from bothways.display.page import Page, Table, Text
from bothways.display.solution import METHODS
from bothways.progress import waiting

MAX_TEST = 10_000
"""Each split is tested on at most this many of the examples left over."""


def left_minus_right(images: ArrayLike, axis: int | None = None) -> Array:
    """The sum of each image's left half (columns `[:w // 2]`) minus the sum of the rest.

    `images` has shape (image, row, column), or (row, column, image) with `axis=-1`. A shape that
    could be either needs `axis`. The result is one column, as scikit-learn takes it.
    """
    pixels = np.asarray(real("images", images))  # floats, as unsigned bytes would wrap around
    if pixels.ndim != 3:
        raise ValueError(f"images have shape {pixels.shape}, but need (image, row, column)")
    if axis is None and _could_be_stacked_last(*pixels.shape):
        a, b, c = pixels.shape
        raise ValueError(
            f"images of shape {pixels.shape} could be {a:,} images of {b} × {c} pixels, or {c:,} "
            f"images of {a} × {b}. Say which axis counts the images: "
            "left_minus_right(images, axis=0) or left_minus_right(images, axis=-1)"
        )
    if axis not in (None, 0, 2, -1):
        raise ValueError(f"axis = {axis!r} must be 0 or -1: the axis that counts the images")
    pixels = np.moveaxis(pixels, -1 if axis else 0, 0)
    if pixels.shape[2] < 2:
        raise ValueError(f"an image needs at least 2 columns, but these have {pixels.shape[2]}")
    columns, half = pixels.sum(axis=1), pixels.shape[2] // 2
    return (columns[:, :half].sum(axis=1) - columns[:, half:].sum(axis=1))[:, None]


@waiting("loading the digits")
def digits(*wanted: int) -> tuple[Array, Array]:
    """The 8 × 8 images and the labels of some of scikit-learn's digits; by default 3 and 5."""
    chosen = whole("digit", wanted or (3, 5))
    require("digit", chosen, chosen <= 9, "is not one of 0 to 9")
    with needing_scikit_learn("The data set of digits"):
        from sklearn.datasets import load_digits

    data = load_digits()
    keep = np.isin(data.target, chosen)
    return data.images[keep], data.target[keep]


@dataclass(frozen=True, eq=False, repr=False)
class LearningCurve(Result):
    """Test errors. Each dict has an array over `sizes` for "ml", "map" and "bayes"."""

    sizes: Array
    splits: int
    error: dict[str, Array]
    standard_error: dict[str, Array]
    minus_ml: dict[str, Array]
    minus_ml_standard_error: dict[str, Array]
    """These are smaller than `standard_error`, because all methods see the same splits."""

    def page(self) -> Page:
        columns = {METHODS[m]: (self.error[m], self.standard_error[m]) for m in METHODS} | {
            f"{METHODS[m]} − ML": (self.minus_ml[m], self.minus_ml_standard_error[m])
            for m in ("map", "bayes")
        }
        rows = [
            (str(size), *(f"{100 * v[i]:.2f} ± {100 * e[i]:.2f}" for v, e in columns.values()))
            for i, size in enumerate(self.sizes)
        ]
        return [
            Text(f"Test error in percent, over {self.splits:,} random splits", "heading"),
            Table(("trained on", *columns), rows, words=()),
            Text("± is one standard error over splits of these examples, not new ones.", "quiet"),
        ]


@waiting("training on samples of each size")
def learning_curve(
    x: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    *,
    sizes: ArrayLike | None = None,
    splits: int = 200,
    prior: object = None,
    seed: int | None = None,
) -> LearningCurve:
    """The test error of ML, MAP and Bayes by training size, averaged over random splits.

    `x` holds images, which become their left-minus-right feature, or else features. The images lie
    along the first or the last axis, whichever is as long as `labels`. With no arguments they are
    the digits 3 and 5. Each split trains on all classes, in their proportions.
    """
    if x is None and labels is None:
        x, labels = digits()
    same_rows({"x": x, "labels": labels})
    x, labels = np.asarray(real("x", x)), np.asarray(labels)
    if x.ndim == 3:
        matches = [axis for axis in (0, -1) if x.shape[axis] == labels.size] or [0]
        x = left_minus_right(x, matches[0] if len(matches) == 1 else None)
    x = arguments.read_features(x)
    classes, index = arguments.read_classes(labels, len(x))
    labels, sizes = classes[index], _training_sizes(sizes, len(classes), len(x))
    splits, rng = (
        arguments.read_count("splits", splits, 2, 10_000),
        np.random.default_rng(choose_seed(seed)),
    )

    errors = {method: np.empty((splits, len(sizes))) for method in METHODS}
    for split in range(splits):
        order = _in_proportion(index, rng)
        for i, size in enumerate(sizes):
            train, test = order[:size], order[size : size + MAX_TEST]
            for method in METHODS:
                rule = bayes_rule(x[train], labels[train], method, prior=prior)
                errors[method][split, i] = np.mean(rule.predict(x[test]) != labels[test])
    gaps = {method: error - errors["ml"] for method, error in errors.items()}
    means, mean_gaps = ({m: v[m].mean(axis=0) for m in METHODS} for v in (errors, gaps))
    spreads, gap_spreads = ({m: standard_error(v[m]) for m in METHODS} for v in (errors, gaps))
    return LearningCurve(sizes, splits, means, spreads, mean_gaps, gap_spreads)


def _could_be_stacked_last(first: int, middle: int, last: int) -> bool:
    """Whether the first two axes are as likely to be an image's sides as the last two."""
    if min(first, middle, last) == 0 or first == 1 or middle == last != first:
        return False
    first_ratio, last_ratio = (max(side / middle, middle / side) for side in (first, last))
    return first_ratio <= max(last_ratio, 2)  # the longer side over the shorter


def _training_sizes(sizes: object, classes: int, examples: int) -> Array:
    if examples <= classes:
        raise ValueError(f"{examples} examples of {classes} classes leave none to test on")
    if sizes is None:
        steps = np.array([2, 3, 5, 10, 25, 100, 1000]) * classes
        return steps[steps <= 0.8 * examples] if steps[0] <= 0.8 * examples else np.array([classes])
    sizes = arguments.read_whole_numbers("sizes", sizes)
    require("sizes", sizes, sizes >= classes, f"is too few for {classes} classes")
    too_many = f"leaves none of the {examples:,} examples to test on"
    require("sizes", sizes, sizes < examples, too_many)
    return sizes


def _in_proportion(index: Array, rng: np.random.Generator) -> Array:
    """A random order that opens with one example of each class, and keeps them in proportion."""
    position = np.empty(len(index))
    for k, size in enumerate(np.bincount(index)):
        position[index == k] = rng.permutation(size) / size
    return np.lexsort((rng.random(len(index)), position))
