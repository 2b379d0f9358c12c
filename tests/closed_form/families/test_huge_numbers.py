"""A number that no float can hold is refused as too large, wherever it stands."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import bothways as bw
from bothways import applications as app

USES = {
    "prior": lambda n: bw.Beta(n, 1),
    "problem file": lambda n: bw.Problem.from_dict(
        {"family": "coin", "prior": {"a": n, "b": 1}, "data": {"flips": "HT"}}
    ),
    "trials": lambda n: bw.coin(successes=1, trials=n),
    "measurements": lambda n: bw.normal([1.5, n, 2]),
    "masked": lambda n: bw.normal(np.ma.array([1.5, n, 2], dtype=object)),
    "counts": lambda n: bw.poisson([1, n]),
    "table": lambda n: bw.mvnormal([[1, 2], [n, 4]]),
    "hypotheses": lambda n: app.weigh_hypotheses([1, 1], log_likelihood=[0, n]),
    "ranking": lambda n: app.rank_films([n, 2], [1, 1]),
}
HUGE = {
    "int": 10**400,
    "negative": -(10**400),
    "too long to print": 10**5000,
    "text": "1" + "0" * 400,
    "decimal": Decimal("1e400"),
    "fraction": Fraction(10**400),
}


@pytest.mark.parametrize("kind", HUGE)
@pytest.mark.parametrize("use", USES)
def test_a_huge_number_is_called_too_large(use, kind):
    with pytest.raises(ValueError, match=r"= -?1e\+(400|5000) is too large"):
        USES[use](HUGE[kind])


def test_infinity_is_not_called_too_large():
    with pytest.raises(ValueError, match="must be finite"):
        bw.normal(["1", "inf"])
