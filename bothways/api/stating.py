"""`bothways.problem`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from bothways.comparisons.stated.data import split_table
from bothways.comparisons.stated.problem import StatedProblem
from bothways.progress import waiting

if TYPE_CHECKING:
    import pymc as pm


@waiting("reading the model and its data")
def problem(
    model: "str | pm.Model | None" = None,
    /,
    data: Any = None,
    *,
    sizes: Mapping[str, int] | None = None,
    notation: str | None = None,
    **named: Any,
) -> StatedProblem:
    """A problem from the lines of a model and its data, or from a PyMC model.

    data      A dict, or a DataFrame whose columns are the data. Data may also be given by name.
    sizes     The range of an index that the data do not settle, as in {"k": 3}.
    notation  The book that says what Normal(0, 4) means, such as "gelman" or "bugs".
    """
    if model is None:
        model = named.pop("model", None) or named.pop("text", None)
    if is_pymc_model(model):
        if named or any(given is not None for given in (data, sizes, notation)):
            raise ValueError("a PyMC model holds its own data, so nothing else may go with it")
        return StatedProblem.of_model(model)
    if not isinstance(model, str):
        raise ValueError(
            'problem takes the text of a model, such as "theta ~ Beta(2, 2); y ~ Binomial(9, '
            f'theta)", or a pm.Model, but got {model!r}'
        )
    values, table = split_table(data)
    if twice := [key for key in named if key in values]:
        raise ValueError(f"{twice[0]} is given twice: in data, and as {twice[0]}=")
    return StatedProblem.of_text(model, values | named, table, sizes, notation)


def is_pymc_model(model: object) -> bool:
    """Told without importing PyMC."""
    return hasattr(model, "free_RVs")
