"""Keep PyMC's own samplers quiet: their remarks would only repeat what a verdict says."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np


@contextmanager
def no_chatter() -> Iterator[None]:
    """For every call of a PyMC sampler, inside `using_pymc`."""
    logger = logging.getLogger("pymc")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            yield
    finally:
        logger.setLevel(level)
