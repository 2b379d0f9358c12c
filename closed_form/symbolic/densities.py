"""The log density of each distribution, and the log joint density of a statement."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import lru_cache

import sympy as sp
from sympy import Expr, S, oo, pi

from bothways.closed_form.symbolic.algebra import (
    complement,
    inverse,
    log_det,
    log_of,
    scalar_factor,
    sum_over,
    times,
    trace,
)
from bothways.notation import expressions as ex
from bothways.notation.expressions import Index, LogBeta, LogChoose, LogGamma, Name, entry, shape
from bothways.notation.laws import SIGNATURES, Law
from bothways.notation.statement import Statement, Variable

POTENTIAL = "the potential"


@dataclass(frozen=True)
class Term:
    """One term of a log density: the sum of `body` over `indices`."""

    body: Expr
    indices: tuple[Index, ...]
    source: str
    """The variable whose density it comes from."""

    @property
    def total(self) -> Expr:
        return sum_over(self.body, *self.indices)

    @property
    def is_bound(self) -> bool:
        """Whether it only says where the density is zero, as log [x ≤ θ] does."""
        return isinstance(self.body, sp.log) and isinstance(self.body.args[0], ex.AtMost)


class LogMass(ex.Entrywise):
    """The log probability that a distribution gives to a range: a truncated density's normaliser.

    SymPy's arguments must be formulas, so the first is the distribution's place in `SIGNATURES`.
    The bounds follow, and then its `standard` arguments.
    """

    @classmethod
    def of(cls, law: Law) -> Expr:
        if not law.is_truncated:
            return S.Zero
        return cls(list(SIGNATURES).index(law.name), law.lower, law.upper, *standard(law))

    @property
    def law_name(self) -> str:
        return list(SIGNATURES)[self.args[0]]


def standard(law: Law) -> tuple[Expr, ...]:
    """The law's arguments in order, with the first of each choice: an sd, a rate, a covariance."""
    given = dict(law.arguments)
    if "var" in given:
        given["sd"] = sp.sqrt(given["var"])
    if "precision" in given:
        given["cov" if law.name == "MvNormal" else "sd"] = (
            inverse(given["precision"]) if law.name == "MvNormal" else given["precision"] ** -S.Half
        )
    if "scale" in given:
        given["rate"] = given["scale"] ** -(given["shape"] if law.name == "Weibull" else 1)
    if law.name == "NegativeBinomial" and "mean" in given:
        given["p"] = given["r"] / (given["r"] + given["mean"])
    values = tuple(given[slot.split("|")[0]] for slot in law.signature.arguments)
    return (*values, given.get("first", S.One)) if law.name == "Categorical" else values


def support(law: Law) -> tuple[Expr, Expr]:
    """The lowest and highest value of a draw, or of each of its entries."""
    low, high = natural_support(law)
    return tighter(ex.Greatest, low, law.lower), tighter(ex.Least, high, law.upper)


def natural_support(law: Law) -> tuple[Expr, Expr]:
    """The support before any truncation."""
    match law.name, standard(law):
        case (("Beta" | "Bernoulli" | "Dirichlet"), _):
            return S.Zero, S.One
        case (("Binomial" | "Multinomial"), (n, _)):
            return S.Zero, n
        case "Hypergeometric", (n, marked, population):
            return ex.Greatest(0, n + marked - population), ex.Least(n, marked)
        case "Categorical", (p, first):
            return first, first + shape(p)[0] - 1
        case "Pareto", (_, minimum):
            return minimum, oo
    return (S.Zero if law.name in _NOT_NEGATIVE else -oo), oo


def tighter(pick: type[ex.Greatest | ex.Least], *bounds: Expr) -> Expr:
    """The greatest of several lower bounds, or the least of several upper ones."""
    return _tighter(pick is ex.Greatest, bounds)


@lru_cache(maxsize=1024)
def _tighter(is_lower: bool, bounds: tuple[Expr, ...]) -> Expr:
    pick, best, loosest = (ex.Greatest, max, -oo) if is_lower else (ex.Least, min, oo)
    parts = [p for bound in bounds for p in (bound.args if isinstance(bound, pick) else [bound])]
    number = best([loosest, *(part for part in parts if part.is_number)])
    kept = [number] * (number != loosest) + [*dict.fromkeys(p for p in parts if not p.is_number)]
    return pick(*kept) if len(kept) > 1 else kept[0] if kept else loosest


