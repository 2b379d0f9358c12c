"""What the estimates are for: classifying, ranking, modelling text, and judging estimators.

Each application is built on the families of the core, which knows nothing of them.
"""

from importlib import import_module
from typing import Any

# Loaded on first use, so that only what needs scikit-learn or PyMC loads it.
_MODULES = {
    "BayesClassifier": "scikit",
    "BayesRule": "classifier",
    "Thresholds": "thresholds",
    "bayes_rule": "classifier",
}

# `import *` must work without scikit-learn.
__all__ = [name for name, module in _MODULES.items() if module != "scikit"]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(_MODULES)
