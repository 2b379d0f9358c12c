"""What a family must not guess: a die's faces, whether a tally is data, and companion values."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

import bothways as bw

ROLLS = [1, 3, 3, 6, 2]
SERIES = pd.Series(ROLLS, name="k")


@pytest.mark.parametrize(
    "data",
    [
        {"rolls": ROLLS},
        {"rolls": "13362"},
        {"rolls": np.array(ROLLS, dtype=float)},
        {"counts": SERIES.value_counts()},
        {"counts": SERIES.groupby(SERIES).size()},
        {"counts": SERIES.value_counts().to_frame()},
        {"counts": Counter(ROLLS)},
        {"counts": {"1": 1, "2": 1, "3": 2, "6": 1}},
    ],
)
def test_rolls_from_1_to_6_are_of_an_ordinary_die(data):
    die = bw.die(**data)
    assert die.posterior == bw.Dirichlet([2, 2, 3, 1, 1, 2])
    assert any("six faces" in note for note in bw.solve(die).notes)
    assert bw.Problem.from_dict(die.to_dict()).posterior == die.posterior


def faces(die):
    return die.data.faces.tolist()


def test_faces_or_the_prior_say_otherwise():
    assert faces(bw.die([1, 2, 2], faces=3)) == [1, 2, 3]
    assert faces(bw.die([1, 2, 2], prior=bw.Dirichlet([1] * 4))) == [1, 2, 3, 4]
    assert faces(bw.die([1, 2, 2]).with_prior(bw.Dirichlet([1, 1]))) == [1, 2]
    assert faces(bw.die([2, 17], prior=bw.Dirichlet([1] * 20))) == list(range(1, 21))
    assert faces(bw.die(counts={1: 4, 2: 3, 3: 9})) == [1, 2, 3]
    assert faces(bw.die(counts={10: 4, 20: 0, 30: 9})) == [10, 20, 30]
    assert faces(bw.die([0, 2, 1, 1])) == [0, 1, 2]
    assert faces(bw.die([], prior=bw.Dirichlet([1, 2, 3]))) == [1, 2, 3]
    either = bw.Mixture([bw.Dirichlet(2), bw.Dirichlet([1] * 8)])
    assert faces(bw.die([1, 8], prior=either)) == list(range(1, 9))


def test_a_stored_file_keeps_its_faces():
    stored = {"family": "die", "data": {"rolls": ROLLS, "faces": [1, 2, 3, 6]}}
    assert bw.Problem.from_dict(stored).posterior == bw.Dirichlet([2, 2, 3, 2])


@pytest.mark.parametrize(
    "data", [{"rolls": [2, 17, 20]}, {"rolls": [7, 8]}, {"rolls": [0, 2]}, {"counts": {3: 1, 9: 2}}]
)
def test_other_numbers_with_gaps_need_faces(data):
    with pytest.raises(ValueError, match="Give `faces`"):
        bw.die(**data)


def test_updating_infers_the_faces_as_all_the_rolls_at_once_would():
    die = bw.die([1, 2, 2])
    assert die.update([5]).posterior == bw.die([1, 2, 2, 5]).posterior
    assert die.update(counts=[0, 0, 0, 0, 1, 0]).posterior == bw.die([1, 2, 2, 5]).posterior
    assert faces(die.update([0])) == [0, 1, 2]
    assert faces(die.update([4], faces=4)) == [1, 2, 3, 4]
    assert faces(die.update([8], faces=8)) == list(range(1, 9))
    with pytest.raises(ValueError, match="Give `faces`"):
        die.update([8])


@pytest.mark.parametrize(
    "tally",
    [
        SERIES.value_counts(),
        SERIES.value_counts().sort_index(),
        SERIES.value_counts(normalize=True),
        SERIES.value_counts().reindex(range(7), fill_value=0),
        SERIES.value_counts().to_frame(),
        SERIES.value_counts(bins=2),
        SERIES.astype(str).value_counts(),
        SERIES.to_frame().value_counts(),
        pd.Series([0, 0, 0, 1, 1, 2]).value_counts(),
        Counter(ROLLS),
    ],
)
@pytest.mark.parametrize(
    "family",
    [bw.poisson, bw.normal, bw.tank, bw.exponential, bw.coin, bw.die, bw.negative_binomial],
)
def test_a_tally_is_not_taken_for_the_observations(family, tally):
    with pytest.raises(ValueError, match="how often each came up"):
        family(tally)


def test_nor_in_an_update_or_as_the_sizes_of_groups_of_rolls():
    with pytest.raises(ValueError, match="how often each came up"):
        bw.poisson([1]).update(counts=SERIES.value_counts())
    with pytest.raises(ValueError, match="pass that as counts="):
        bw.die(SERIES.groupby(SERIES).size())


def test_counts_of_events_are_observations():
    log = pd.DataFrame({"day": [1, 1, 2, 5], "site": [*"aabc"]})
    log["date"] = pd.to_datetime(log.day, unit="D")
    table = pd.DataFrame({"count": [9, 2, 1, 1]})
    for counts in (
        log.groupby("day").size(),
        log.site.value_counts(),
        log.date.value_counts(),
        log.day.value_counts().to_numpy(),
        table["count"][1:],
        table[["count"]][1:],
    ):
        assert bw.poisson(counts).posterior == bw.Gamma(4.5, 3)


@pytest.mark.parametrize(
    ("problem", "more", "companion"),
    [
        (bw.poisson([1, 2], exposure=10), [3], {"exposure": 10}),
        (bw.poisson([1, 2], exposure=[1, 2]), [3], {"exposure": 1}),
        (bw.hypergeometric([2], draws=5, population=30), [1], {"draws": 5}),
        (bw.exponential([1, 2], censored=[0, 1]), [3], {"censored": [0]}),
        (bw.weibull([1, 2], k=2, censored=[0, 1]), [3], {"censored": [1]}),
    ],
)
def test_an_update_needs_the_companions_of_the_earlier_data(problem, more, companion):
    (name,) = companion
    with pytest.raises(ValueError, match=f"need {name}= too"):
        problem.update(more)
    assert problem.update(more, **companion).data.as_given()[name][-1] == np.ravel(companion[name])


def test_defaults_that_held_so_far_still_hold():
    assert bw.poisson([1, 2]).update([3]).posterior == bw.Gamma(6.5, 3)
    assert bw.exponential([1, 2], censored=[0, 0]).update([3]).posterior == bw.Gamma(3, 6)
