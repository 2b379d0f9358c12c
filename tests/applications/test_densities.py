"""Parzen windows and the Normal fits."""

import numpy as np
import pytest
from scipy import stats
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.neighbors import KernelDensity

from bothways import applications as app


@pytest.mark.parametrize(
    ("kernel", "theirs", "ratio"), [("gaussian",) * 2 + (1,), ("box", "tophat", 2)]
)
def test_parzen_and_its_width_match_scikit_learn(kernel, theirs, ratio):
    x, at = np.random.default_rng(0).normal(50, 8, (25, 1)), np.linspace(30, 70, 50)
    fit = app.parzen(x, kernel=kernel)
    model = KernelDensity(kernel=theirs, bandwidth=fit.width / ratio)
    assert fit.pdf(at) == pytest.approx(np.exp(model.fit(x).score_samples(at[:, None])))
    held_out = cross_val_score(model, x, cv=LeaveOneOut()).mean()
    assert fit.search["held_out"].max() == pytest.approx(held_out)
    assert fit.search["widths"][0] < fit.width < fit.search["widths"][-1]


def test_parzen_width_survives_ties_units_and_size():
    x = np.random.default_rng(0).normal(size=3000)
    assert 0.1 < app.parzen(x.round(1)).width < 0.4
    assert 0.1 < app.parzen(x).width < 0.4  # 0.21 is best for a Normal
    assert app.parzen(1e9 + 1e3 * x[:50]).width == pytest.approx(1e3 * app.parzen(x[:50]).width)
    assert app.parzen([0.1], 0.6, "box").pdf([0.4, 0.41]).tolist() == pytest.approx([1 / 0.6, 0])


def test_parzen_beats_the_normal_on_two_peaks():
    x = np.random.default_rng(0).normal(size=100) + np.repeat([0, 10], 50)
    fits = app.fit_densities(x)
    assert fits.held_out["parzen"] > fits.held_out["bayes"] + 0.5
    assert fits.density["ml"] == pytest.approx(stats.norm.pdf(fits.at, x.mean(), x.std()))
