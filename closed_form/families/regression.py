"""Reads and checks the data for the formulas in closed_form/regression.py."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from bothways.closed_form import regression
from bothways.closed_form.columns import length_of
from bothways.closed_form.data import tables
from bothways.closed_form.distributions import MvNormalInverseGamma, Normal
from bothways.closed_form.family import ClosedForm, Data, Remarks, count, formulas_of, log_uniform
from bothways.closed_form.numerics.triangular import first_dependence, stacked_root, table_root
from bothways.closed_form.priors.improper import fewest
from bothways.closed_form.types import Array
from bothways.closed_form.validate import measurements, real

MAX_COLUMNS = 500
OR_A_PRIOR = "or give a proper prior (mu0, precision, alpha, beta)"


@dataclass(frozen=True, eq=False)
class Design(Data):
    X: Array
    y: Array
    names: tables.Names
    n = length_of("y")

    @cached_property
    def root(self) -> Array:
        """R of [X y] = QR. Its p + 1 rows have the same |y − Xb|² as the data, for every b."""
        return tables.require_in_range(table_root(self.X, self.y[:, None]))

    def followed_by(self, more: Self) -> Self:
        X = tables.append_rows("X", self.X, self.names, more.X, more.names)
        return type(self)(X, np.concatenate([self.y, more.y]), self.names or more.names)

    def describe(self) -> str:
        return f"{count(self.n, 'observation')}, {count(self.X.shape[1], 'coefficient')}"

    def labels(self, parameter: str) -> tables.Names:
        return self.names if parameter == "coef" else None


def observe(X: Any, y: object, *, names: object = None) -> Design:
    """The linear model y = X·`coef` + noise of variance `var`, with an MvNormalInverseGamma prior.

    `X` is the design matrix as given, with a row for each observation: for an intercept, include
    a column of ones. `names` labels its columns, and a DataFrame brings its own. For the
    predictive, `future` is a row of X (by default the mean row), and `at` lists values of y.
    """
    y = measurements("y", y)
    if y.ndim > 1:
        raise ValueError(f"y must be a list of numbers, but has shape {y.shape}")
    if hasattr(X, "to_frame"):
        X = X.to_frame().T if len(y) == 1 < len(X) else X.to_frame()
    elif not hasattr(X, "columns") and np.ndim(X := real("X", X)) == 1 and len(X):
        X = X[None] if len(y) == 1 else X[:, None]
    X, names = tables.read_table("X", X, names, MAX_COLUMNS)
    if len(X) != len(y):
        raise ValueError(f"X has {count(len(X), 'row')}, but y has {count(len(y), 'value')}")
    return Design(X, y, names)


def conform(prior: MvNormalInverseGamma, data: Design) -> tuple[MvNormalInverseGamma, Design]:
    if not data.X.shape[1]:
        if prior.dimension is None:
            raise ValueError("X is empty, so give mu0 as a list with an entry for each coefficient")
        data = Design(np.zeros((0, prior.dimension)), data.y, None)
    prior = prior.sized(data.X.shape[1], data.names)
    if not prior.proper:
        _require_proper_posterior(prior, data)
    return prior, data


def predictors(future: object, data: Design) -> Array:
    """The row of X for which y is predicted."""
    n, p = data.X.shape
    # A plain 1 is every family's default `future`, and is no row unless X has one column.
    if future is None or (p > 1 and isinstance(future, int | float) and future == 1):
        return data.X.mean(axis=0) if n else np.ones(p)
    rows = tables.read_rows("future", future, data.names, p)
    if len(rows) != 1:
        raise ValueError(f"future must be one row of predictors, but has {len(rows)}")
    return rows[0]


def random_prior(rng: np.random.Generator, scale: float) -> MvNormalInverseGamma:
    p = rng.integers(1, 5)
    strength, alpha, spread = log_uniform(rng, [0.05, 0.6, 0.3], [50, 30, 3])
    rows = rng.normal(size=(p + 2, p))
    precision, beta = strength * rows.T @ rows / len(rows), alpha * (spread * scale) ** 2
    return MvNormalInverseGamma(scale * rng.normal(0, 3, p), precision, alpha, beta)


def simulate(rng: np.random.Generator, n: int, coef: Array, var: float) -> dict[str, object]:
    """An intercept, and predictors that are correlated and off centre."""
    p = len(coef)
    X = rng.normal(rng.normal(size=p), log_uniform(rng, 0.3, 3, p), (n, p))
    X += rng.normal(size=(n, 1))
    X[:, 0] = 1 if p > 1 else X[:, 0]
    return {"X": X, "y": rng.normal(X @ coef, np.sqrt(var))}


def _require_proper_posterior(prior: MvNormalInverseGamma, data: Design) -> None:
    """αₙ and βₙ must be positive, and the data must settle what the prior leaves free."""
    (n, p), rows = data.X.shape, prior.rows
    name = "the reference prior 1/σ²" if prior == prior.reference(p) else "this improper prior"
    need = max(fewest(prior.alpha, 0.5), p - len(rows) + (prior.beta == 0))
    if n < need:
        raise ValueError(
            f"{name} needs at least {count(need, 'observation')} for "
            f"{count(p, 'coefficient')}, and there are {n}. Give more data, {OR_A_PRIOR}"
        )
    with_prior = stacked_root(data.root, np.column_stack([rows, rows @ prior.mu0]))
    dependence = first_dependence(data.root) and first_dependence(with_prior)
    if dependence is None or (dependence[0] == p and prior.beta > 0):
        return
    column, others = dependence
    if column == p:
        raise ValueError(
            f"X fits y exactly, up to rounding, so under {name} the noise "
            f"variance has no posterior. Give data with some scatter, {OR_A_PRIOR}"
        )
    kind = "a linear combination" if len(others) > 1 else "a multiple"
    cause = f"{kind} of {tables.name_columns(others, data.names)}" if others else "all zeros"
    raise ValueError(
        f"X is rank-deficient: {tables.name_columns([column], data.names)} is {cause}, so under "
        f"{name} the coefficients have no posterior. Drop that column, {OR_A_PRIOR}"
    )


def remarks(prior: MvNormalInverseGamma, data: Design) -> Remarks:
    constant = np.all(data.X[:1] == data.X, axis=0) & np.any(data.X[:1], axis=0)
    if len(data.X) < 2 or constant.any():
        return Remarks()
    return Remarks(notes=("X has no column of ones, so no coefficient is an intercept.",))


def _outcome_name(row: Array) -> str:
    shown = [f"{value:.6g}" for value in row[:4]] + ["…"] * (len(row) > 4)
    return f"y at the row ({', '.join(shown)})"


FAMILY = ClosedForm(
    **formulas_of(regression, parameters=("coef", "var")),
    summary="A linear model with unknown coefficients and noise variance",
    table="design",
    observe=observe,
    default_prior=lambda data: MvNormalInverseGamma.reference(max(data.X.shape[1], 1)),
    default_name="the reference prior 1/σ²",
    conform=conform,
    future=predictors,
    outcome_name=_outcome_name,
    plug_in=lambda data, row, coef, var: Normal(coef @ row, var),
    as_data=lambda data, row, y: observe([row], [y], names=data.names),
    remarks=remarks,
    random_prior=random_prior,
    simulate=simulate,
)
