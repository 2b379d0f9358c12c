"""nutpie's NUTS, on a ready-made density. Every use of nutpie's internals is in this file.

nutpie is not yet at version 1, so those may change. Callers are ready for the errors in `CHANGED`.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow

from bothways.comparisons.engine.tensors import Array

CHANGED = ImportError, AttributeError, TypeError, KeyError

type Start = Callable[[int], Array]
"""A seed → a chain's first point."""

_STATISTICS = {"diverging": "diverging", "energy": "energy", "depth": "tree_depth"}
_STATISTICS |= {"step_size": "step_size", "n_steps": "n_steps"}


def from_native(address: int, arrays: Sequence[Array], width: int, start: Start) -> Any:
    """`arrays` are the transport map's, and then the packed data that the function takes."""
    from nutpie.compile_pymc import CompiledPyMCModel

    from bothways.comparisons.engine import native

    unused = dict.fromkeys(["logp_func", "expand_func", "shared_var_keys", "_shapes", "_coords"])
    return CompiledPyMCModel(
        compiled_logp_func=native.log_density,
        compiled_expand_func=native.nothing_more,
        initial_point_func=start,
        user_data=native.directory(address, arrays),
        shared_data=dict(enumerate(arrays)),  # which keeps them in memory
        shape_info=([], [], []),
        n_expanded=0,
        dims={},
        _n_dim=width,
        **unused,
    )


def from_python(density: Callable[[Array], tuple[float, Array]], width: int, start: Start) -> Any:
    from nutpie.compiled_pyfunc import from_pyfunc

    return from_pyfunc(
        width,
        make_logp_fn=lambda: density,
        make_expand_fn=lambda *seeds: lambda z: {},
        expanded_dtypes=[],
        expanded_shapes=[],
        expanded_names=[],
        make_initial_point_fn=start,
    )


def sample(sampler: Any, draws: int, **options: Any) -> tuple[Array, dict[str, Array]]:
    """The draws, shaped (chain, draw, axis), and the sampler's statistics."""
    import nutpie

    running = nutpie.sample(
        sampler,
        draws=draws,
        store_unconstrained=True,
        return_raw_trace=True,  # building a DataTree takes longer than the sampling
        progress_bar=False,
        blocking=False,  # a blocking call swallows Ctrl-C, and returns the draws so far
        **options,
    )
    try:
        tables = running.wait().get_arrow_trace()[1]
    except KeyboardInterrupt:
        running.cancel()
        raise
    statistics = {new: _column(tables, old) for old, new in _STATISTICS.items()}
    z = _column(tables, "unconstrained_draw").reshape(*statistics["diverging"].shape, -1)
    return z[:, -draws:], {name: values[:, -draws:] for name, values in statistics.items()}


def _column(tables: list[Any], name: str) -> Array:
    columns = [pyarrow.array(table.column(name)) for table in tables]
    flat = [column.flatten() if hasattr(column, "flatten") else column for column in columns]
    return np.array([column.to_numpy(zero_copy_only=False) for column in flat])
