"""Run nutpie's NUTS, or PyMC's slice sampler, on a model's density in chart coordinates."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numba
import numpy as np
import nutpie
import pyarrow
import pymc as pm
import pytensor
import pytensor.tensor as pt
from nutpie.compiled_pyfunc import from_pyfunc
from pytensor.gradient import DisconnectedType
from pytensor.graph import Apply, Op
from pytensor.link.numba.dispatch import numba_funcify

from bothways.comparisons.engine.chart import Chart, fold, unfold
from bothways.comparisons.engine.compiled import Array, Goal
from bothways.comparisons.engine.rewrites import compiling
from bothways.comparisons.engine.symbolic import Tensor
from bothways.comparisons.engine.target import Target

type Method = Literal["NUTS", "NUTS with small steps", "slice"]

TUNE = 150
"""Few tuning steps are needed, as the chart has already found the scale."""

SLOTS = 12
"""nutpie's native code has a fixed dimension. A model whose dimension varies, like the die's, is
padded to this many with independent Normals, so that it too is compiled only once."""

_STATISTICS = {"diverging": "diverging", "energy": "energy", "depth": "tree_depth"}
_STATISTICS |= {"step_size": "step_size", "n_steps": "n_steps"}


@dataclass(frozen=True, eq=False)
class Chains:
    z: Array
    """Shaped (chain, draw, axis)."""
    statistics: dict[str, Array]


def run_chains(
    target: Target, chart: Chart, method: Method, draws: int, chains: int, seed: int, native: bool
) -> Chains:
    """With `native`, NUTS calls the density with no Python in between.

    That takes two seconds to set up, once, and then runs ten times as fast. The draws are the same.
    """
    n = len(chart.centre)
    density = _chart_density(target.compiled.gradient.call)
    arguments = (*chart, *target.gradient_arguments(Goal.SAMPLE))
    if method == "slice":
        return _slice(_wrap(lambda z: density(z, *arguments), (), n), draws, chains, seed)

    width = max(n, SLOTS) if target.compiled.coordinates.shapes else n

    def start(seed: int) -> Array:
        return np.random.default_rng(seed).uniform(-2, 2, width)

    samplers = target.compiled.samplers
    if native and width <= SLOTS and width not in samplers:
        model = _wrap(_chart_density(_by_address(target.compiled.gradient.call)), arguments, width)
        with compiling():
            samplers[width] = nutpie.compile_pymc_model(model, freeze_model=False)
    if width in samplers:
        sampler = samplers[width].with_data(**{f"data{i}": a for i, a in enumerate(arguments)})
        sampler, cores = replace(sampler, initial_point_func=start), None
    else:
        sampler, cores = _python_sampler(density, arguments, width, start), 1
    careful = method != "NUTS"
    trace = nutpie.sample(
        sampler,
        draws=draws,
        tune=TUNE * (4 if careful else 1),
        chains=chains,
        cores=cores,
        seed=seed,
        target_accept=0.97 if careful else 0.8,
        maxdepth=7 if careful else 6,
        store_unconstrained=True,
        return_raw_trace=True,  # building a DataTree takes longer than the sampling
        progress_bar=False,
        blocking=False,  # a blocking call swallows Ctrl-C, and returns the draws so far
    ).wait()
    tables = trace.get_arrow_trace()[1]
    z = _column(tables, "unconstrained_draw").reshape(chains, -1, width)[:, -draws:, :n]
    return Chains(z, {new: _column(tables, old)[:, -draws:] for old, new in _STATISTICS.items()})


def _by_address(function: Any) -> Any:
    """Have Numba call the machine code that exists, rather than inline and compile it again."""
    (compiled,) = function.overloads.values()
    pointer = numba.types.CompileResultWAP(compiled)
    return numba.njit(lambda *arguments: pointer(arguments))


def _chart_density(model: Callable[..., Any]) -> Callable[..., tuple[float, Array]]:
    def density(
        z: Array, knots: Array, starts: Array, centre: Array, basis: Array, *inputs: Array
    ) -> tuple[float, Array]:
        u, slopes, bends = unfold(z, knots, starts, centre, basis)
        logp, gradient = model(u, *inputs)
        return fold(z, logp, gradient, slopes, bends, basis)  # type: ignore[no-any-return]

    return density


class _Density(Op):  # type: ignore[misc]
    """A ready-made log density and gradient, as one node of a PyMC model."""

    def __init__(self, density: Callable[..., tuple[float, Array]]) -> None:
        self.density = density

    def make_node(self, *inputs: Tensor) -> Apply:
        return Apply(self, inputs, [pt.dscalar(), inputs[0].type()])

    def perform(self, node: Apply, inputs: list[Array], outputs: list[list[Array]]) -> None:
        outputs[0][0], outputs[1][0] = map(np.asarray, self.density(*inputs))

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [[i == 0, False] for i in range(len(node.inputs))]

    def pullback(self, inputs: list[Tensor], outputs: list[Tensor], seeds: list[Tensor]) -> Any:
        return [seeds[0] * outputs[1], *(DisconnectedType()() for _ in inputs[1:])]


@numba_funcify.register(_Density)  # type: ignore[untyped-decorator]
def _density_in_numba(op: _Density, **_: Any) -> Any:
    density = numba.njit(op.density)

    def as_arrays(*inputs: Array) -> tuple[Array, Array]:
        value, gradient = density(*inputs)
        return np.asarray(value), gradient

    return numba.njit(as_arrays)


def _wrap(density: Callable[..., Any], arguments: tuple[Array, ...], width: int) -> pm.Model:
    with pm.Model(model=None) as model:
        data = [pytensor.shared(value, name=f"data{i}") for i, value in enumerate(arguments)]
        pm.Potential("density", _Density(density)(pm.Flat("z", shape=width), *data)[0])
    return model


def _python_sampler(
    density: Callable[..., Any], arguments: tuple[Array, ...], width: int, start: Callable[..., Any]
) -> Any:
    return from_pyfunc(
        width,
        make_logp_fn=lambda: lambda z: density(z, *arguments),
        make_expand_fn=lambda *seeds: lambda z: {},
        expanded_dtypes=[],
        expanded_shapes=[],
        expanded_names=[],
        make_initial_point_fn=start,
    )


def _slice(model: pm.Model, draws: int, chains: int, seed: int) -> Chains:
    rng = np.random.default_rng(seed)
    (width,) = model["z"].type.shape
    z = np.empty((chains, TUNE + draws, width))
    point = {"z": np.zeros(width)}
    step = pm.Slice(
        model=model,
        w=2.0,
        tune=False,
        rng=rng,
        initial_point=point,
        compile_kwargs={"mode": "FAST_COMPILE"},
    )
    for chain in z:
        point = {"z": rng.uniform(-2, 2, width)}
        for row in chain:
            point, _ = step.step(point)
            row[:] = point["z"]
    return Chains(z[:, TUNE:], {})


def _column(tables: list[Any], name: str) -> Array:
    columns = [pyarrow.array(table.column(name)) for table in tables]
    flat = [column.flatten() if hasattr(column, "flatten") else column for column in columns]
    return np.array([column.to_numpy(zero_copy_only=False) for column in flat])
