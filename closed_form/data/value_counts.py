"""Tell a table of frequencies from the observations that it counts.

Both come as a pandas Series of numbers, so a mix-up would give a wrong answer without any error.
"""

from collections import Counter
from typing import Any


def is_tally(values: Any) -> bool:
    """Whether it came from pandas's `value_counts()`, which names its result.

    A table's own column may be called "count" too. Its index is then row numbers with no name.
    """
    if getattr(values, "ndim", None) == 2 and len(getattr(values, "columns", ())) == 1:
        values = values.iloc[:, 0] if hasattr(values, "iloc") else values
    if not hasattr(values, "iloc") or values.ndim > 1 or values.name not in ("count", "proportion"):
        return False
    index = values.index
    if not index.is_unique:
        return False
    if any(name is not None for name in index.names):
        return True
    if hasattr(index, "step"):  # a RangeIndex
        return False
    # Only a categorical's tally lists values that never came up.
    return hasattr(index, "categories") or not values.isin([0]).any()


def are_group_sizes(values: Any) -> bool:
    """Whether it came from pandas's `groupby().size()`, which has no name but that of its index."""
    if not hasattr(values, "iloc") or values.ndim > 1 or values.index.name is None:
        return False
    return values.name in (None, values.index.name) and values.dtype.kind == "i"


def refuse_tally(name: str, values: Any, *, labels_ok: bool, instead: str | None = None) -> None:
    """Raise if the observations are in the index of `values`, or may be."""
    if not (hasattr(values, "iloc") or isinstance(values, Counter)):
        return
    sizes = labels_ok and are_group_sizes(values)  # Group sizes may be data, but not labels.
    counted = is_tally(values) and (labels_ok or not _are_words_or_dates(values.index))
    if not (sizes or counted or isinstance(values, Counter)):
        return
    numbers = f"list({name}.values())" if isinstance(values, Counter) else f"{name}.to_numpy()"
    raise ValueError(
        f"{name} must be a list of observations, not a {type(values).__name__} of counts that "
        f"says how often each came up: pass {instead or 'the observations that it was made from'}. "
        f"If its numbers are themselves the observations, pass {numbers}"
    )


def _are_words_or_dates(index: Any) -> bool:
    """Such labels cannot be measurements, so the only data are the counts, as of events a day."""
    index = getattr(index, "categories", index)
    if index.inferred_type == "string":
        return not index.str.fullmatch(r"[-+.,\d\s]+", na=False).any()
    return index.inferred_type in ("date", "datetime", "datetime64", "period")
