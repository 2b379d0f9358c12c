"""`solve`: its JSON, its notes and its page."""

import json
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bothways as bw

NIG = bw.NormalInverseGamma
UNIT = NIG(0, 1, 1, 1)
THOUSANDS = np.random.default_rng(0).normal(-2000, 300, 2000)

sizes = st.one_of(st.sampled_from([0.5, 1, 2]), st.floats(-60, 60).map(lambda e: 10**e))
counts = st.one_of(st.integers(0, 3), st.integers(0, 10**14))
EXTREME = st.one_of(
    st.builds(
        lambda h, t, a, b: bw.coin(successes=h, trials=h + t, prior=bw.Beta(a, b)),
        *(counts, counts, sizes, sizes),
    ),
    st.builds(
        lambda c, alpha: bw.die(counts=c, prior=bw.Dirichlet(alpha)),
        *(st.lists(counts, min_size=2, max_size=4), sizes),
    ),
    st.builds(bw.normal, st.lists(sizes, max_size=3), prior=st.builds(NIG, *[sizes] * 4)),
    st.builds(
        lambda serials, again, power: bw.tank(serials, replacement=again, prior={"power": power}),
        st.lists(counts.map(lambda n: n + 1), min_size=2, max_size=4, unique=True),
        *(st.booleans(), st.floats(0, 5)),
    ),
)
REASONS = {
    "ml": "no ML",
    "map": "no MAP",
    "mean": "The mean",
    "sd": "The sd",
    "median": "quantiles",
    "interval": "quantiles",
    "hdi": "no HDI",
}


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(EXTREME)
def test_every_null_has_a_reason_and_every_interval_its_order(problem):
    solution = bw.solve(problem)
    result = json.loads(json.dumps(solution.to_dict(), allow_nan=False))
    notes = " ".join(result["notes"])
    for summary in result["parameters"].values():
        for quantity, reason in REASONS.items():
            assert "null" not in json.dumps(summary[quantity]) or reason in notes
    assert None not in result["predictive"]["bayes"]
    assert (result["log_evidence"] is None) == (not problem.prior.proper) == ("evidence" in notes)
    for summary in solution.parameters.values():
        low, high = summary["interval"].T
        assert np.all((low <= summary["median"]) & (summary["median"] <= high))


@pytest.mark.parametrize(
    ("problem", "parameter", "quantity"),
    [
        (bw.coin(""), "theta", "ml"),
        (bw.coin(""), "theta", "hdi"),
        (bw.die(counts=[3, 1, 0], prior=bw.Dirichlet(0.5)), "p", "map"),
        (bw.normal([1, 2]), "mu", "mean"),
        (bw.tank([3, 9, 4]), "theta", "sd"),
    ],
)
def test_what_does_not_exist_is_null(problem, parameter, quantity):
    result = bw.solve(problem).to_dict()
    assert result["parameters"][parameter][quantity] is None
    assert any(REASONS[quantity] in note for note in result["notes"])


def conflict(problem):
    return any("conflict" in note for note in bw.solve(problem).notes)


@pytest.mark.parametrize(
    "problem",
    [
        *(bw.normal(THOUSANDS[:n], prior=UNIT) for n in (1, 20, 2000)),
        bw.normal(THOUSANDS[:50] / 1e7, prior=UNIT),
        bw.coin(successes=2, trials=100, prior=bw.Beta(80, 20)),
        bw.coin("T" * 40, prior=bw.Beta(1e9, 1e9)),
        bw.die(counts=[90, 5, 5], prior=bw.Dirichlet(100)),
        bw.tank([3, 9, 4, 7, 1], prior=bw.PowerLaw(lower=5000, upper=6000)),
    ],
    ids=str,
)
def test_a_prior_on_the_wrong_scale_gets_a_note(problem):
    assert conflict(problem)


@pytest.mark.parametrize(
    "problem",
    [
        *(
            bw.coin(successes=h, trials=10**6, prior=bw.Beta(a, a))
            for h in (0, 3)
            for a in (1e-6, 0.5, 1)
        ),
        bw.coin("HHT", prior=bw.Beta(1e-4, 1)),
        bw.die(counts=[5, 12, 23, 0, 2, 8], prior=bw.Dirichlet(1e-6)),
        *(bw.normal(THOUSANDS[:n], prior=NIG(0, 1e-6, 1e-6, 1e-6)) for n in (2, 3, 2000)),
        bw.tank([60], prior=bw.PowerLaw(upper=10**12)),
        bw.tank([19, 40, 42, 60], prior=bw.PowerLaw(upper=10**12)),
        bw.tank([10**9], prior=bw.PowerLaw(1, upper=10**12)),
        bw.poisson([500, 520], prior=bw.Gamma(1e-3, 1e-3)),
        bw.poisson([5, 2], prior=bw.Gamma(1e-6, 1e-6)),
        *(example.problem for example in bw.examples() if example.family),
    ],
    ids=str,
)
def test_a_vague_or_a_sound_prior_gets_none(problem):
    assert not conflict(problem)


def test_a_large_die_shows_its_largest_faces_and_keeps_them_all():
    counts = np.random.default_rng(0).poisson(3, 10**5)
    counts[776] = 5000
    solution = bw.solve(bw.die(counts=counts))
    assert "p[777]" in repr(solution)
    assert len(repr(solution).splitlines()) < 80
    one = bw.Beta(5001, counts.sum() + 10**5 - 5001)
    assert solution.to_dict()["parameters"]["p"]["hdi"][776] == pytest.approx(one.hdi())


def test_the_page_resolves_a_narrow_posterior_and_escapes_labels():
    assert "1000000000.002" in repr(bw.solve(bw.normal(1e9 + np.array([1, 2, 3, 2, 2]) / 1000)))
    assert "&lt;b&gt;" in bw.solve(bw.die(["<b>", "x"]))._repr_html_()


def test_labels_have_a_column_of_their_own_in_jupyter():
    cells = re.findall(r"<span[^>]*>([^<]*)</span>", bw.solve(bw.coin("HHT"))._repr_html_())
    assert [cell.strip() for cell in cells[2:]] == ["Posterior", "Beta(a=3, b=2)"]
