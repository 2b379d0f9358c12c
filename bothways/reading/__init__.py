"""Data as people type it and save it. A value is read correctly, or an error says why not."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bothways.reading.layout import Format
from bothways.reading.problems import read_problem

if TYPE_CHECKING:
    from bothways.reading.files import read_table
    from bothways.reading.table import DataTable

__all__ = ["DataTable", "Format", "read_problem", "read_table"]


def __getattr__(name: str) -> Any:
    """Tables need Arrow, which arguments and problem files should not have to wait for."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("bothways.reading.files"), name)
