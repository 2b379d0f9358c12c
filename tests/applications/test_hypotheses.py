"""Bayes' rule over finitely many hypotheses."""

import numpy as np
import pandas as pd
import pytest

from bothways import applications as app


def test_hypotheses_update_in_steps_and_in_logs():
    prior = pd.Series({"fair": 3, "loaded": 1})
    once = app.weigh_hypotheses(prior, {"loaded": 0.5, "fair": 1 / 6})
    assert once.posterior == pytest.approx({"fair": 0.5, "loaded": 0.5})
    assert once.map == ["fair", "loaded"]
    assert once.log_evidence == pytest.approx(np.log(1 / 4))
    tiny = once.update(log_likelihood=[-5000, -5000 + np.log(3)])
    assert tiny.posterior["loaded"] == pytest.approx(0.75)
    assert once.update([0, 1]).posterior == {"fair": 0, "loaded": 1}
