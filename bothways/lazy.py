"""Load a package's names on first use, so that importing the package stays quick."""

from importlib import import_module
from typing import Any

from bothways.progress import waiting


def load(package: str, modules: dict[str, list[str]], name: str) -> Any:
    """A package's `__getattr__`. `modules` has the names in each module, by its relative path."""
    for module, names in modules.items():
        if name in names:
            with waiting("loading libraries"):
                value = getattr(import_module(module, package), name)
            return vars(import_module(package)).setdefault(name, value)  # kept for the next use
    raise AttributeError(f"module {package!r} has no attribute {name!r}")
