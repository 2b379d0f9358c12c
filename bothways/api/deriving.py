"""`bothways.derive`."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

from bothways.api.stating import is_pymc_model
from bothways.comparisons.catalog import find_family
from bothways.comparisons.problem import Problem
from bothways.comparisons.stated.problem import StatedProblem, read_sizes
from bothways.display.derivation import Derivation
from bothways.notation.expressions import names_in
from bothways.notation.reading import read_statement
from bothways.notation.statement import Statement
from bothways.progress import waiting

if TYPE_CHECKING:
    import pymc as pm


@waiting("deriving the posterior")
def derive(
    problem: "Problem | str | pm.Model",
    *,
    observed: Collection[str] | None = None,
    notation: str | None = None,
    sizes: Mapping[str, int] | None = None,
) -> Derivation:
    """The steps from prior and likelihood to the posterior, in symbols and then in your numbers.

    problem   A problem, a PyMC model, a family's name, or the text of a model with no data.
    observed  The text's observed variables. By default, those that no other line depends on.
    notation  The book that says what the text's Normal(0, 4) means, such as "gelman" or "bugs".
    sizes     The range of an index in the text, as in {"k": 3}.
    """
    if isinstance(problem, str) and any(sign in problem for sign in "~∼=("):
        return from_text(problem, observed, notation, sizes)
    for key, value in {"observed": observed, "notation": notation, "sizes": sizes}.items():
        if value is not None:
            raise ValueError(f"{key} applies only to the text of a model, so leave it out here")
    if isinstance(problem, str):
        return Derivation.of_family(find_family(problem).name)
    if is_pymc_model(problem):
        problem = StatedProblem.of_model(problem)
    if not isinstance(problem, Problem):
        raise ValueError(
            "derive takes a problem, a PyMC model, a family's name or the text of a model, "
            f"but got {problem!r}"
        )
    return Derivation.of_problem(problem)


@waiting("deriving the posterior")
def from_text(
    text: str, observed: object, notation: str | None, sizes: Mapping[str, int] | None
) -> Derivation:
    sizes = read_sizes(sizes)
    if observed is None:
        observed = _last_variables(
            read_statement(text, sizes=sizes, notation=notation, complete=False)[0]
        )
    names = observed.replace(",", " ").split() if isinstance(observed, str) else observed
    if not isinstance(names, Collection) or not all(isinstance(name, str) for name in names):
        raise ValueError(f'observed must list names, as in ["x"], but is {observed!r}')
    read = read_statement(
        text, sizes=sizes, notation=notation, observed=list(names), complete=False
    )
    if not read[0].parameters:
        raise ValueError(f"every variable is observed ({', '.join(names)}), so nothing is unknown")
    return Derivation.of_statement(*read)


def _last_variables(statement: Statement) -> list[str]:
    """Those that depend on another variable, and on which none depends."""
    symbols = {variable.symbol for variable in statement.variables}
    parents = {
        v.symbol: (names_in(*v.law.arguments.values()) & symbols) - {v.symbol}
        for v in statement.variables
    }
    used = {parent for each in parents.values() for parent in each}
    return [symbol.name for symbol, own in parents.items() if own and symbol not in used]
