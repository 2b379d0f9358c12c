"""A tape must give what PyTensor's own Python backend gives for the same graph."""

import json
from pathlib import Path

import numpy as np
import pytensor
import pytensor.tensor as pt
import pytest
from pytensor.compile.ops import wrap_py

import bothways as bw
from bothways.comparisons.catalog import catalog
from bothways.comparisons.engine.adaptive.fit import adaptive
from bothways.comparisons.engine.adaptive.pilot import with_sites
from bothways.comparisons.engine.compiled import GOAL, Goal
from bothways.comparisons.engine.fit import Fit
from bothways.comparisons.engine.flat import Batched, Flat
from bothways.comparisons.engine.functions import needs_of, values_of
from bothways.comparisons.engine.tape import tape
from bothways.comparisons.engine.target import Target
from bothways.comparisons.process import using_pymc
from bothways.comparisons.simulation import random_problem
from bothways.comparisons.stated.pymc_side import target_of

CASES = json.loads((Path(__file__).parents[2] / "stated_cases.json").read_text(encoding="utf-8"))
U, X, K = pt.dvector("u"), pt.dmatrix("x"), pt.lvector("k")
SQUARE = U[:4].reshape((2, 2)) @ U[:4].reshape((2, 2)).T + pt.eye(2)

GRAPHS = {
    "broadcasting": lambda: pt.exp(U[:3] * X) / (1 + U[3:, None].sum() ** 2),
    "sums along each axis": lambda: (X * U[:3]).sum(axis=0) * (X * U[3:]).mean(axis=1).sum(),
    "an empty sum": lambda: pt.exp(U[6:]).sum() + U[6:].prod() + U[0],
    "extremes": lambda: pt.logsumexp(X * U[0], axis=1) + U.max() - U.min(),
    "conditions": lambda: pt.switch(pt.all(U > -9) & (U > 0) | pt.eq(K[0], 7), U**3, -U),
    "a repeated index": lambda: pt.sin(U[K]) * K,
    "a mask from the data": lambda: U[:5][K > 1] ** 2,
    "setting and adding": lambda: (U**2)[1:3].set(U[4:])[::2].inc(U[:3])[K].inc(U[0]),
    "joining": lambda: pt.concatenate([U[::-1], pt.stack([U[0], 2.5]), pt.repeat(U[:2], 2)]) ** 2,
    "special functions": lambda: pt.gammaln(3 + U**2) + pt.erfcx(U) + pt.softplus(U),
    "running sums": lambda: pt.cumsum(X * U[:3], axis=1) ** 2,
    "integers": lambda: U * (pt.abs(9 * U).astype("int64") % 4) + pt.floor(U) + K[0] // 2,
    "two indices": lambda: (X * U[:3])[K * 0, K % 3] ** 2,
    "a Cholesky factor": lambda: pt.log(pt.diag(pt.linalg.cholesky(SQUARE))),
    "solving": lambda: pt.linalg.solve(SQUARE, U[4:]) * pt.linalg.det(SQUARE),
    "a stack of matrices": lambda: pt.linalg.cholesky(SQUARE * pt.exp(X[0])[:, None, None]),
}


@pytest.fixture(autouse=True)
def _as_in_compare():
    with using_pymc():
        yield


def data(rng, rows=4):
    return {X: rng.normal(size=(rows, 3)), K: rng.integers(0, 4, 5)}


def by_python(flat, inputs):
    needs = needs_of([flat.point], flat.outputs)
    values = zip(needs, values_of(needs, inputs), strict=True)
    constants = {variable: variable.type.make_constant(value) for variable, value in values}
    outputs = pytensor.graph.clone_replace(list(flat.outputs), constants)
    f = pytensor.function([flat.point], outputs, pytensor.compile.Mode("py", "minimum_compile"))
    return lambda u: np.concatenate(f(u), axis=None)


