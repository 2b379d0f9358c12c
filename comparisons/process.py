"""Borrow what all of a process's threads share, one thread at a time, and give it back unchanged.

Python has one list of warning filters and one `sys.stdout`, and PyTensor has one configuration.
Two threads that each save and restore these would restore each other's changes.
"""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from bothways.progress import waiting

LOCK = threading.RLock()
"""Held while anything shared is changed, and while forking, so that a child inherits no change."""

_PYTENSOR = {
    "floatX": "float64",
    "cast_policy": "numpy+floatX",
    "warn_float64": "ignore",
    "mode": "NUMBA",
    "cxx": "",
    "on_opt_error": "warn",
    "profile": False,
    "traceback__limit": 0,
}
"""Double precision and no C compiler, whatever the user's .pytensorrc says."""


@contextmanager
def using_pymc() -> Iterator[None]:
    """Load PyMC, and work with it as a fresh process would, whatever the caller has set up."""
    with LOCK, warnings.catch_warnings(), np.errstate(all="warn", under="ignore"):
        with waiting("loading PyMC"):
            import pytensor
            from pymc.model.core import MODEL_MANAGER

        # Inside the caller's `with pm.Model()`, our variables would be added to that model.
        entered, MODEL_MANAGER.active_contexts = MODEL_MANAGER.active_contexts, []
        try:
            with pytensor.config.change_flags(**_PYTENSOR):
                yield
        finally:
            MODEL_MANAGER.active_contexts = entered
