"""The lab's image feature, and how the three classifiers do as the training set grows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bothways.applications.arguments import read_count
from bothways.applications.classification.classifier import bayes_rule
from bothways.applications.classification.examples import (
    read_features,
    read_labels,
    require_classes,
)
from bothways.applications.classification.optional import needing_scikit_learn
from bothways.applications.results import Result, standard_error
from bothways.closed_form.data.alignment import same_rows
from bothways.closed_form.validate import Values, choose_seed, observations, real, require, whole
from bothways.display.page import Page, Table, Text
from bothways.display.solution import METHODS

MAX_TEST = 10_000
"""Each split is tested on at most this many of the examples left over."""


def left_minus_right(images: Any, axis: int | None = None) -> Values:
    """The sum of each image's left half (columns `[:w // 2]`) minus the sum of the rest.

    `images` has shape (image, row, column), or (row, column, image) with `axis=-1`. A shape that
    could be either needs `axis`. The result is one column, as scikit-learn takes it.
    """
    pixels = real("images", images)  # as floats: unsigned bytes would wrap around below zero
    if np.ndim(pixels) != 3:
        raise ValueError(
            f"images must have shape (image, row, column), but have shape {np.shape(pixels)}"
        )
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


def digits(*wanted: int) -> tuple[Values, Values]:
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

    sizes: Values
    splits: int
    error: dict[str, Values]
    standard_error: dict[str, Values]
    minus_ml: dict[str, Values]
    minus_ml_standard_error: dict[str, Values]
    """Smaller than the errors' own, because all methods see the same splits."""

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


def learning_curve(
    x: Any = None,
    labels: Any = None,
    *,
    sizes: Any = None,
    splits: int = 200,
    prior: Any = None,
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
    x = real("x", x)
    if np.ndim(x) == 3:
        matches = [axis for axis in (0, -1) if x.shape[axis] == np.size(labels)] or [0]
        x = left_minus_right(x, matches[0] if len(matches) == 1 else None)
    x = read_features(x)
    classes, index = read_labels(labels, len(x))
    require_classes(classes)
    labels, sizes = classes[index], _training_sizes(sizes, len(classes), len(x))
    splits, rng = read_count("splits", splits, 2, 10_000), np.random.default_rng(choose_seed(seed))

    errors = {method: np.empty((splits, len(sizes))) for method in METHODS}
    for split in range(splits):
        order = _in_proportion(index, rng)
        for i, size in enumerate(sizes):
            train, test = order[:size], order[size : size + MAX_TEST]
            for method in METHODS:
                rule = bayes_rule(x[train], labels[train], method, prior=prior)
                errors[method][split, i] = np.mean(rule.predict(x[test]) != labels[test])
    gaps = {method: error - errors["ml"] for method, error in errors.items()}
    return LearningCurve(sizes, splits, *_averages(errors), *_averages(gaps))


def _could_be_stacked_last(first: int, middle: int, last: int) -> bool:
    """Whether the first two axes are as likely to be an image's sides as the last two."""
    if min(first, middle, last) == 0 or first == 1 or middle == last != first:
        return False
    as_last, as_first = (max(side / middle, middle / side) for side in (first, last))
    return as_last <= max(as_first, 2)  # the longer side over the shorter


def _training_sizes(sizes: Any, classes: int, examples: int) -> Values:
    if examples <= classes:
        raise ValueError(f"{examples} examples of {classes} classes leave none to test on")
    if sizes is None:
        steps = np.array([2, 3, 5, 10, 25, 100, 1000]) * classes
        return steps[steps <= 0.8 * examples] if steps[0] <= 0.8 * examples else np.array([classes])
    sizes = whole("sizes", observations("sizes", sizes)).ravel()
    require("sizes", sizes, sizes >= classes, f"is too few for {classes} classes")
    require(
        "sizes", sizes, sizes < examples, f"leaves none of the {examples:,} examples to test on"
    )
    return sizes


def _in_proportion(index: Values, rng: np.random.Generator) -> Values:
    """A random order that opens with one example of each class, and keeps them in proportion."""
    position = np.empty(len(index))
    for k, size in enumerate(np.bincount(index)):
        position[index == k] = rng.permutation(size) / size
    return np.lexsort((rng.random(len(index)), position))


def _averages(by_split: dict[str, Values]) -> tuple[dict[str, Values], dict[str, Values]]:
    return (
        {method: values.mean(axis=0) for method, values in by_split.items()},
        {method: standard_error(values) for method, values in by_split.items()},
    )