def assert_same(flat, inputs, points):
    bound, expected = flat.bound(points.shape[1], inputs), by_python(flat, inputs)
    assert bound.function is tape.play
    with np.errstate(all="ignore"):
        wanted = np.array([expected(u) for u in points])
    assert np.isfinite(wanted).all()
    np.testing.assert_allclose(bound(points[0]), wanted[0], rtol=1e-9, atol=1e-9)
    np.testing.assert_allclose(bound.each_row(points, len(wanted[0])), wanted, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("name", GRAPHS)
def test_values_and_gradients_are_pytensors_for_any_data(name):
    value, rng = GRAPHS[name](), np.random.default_rng(0)
    flat = Flat(U, [value, pt.grad(pt.sin(value).sum(), U)])
    for rows in (4, 4, 1):  # new numbers and indices, and then a new shape
        assert_same(flat, data(rng, rows), rng.normal(size=(3, 6)))


@pytest.mark.parametrize("family", catalog(), ids=lambda family: family.name)
def test_every_family_is_played_from_a_tape(family):
    rng = np.random.default_rng(0)
    problem = random_problem(family, 8, rng)
    target = Target.of_recipe(family.recipe, problem.parameters, problem.model_arguments())
    fit = Fit.of(target)
    centre = fit.transport_map.centre
    inputs = {**fit.target.inputs, GOAL: np.array(float(Goal.SAMPLE.value))}
    assert_same(target.compiled.gradient, inputs, centre + rng.normal(0, 1e-3, (2, len(centre))))


@pytest.mark.parametrize("case", [c for c in CASES if "expect" in c], ids=lambda case: case["id"])
def test_every_worked_case_is_played_from_a_tape(case):
    problem, rng = bw.Problem.from_dict(case["problem"]), np.random.default_rng(0)
    target = adaptive(target_of(problem.model(), problem.parameters))
    centring = target.compiled.coordinates
    n, points = centring.continuous, np.tile(centring.origin, (2, 1))
    points[:, :n] += rng.normal(0, 0.1, (2, n))
    inputs = with_sites(target, centring, rng.random((2, n))).inputs | {GOAL: np.array(0.0)}
    assert_same(target.compiled.gradient, inputs, points)


@wrap_py(itypes=[pt.dvector], otypes=[pt.dvector])
def doubled(x):
    return 2 * x


@pytest.mark.parametrize(
    ("graph", "rows"),
    [
        pytest.param(lambda: pt.exp(X * U[0]).sum(), tape.MAX_CELLS // 6, id="too large"),
        pytest.param(lambda: U[U > 0].sum(), 2, id="a shape that depends on the point"),
        pytest.param(
            lambda: U[(U[0] > 0).astype("int64")], 2, id="an index that depends on the point"
        ),
        pytest.param(lambda: doubled(U), 2, id="the user's own Python"),
    ],
)
def test_what_no_tape_can_hold_is_compiled(graph, rows):
    flat, rng = Flat(U, [graph()]), np.random.default_rng(0)
    inputs, points = data(rng, rows), rng.normal(size=(3, 6))
    bound, wanted = flat.bound(6, inputs), np.array([*map(by_python(flat, inputs), points)])
    assert bound.function is not tape.play
    np.testing.assert_allclose(bound.each_row(points, wanted.shape[1]), wanted, rtol=1e-10)


@pytest.mark.parametrize("rows", [2, 2000])
@pytest.mark.parametrize("draws", [0, 700])
def test_a_batch_keeps_its_shapes_and_types(rows, draws):
    count, rng = pt.lscalar(), np.random.default_rng(0)
    inputs, u, counts = data(rng, rows), rng.normal(size=(draws, 3)), rng.integers(9, size=draws)
    products, following, total = Batched([U, count], [X * U, count + 1, X.sum()])(inputs, u, counts)
    np.testing.assert_array_equal(products, inputs[X] * u[:, None], strict=True)
    np.testing.assert_array_equal(following, counts + 1, strict=True)
    np.testing.assert_allclose(total, np.full(draws, inputs[X].sum()), strict=True)
