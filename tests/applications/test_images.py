"""The image feature and the learning curve."""

import numpy as np
import pytest
from scipy import stats

from bothways import applications as app


def test_left_minus_right_does_not_wrap_around():
    images = np.array([[[0, 255, 255], [1, 0, 9]]], dtype=np.uint8)
    assert app.left_minus_right(images).tolist() == [[1 - 519]]


def test_learning_curve_falls_to_the_bayes_error():
    labels = np.repeat(["a", "b"], 4000)
    x = np.random.default_rng(0).normal(size=8000) + 2 * (labels == "b")
    curve = app.learning_curve(x, labels, sizes=[2, 6, 2000], splits=30, seed=0)
    for method, error in curve.error.items():
        assert error[-1] == pytest.approx(stats.norm.cdf(-1), abs=0.015)
        assert error[1] > error[-1] + 2 * curve.standard_error[method][1]
    assert curve.minus_ml["bayes"] == pytest.approx(curve.error["bayes"] - curve.error["ml"])


@pytest.mark.parametrize(
    "shape", [(10, 10, 200), (10, 10, 10), (10, 10, 3), (12, 10, 200), (30, 20, 25), (8, 32, 500)]
)
def test_images_that_may_be_stacked_last_need_an_axis(shape):
    images = np.random.default_rng(0).integers(256, size=shape)
    with pytest.raises(ValueError, match="axis=-1"):
        app.left_minus_right(images)
    half = shape[1] // 2
    expected = [[images[:, :half, i].sum() - images[:, half:, i].sum()] for i in range(shape[2])]
    assert app.left_minus_right(images, axis=-1).tolist() == expected
    assert app.left_minus_right(images.transpose(2, 0, 1), axis=0).tolist() == expected


@pytest.mark.parametrize("shape", [(200, 10, 10), (3, 8, 8), (200, 12, 10), (1, 2, 9), (0, 8, 8)])
def test_images_that_are_clearly_stacked_first_need_no_axis(shape):
    assert app.left_minus_right(np.ones(shape)).shape == (shape[0], 1)


def test_the_learning_curve_finds_the_images_by_the_number_of_labels():
    images, labels = app.digits()
    first, last = (
        app.learning_curve(x, labels, sizes=[6], splits=3, seed=0).to_dict()
        for x in (images, images.transpose(1, 2, 0))
    )
    assert first == last