def log_density(law: Law, x: Expr) -> Expr:
    """The normalised log density at an x within the support."""
    return _LOG_DENSITIES[law.name](x, *standard(law)) - LogMass.of(law)


def log_joint(statement: Statement) -> tuple[Term, ...]:
    simplexes = {v.symbol for v in statement.variables if v.law.name == "Dirichlet"}
    terms = [term for variable in statement.variables for term in terms_of(variable, simplexes)]
    further = (part for potential in statement.potentials for part in sp.Add.make_args(potential))
    return (*terms, *(Term(part, (), POTENTIAL) for part in further))


def terms_of(variable: Variable, simplexes: Collection[Name] = ()) -> list[Term]:
    """The variable's log density and its bounds. Each of `simplexes` is known to sum to 1."""
    law, x = variable.law, variable.left
    density = log_density(law, x)
    if law.name == "Categorical":
        p = law.arguments["p"]
        if (p.args[0] if isinstance(p, ex.At) else p) in simplexes:
            density += log_of(_total(p))
    parts = list(sp.Add.make_args(density))
    if not law.signature.rank:
        low, high = support(law)
        parts += [sp.log(ex.AtMost(low, x))] * (low != -oo) + [sp.log(ex.AtMost(x, high))] * (
            high != oo
        )
    return [Term(part, variable.indices, variable.name) for part in parts if part != 0]


def log_multigamma(a: Expr, side: Expr) -> Expr:
    """log Γ_d(a)."""
    k = ex.fresh_index(side, a, letters="klm")
    return side * (side - 1) / 4 * sp.log(pi) + ex.SumOver(LogGamma(a + (1 - k) / 2), k)


def log_multibeta(alpha: Expr) -> Expr:
    """log B(α) for a vector: the Dirichlet's normaliser."""
    return _total(LogGamma(alpha)) - LogGamma(_total(alpha))


def _total(vector: Expr) -> Expr:
    if isinstance(vector, ex.Vector):  # so that (1 − θ) + θ is seen to be 1
        total = sp.Add(*vector.args)
        return sp.expand_mul(total) if sp.count_ops(total) < 60 else total
    k = ex.fresh_index(shape(vector)[0], vector, letters="klm")
    return sum_over(entry(vector, k), k)


def _weighted_logs(weights: Expr, p: Expr) -> Expr:
    """Σ w_k log p_k."""
    if isinstance(p, ex.Vector):
        terms = (entry(weights, sp.Integer(k)) * log_of(p_k) for k, p_k in enumerate(p.args, 1))
        return sp.Add(*terms)
    k = ex.fresh_index(shape(p)[0], weights, p, letters="klm")
    return ex.SumOver(entry(weights, k) * log_of(entry(p, k)), k)


def _normal(x: Expr, mean: Expr, sd: Expr) -> Expr:
    return -sp.log(2 * pi) / 2 - log_of(sd) - (x - mean) ** 2 / sd**2 * S.Half


def _gamma(x: Expr, a: Expr, rate: Expr) -> Expr:
    return a * log_of(rate) - LogGamma(a) + (a - 1) * sp.log(x) - rate * x


def _inverse_gamma(x: Expr, a: Expr, scale: Expr) -> Expr:
    return a * log_of(scale) - LogGamma(a) - (a + 1) * sp.log(x) - scale / x


def _student_t(x: Expr, df: Expr, loc: Expr, scale: Expr) -> Expr:
    constant = -LogBeta(df / 2, S.Half) - sp.log(df) / 2 - log_of(scale)
    return constant - (df + 1) / 2 * sp.log(1 + (x - loc) ** 2 / (df * scale**2))


def _cauchy(x: Expr, loc: Expr, scale: Expr) -> Expr:
    return -sp.log(pi) - log_of(scale) - sp.log(1 + (x - loc) ** 2 / scale**2)


def _trials(successes: Expr, failures: Expr, p: Expr) -> Expr:
    return successes * log_of(p) + failures * log_of(complement(p))


def _categorical(x: Expr, p: Expr, first: Expr) -> Expr:
    k = ex.fresh_index(shape(p)[0], x, p, letters="klm")
    if isinstance(p, ex.Vector) and 0 not in p.args:  # SymPy has no 0 log 0
        return _weighted_logs(ex.Each(ex.Equal(x, k + first - 1), k), p) - log_of(_total(p))
    return log_of(entry(p, x - first + 1)) - log_of(_total(p))


