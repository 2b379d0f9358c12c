"""Settings that make the suite quicker, and change no result."""

import gc
import os


def pytest_xdist_setupnodes():
    """The workers already fill the cores, so BLAS threads would only compete with them."""
    os.environ.setdefault("OMP_NUM_THREADS", "1")


def pytest_collection_finish():
    """Imported modules never become garbage, so the collector need not walk them again."""
    gc.freeze()
    gc.set_threshold(50_000)
