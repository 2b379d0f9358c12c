"""Each model's file holds the textbook model alone, and that is the model that is sampled."""

import ast
from pathlib import Path

import numpy as np
import pymc as pm
import pytest
from pymc.model.transform.conditioning import remove_value_transforms
from scipy import stats

import bothways as bw
from bothways import models
from bothways.comparisons.catalog import NAMES, find_family
from bothways.comparisons.simulation import random_problem
from bothways.models import coin, tank, uniform
from bothways.models.recipe import Recipe, accepted_by
from bothways.models.recipes import improper
from bothways.models.recipes.mixture import mixed

FILES = {path.stem: path for path in Path(models.__file__).parent.glob("*.py")}


def log_density(model, **point):
    return remove_value_transforms(model).compile_logp(mode="FAST_COMPILE")(point)


@pytest.mark.parametrize("name", sorted(FILES.keys() - {"__init__", "recipe", "types"}))
def test_a_file_defines_only_its_model(name):
    _, *statements = ast.parse(FILES[name].read_text(encoding="utf-8")).body
    (function,) = (s for s in statements if not isinstance(s, ast.Import | ast.ImportFrom))
    assert function.name == "model"
    assert ast.get_docstring(function)


@pytest.mark.parametrize("name", NAMES)
def test_a_recipe_names_the_textbook_model(name):
    assert find_family(name).recipe.model.__module__ == f"bothways.models.{name.replace('-', '_')}"


@pytest.mark.parametrize("name", ["tank", "uniform", "hypergeometric", "exponential", "weibull"])
@pytest.mark.parametrize("seed", range(2))
def test_an_adjusted_model_has_the_textbooks_density(name, seed):
    problem = random_problem(find_family(name), 6, np.random.default_rng(seed))
    recipe = problem.family.recipe
    arguments = recipe.arguments(problem.prior.to_dict(), problem.data.as_given())
    textbook = recipe.model(**accepted_by(recipe.model, arguments))
    (value,) = problem.posterior.sample(1, seed=0)
    point = {problem.parameters[0]: int(value) if problem.posterior.discrete else value}
    expected = problem.posterior.logpdf(value) + problem.log_evidence()
    for model in textbook, problem.model():
        assert log_density(model, **point) == pytest.approx(expected)


def two_coins(heads, trials, a, b):
    with coin.model(heads, trials, a, b) as model:
        pm.Bernoulli("extra", p=model["theta"], observed=[1])
    return model


@pytest.mark.parametrize(
    ("prior", "density"),
    [
        ({"a": 2, "b": 3}, stats.beta(2, 3).pdf(0.3)),
        ({"a": 0, "b": 0}, 1 / (0.3 * 0.7)),
        (
            {"components": [{"a": 2, "b": 3}, {"a": 5, "b": 1}], "weights": [0.25, 0.75]},
            stats.beta([2, 5], [3, 1]).pdf(0.3) @ [0.25, 0.75],
        ),
    ],
)
def test_weights_apply_to_the_first_of_several_observed_variables(prior, density):
    recipe = Recipe(
        model=two_coins,
        arguments=improper.arguments,
        per_observation=("heads", "trials"),
        improper_prior=lambda a, b: improper.beta("theta", a, b),
        unseen=None,
    )
    recipe = mixed(recipe) if "components" in prior else recipe
    model = recipe.build(prior, {"heads": np.array([2]), "trials": np.array([5]), "weights": 4})
    expected = np.log(density * stats.binom(5, 0.3).pmf(2) ** 4 * 0.3)
    assert log_density(model, theta=0.3) == pytest.approx(expected)


def test_a_builder_gets_the_textbooks_arguments_and_others_that_it_names():
    given = {}

    def builder(start, **arguments):
        given.update(arguments)
        return tank.model(**arguments)

    ranks = bw.calibrate("tank", fits=3, seed=0, model=builder).ranks
    assert given.keys() == {"serials", "taken", "power", "lower", "upper"}
    assert ranks["PyMC"]["theta"] == pytest.approx(ranks["closed form"]["theta"], abs=0.3)


def test_the_textbooks_uniform_can_be_calibrated_as_a_builder():
    assert bw.calibrate("uniform", fits=100, seed=0, model=uniform.model).verdict == "agree"
