"""closed_form/<family>.py holds a derivation and its formulas, and is the code that runs."""

import ast
import inspect
import math
from importlib import import_module

import mpmath
import numpy as np
import pytest

import bothways as bw
from bothways.closed_form import coin, normal, pareto
from bothways.closed_form.distributions.base import as_tuple
from bothways.comparisons.catalog import NAMES, find_family

PLUMBING = {"families", "data", "validate", "columns", "family", "rate", "priors"}


def formulas(name):
    return import_module(f"bothways.closed_form.{name.replace('-', '_')}")


@pytest.mark.parametrize("name", NAMES)
def test_a_file_of_formulas_begins_with_update_and_has_no_plumbing(name):
    tree = ast.parse(inspect.getsource(formulas(name)))
    assert "\n\nModel: " in ast.get_docstring(tree)
    code = [node for node in tree.body[1:] if not isinstance(node, ast.Import | ast.ImportFrom)]
    assert all(isinstance(node, ast.FunctionDef) for node in code)
    assert code[0].name == "update"
    for node in ast.walk(tree):
        assert not isinstance(node, ast.Raise)
        if isinstance(node, ast.Import | ast.ImportFrom):
            path = ".".join([getattr(node, "module", ""), *(alias.name for alias in node.names)])
            assert not PLUMBING & set(path.split("."))


@pytest.mark.parametrize("name", NAMES)
def test_the_evidence_does_not_use_the_posteriors_density(name, monkeypatch):
    """If it did, an error in that density would cancel from the check against PyMC."""
    family, rng = find_family(name), np.random.default_rng(1)
    prior = family.closed_form.random_prior(rng, 1.0)
    truth = [draws[0] for draws in as_tuple(prior.sample(1, rng))]
    data = family.observe(**family.closed_form.simulate(rng, 6, *truth))
    problem, logpdf = bw.Problem.of(family, data, prior), type(prior).logpdf

    def unless_posterior(self, *values):
        assert self != problem.posterior
        return logpdf(self, *values)

    monkeypatch.setattr(type(prior), "logpdf", unless_posterior)
    assert np.isfinite(problem.log_evidence())


def test_the_formulas_take_plain_numbers():
    assert coin.update(bw.Beta(2, 3), heads=2, tails=1) == bw.Beta(4, 4)
    # Heads, heads and tails, each with its probability given the flips before it.
    assert math.exp(coin.log_evidence(bw.Beta(2, 3), 2, 1)) == pytest.approx(2 / 5 * 3 / 6 * 3 / 7)
    assert pareto.update(bw.Gamma(2, 3), n=4, sum_of_logs=1.5) == bw.Gamma(6, 4.5)
    after = normal.update(bw.NormalInverseGamma(1, 2, 3, 4), n=2, mean=5, squares=8)
    assert after == bw.NormalInverseGamma(3, 4, 4, 16)


def test_a_surplus_parameter_is_not_taken_for_a_statistic():
    with pytest.raises(TypeError):
        bw.coin("HHT").log_likelihood(0.5, 7)


@pytest.mark.parametrize(
    "combine",
    [
        lambda x: bw.poisson(x, prior=bw.Gamma([1, 2], 3)),
        lambda x: bw.normal(x, prior=bw.NormalInverseGamma([0, 1], 1, 2, 3)),
        lambda x: bw.die(counts=x, prior=bw.Dirichlet(x[:2])),
        lambda x: bw.coin(x % 2, prior=bw.Mixture([bw.Beta([1, 2], 3), bw.Beta([4, 5], 6)])),
        lambda x: bw.normal_mean(x[:2], var=2).update(x),
        lambda x: bw.die(counts=x[:2]).update(counts=x),
    ],
)
def test_arrays_of_two_and_of_three_problems_do_not_combine(combine):
    with pytest.raises(ValueError, match=r"shapes do not match: \(2,\) and \(3,\)"):
        combine(np.arange(1, 13).reshape(3, 4))


def test_the_evidence_is_finite_when_the_data_dwarf_the_priors_scale():
    """S/β overflows a float here. With one observation, the evidence is a Student t density."""
    x, alpha, beta = mpmath.mpf(1e99), 2, mpmath.mpf(1e-200)
    gammas = mpmath.gamma(alpha + 0.5) / mpmath.gamma(alpha)
    density = gammas / mpmath.sqrt(2 * mpmath.pi * beta) * (1 + x**2 / (2 * beta)) ** -(alpha + 0.5)
    variance = bw.normal_variance([1e99], mu=0, prior=bw.InverseGamma(alpha, 1e-200))
    assert variance.log_evidence() == pytest.approx(float(mpmath.log(density)), rel=1e-14)
    # A predictor of 0 leaves only the noise, so this is the same problem.
    line = bw.regression([[0]], [1e99], prior=bw.MvNormalInverseGamma(0, 1, alpha, 1e-200))
    assert line.log_evidence() == pytest.approx(float(mpmath.log(density)), rel=1e-14)
