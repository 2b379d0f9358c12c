"""Labelled fields are never paired by position against their labels."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bothways as bw
from bothways.closed_form.distributions import NegativeBinomial
from bothways.closed_form.priors.reading import read_prior

FIRST, SECOND = pd.Series([0.2, 0.5, 0.6]), pd.Series([2.0, 3.0, 9.0])


@pytest.mark.parametrize(
    "make",
    [
        bw.Beta,
        bw.Gamma,
        bw.Normal,
        NegativeBinomial,
        bw.NormalInverseGamma.from_peak,
        lambda a, b: bw.NormalInverseGamma(a, 1, 2, b),
        lambda a, b: read_prior(bw.Beta, {"mean": a, "strength": b})[0],
        lambda a, b: read_prior(bw.Gamma, {"shape": a, "scale": b})[0],
    ],
)
def test_series_must_share_an_index(make):
    assert make(FIRST, SECOND) == make(FIRST.to_numpy(), SECOND.to_numpy())
    with pytest.raises(ValueError, match="same index in different orders"):
        make(FIRST, SECOND[::-1])


def test_a_labelled_mean_refuses_columns_in_another_order():
    normal = bw.MvNormal(pd.Series({"height": 170.0, "weight": 60.0}), [100, 25])
    frame = pd.DataFrame({"height": [160.0, 175.0], "weight": [55.0, 70.0]})
    expected = stats.multivariate_normal([170, 60], np.diag([100, 25])).logpdf(frame)
    assert normal.logpdf(frame) == pytest.approx(expected)
    with pytest.raises(ValueError, match="mu0 is in the order height, weight"):
        normal.logpdf(frame[["weight", "height"]])
