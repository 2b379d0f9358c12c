"""A PyMC model that cannot be read as a statement. Its own log density gives the verdict."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy as sp
from sympy import Expr

from bothways.closed_form.types import Array
from bothways.comparisons.engine.observed import data_terms
from bothways.comparisons.plain import plain
from bothways.comparisons.process import using_pymc
from bothways.derivations.stated.states import State, Trial, draw
from bothways.derivations.stated.subject import Subject, Target
from bothways.notation.expressions import Name, Size
from bothways.notation.laws import Law
from bothways.notation.statement import Inputs, Quantity, Statement, Variable

type LogDensity = Callable[[State], float]


@dataclass(frozen=True, eq=False, kw_only=True)
class _PymcTarget(Target):
    at: LogDensity

    def log_density(self, trial: Trial, values: Array) -> tuple[Array, Array]:
        logs = np.array([self.at({**trial.state, self.variable.name: x}) for x in values])
        return logs, 1e3 * np.abs(logs)

    @property
    def derived(self) -> None:
        return None

    def depends_on(self, other: Variable) -> bool:
        return True


@dataclass(frozen=True, eq=False, kw_only=True)
class PymcSubject(Subject):
    """Its statement gives only each variable's shape and support. Its data are never varied."""

    at: LogDensity
    start: State

    def target(self, variable: Variable, without: Collection[Variable] = ()) -> Target:
        return _PymcTarget(variable, (), at=self.at)

    def solved(self, inputs: Inputs, *, strict: bool = False) -> None:
        return None

    def draw_trial(
        self,
        rng: np.random.Generator,
        varied: frozenset[str],
        digits: int,
        sizes: Mapping[Expr, int],
        likely: bool,
    ) -> Trial | None:
        """Move each variable from PyMC's starting point, as far as the density stays above zero."""
        state = dict(self.start)
        for variable in self.statement.parameters:
            now = state[variable.name]
            for share in (1, 0.3, 0.03, 1e-3):
                step = share * (draw(variable, self.inputs, rng) - now)
                if variable.law.signature.discrete:
                    step = np.where(
                        share == 1,
                        step,
                        rng.integers(-1, 2, now.shape) * (rng.random(now.shape) < 3 * share),
                    )
                if np.isfinite(self.at(state | {variable.name: now + step})):
                    state[variable.name] = np.asarray(now + step)
                    break
        return (
            Trial(self.inputs, state, True) if np.isfinite(self.at(state)) and not sizes else None
        )

    def problem_file(self, inputs: Inputs) -> dict[str, Any]:
        return {"data": plain(inputs.values)}


def pymc_subject(model: Any, notation: str | None) -> PymcSubject:
    with using_pymc():
        from pymc.model.transform.conditioning import remove_value_transforms

        plain_model = remove_value_transforms(model)
        terms = [*plain_model.free_RVs, *data_terms(plain_model)]
        logp = plain_model.compile_logp(terms, mode="FAST_COMPILE")
        values = model.replace_rvs_by_values(model.free_RVs)
        first = model.compile_fn(
            values, inputs=model.value_vars, mode="FAST_COMPILE", on_unused_input="ignore"
        )
        starts = first(model.initial_point(random_seed=0))
        data = {each.name: each.get_value() for each in model.data_vars}
        data |= {
            rv.name: model.rvs_to_values[rv].eval(mode="FAST_COMPILE") for rv in model.observed_RVs
        }
    kinds = {rv.name: rv.dtype for rv in model.free_RVs}
    start = {
        name: np.asarray(value, dtype=float) for name, value in zip(kinds, starts, strict=True)
    }
    given = {name: np.asarray(value, dtype=float) for name, value in data.items()}

    def at(state: State) -> float:
        try:
            value = float(
                logp({name: np.asarray(state[name], dtype=kinds[name]) for name in kinds})
            )
        except (IndexError, np.linalg.LinAlgError):  # an impossible value may be no index either
            return -np.inf
        return value if np.isfinite(value) else -np.inf

    # Axes of the same length are taken to be the same axis.
    sizes: dict[int, Size] = {}
    for name, value in (given | start).items():
        for axis, length in enumerate(value.shape):
            sizes.setdefault(length, Size(f"len({name}{'[1]' * axis})"))
    symbols = {
        name: Name(name, tuple(sizes[n] for n in v.shape)) for name, v in (given | start).items()
    }
    lines: list[Variable | Quantity] = [
        Variable.of(symbols[rv.name], (), _support(model, rv, symbols[rv.name]))
        for rv in model.free_RVs
    ]
    observed = {rv.name for rv in model.observed_RVs}
    lines += [Variable.of(symbols[name], (), Law("Flat", {}), observed=True) for name in observed]
    statement = Statement(
        tuple(lines), tuple(symbols[name] for name in given if name not in observed)
    )
    inputs = Inputs(given, {size: length for length, size in sizes.items()})
    return PymcSubject(
        statement, inputs, notation, "PyMC model", frozenset(given), at=at, start=start
    )


def _support(model: Any, variable: Any, symbol: Name) -> Law:
    """A law with at least the variable's support, from its type and its transform."""
    transform, op = getattr(model.rvs_to_transforms.get(variable), "name", ""), variable.owner.op
    if variable.dtype.startswith("int"):
        if op.name == "categorical":
            count = int(op.dist_params(variable.owner)[0].shape[-1].eval(mode="FAST_COMPILE"))
            return Law("DiscreteUniform", {"lower": sp.S.Zero, "upper": sp.Integer(count - 1)})
        return (
            Law("Bernoulli", {"p": sp.S.Half})
            if op.name == "bernoulli"
            else Law("DiscreteDensity", {"density": sp.S.One})
        )
    if transform == "simplex":
        return Law("Dirichlet", {"alpha": Name(symbol.name, symbol.lengths[-1:])})
    if getattr(op, "ndim_supp", 0) == 2:
        return Law("Wishart", {"df": sp.S.One, "scale": Name(symbol.name, symbol.lengths[-2:])})
    ends = {"log": {"lower": sp.S.Zero}, "logodds": {"lower": sp.S.Zero, "upper": sp.S.One}}
    return Law("Flat", ends.get(transform, {}))