def _mv_normal(x: Expr, mean: Expr, cov: Expr) -> Expr:
    entries = (
        mean.args
        if isinstance(mean, ex.Vector)
        else mean.args[:1]
        if isinstance(mean, ex.Each)
        else ()
    )
    residual = x if set(entries) == {0} else x - mean
    scale, precision = scalar_factor(inverse(cov))
    distance = scale * times(residual, times(precision, residual))
    return -shape(x)[0] * sp.log(2 * pi) / 2 - log_det(cov) / 2 - distance / 2


def _wishart(x: Expr, df: Expr, scale: Expr) -> Expr:
    d = shape(x)[0]
    constant = -df * d / 2 * sp.log(2) - log_multigamma(df / 2, d) - df * log_det(scale) / 2
    return constant + (df - d - 1) / 2 * log_det(x) - trace(inverse(scale), x) / 2


def _inverse_wishart(x: Expr, df: Expr, scale: Expr) -> Expr:
    d = shape(x)[0]
    constant = -df * d / 2 * sp.log(2) - log_multigamma(df / 2, d) + df * log_det(scale) / 2
    return constant - (df + d + 1) / 2 * log_det(x) - trace(scale, inverse(x)) / 2


_LOG_DENSITIES: dict[str, Callable[..., Expr]] = {
    "Normal": _normal,
    "LogNormal": lambda x, mean, sd: _normal(sp.log(x), mean, sd) - sp.log(x),
    "HalfNormal": lambda x, sd: sp.log(2) + _normal(x, S.Zero, sd),
    "Gamma": _gamma,
    "Exponential": lambda x, rate: log_of(rate) - rate * x,
    "InverseGamma": _inverse_gamma,
    "ScaledInvChi2": lambda x, df, s2: _inverse_gamma(x, df / 2, df * s2 / 2),
    "Beta": lambda x, a, b: _trials(a - 1, b - 1, x) - LogBeta(a, b),
    "Uniform": lambda x, lower, upper: -log_of(upper - lower),
    "StudentT": _student_t,
    "Cauchy": _cauchy,
    "HalfCauchy": lambda x, scale: sp.log(2) + _cauchy(x, S.Zero, scale),
    "Laplace": lambda x, loc, scale: -sp.log(2) - log_of(scale) - sp.Abs(x - loc) / scale,
    "Weibull": lambda x, k, rate: log_of(k) + log_of(rate) + (k - 1) * sp.log(x) - rate * x**k,
    "Pareto": lambda x, a, minimum: log_of(a) + a * log_of(minimum) - (a + 1) * sp.log(x),
    "VonMises": lambda x, mean, k: k * sp.cos(x - mean) - sp.log(2 * pi) - ex.LogBessel(k),
    "Flat": lambda x: S.Zero,
    "Density": lambda x, density: log_of(density),
    "DiscreteDensity": lambda x, density: log_of(density),
    "Bernoulli": lambda x, p: _trials(x, 1 - x, p),
    "Binomial": lambda x, n, p: LogChoose(n, x) + _trials(x, n - x, p),
    "Poisson": lambda x, rate: x * log_of(rate) - rate - LogGamma(x + 1),
    "Geometric": lambda x, p: _trials(S.One, x, p),
    "NegativeBinomial": lambda x, r, p: LogChoose(x + r - 1, x) + _trials(r, x, p),
    "Hypergeometric": lambda x, n, marked, population: (
        LogChoose(marked, x) + LogChoose(population - marked, n - x) - LogChoose(population, n)
    ),
    "DiscreteUniform": lambda x, lower, upper: -log_of(upper - lower + 1),
    "Categorical": _categorical,
    "Multinomial": lambda x, n, p: LogGamma(n + 1) - _total(LogGamma(x + 1)) + _weighted_logs(x, p),
    "Dirichlet": lambda x, alpha: _weighted_logs(alpha - 1, x) - log_multibeta(alpha),
    "MvNormal": _mv_normal,
    "Wishart": _wishart,
    "InverseWishart": _inverse_wishart,
}
_NOT_NEGATIVE = (
    *("LogNormal", "HalfNormal", "Gamma", "Exponential", "InverseGamma", "ScaledInvChi2"),
    *("HalfCauchy", "Weibull", "Poisson", "Geometric", "NegativeBinomial"),
)
