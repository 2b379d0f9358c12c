"""A function is not blamed for what it relies on: a missing module, or an unwritten function."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

from bothways.derivations.calling.answers import is_blank
from bothways.derivations.hand_ins.functions import is_checkable


class Unavailable(BaseException):
    """It cannot be run here. Not an Exception, which would be taken for the function's answer."""


def excuse(namespace: dict[str, Any], lost: Mapping[str, int]) -> None:
    """Wrap a file's functions in place. `lost` has the names that skipped lines would have set."""
    blanks = 0

    def excused(function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            nonlocal blanks
            before = blanks
            try:
                result = function(*args, **kwargs)
            except ModuleNotFoundError as error:
                raise Unavailable(f"It needs the module {error.name}, which is missing.") from None
            except Exception as error:
                name = error.name if type(error) is NameError else None
                if name and (line := lost.get(name, lost.get("*"))):
                    raise Unavailable(f"It needs {name}, but line {line} was skipped.") from None
                if blanks > before:
                    raise NotImplementedError("it calls a function that returns None") from None
                raise
            blanks += is_blank(result)
            return result

        return call

    for name, value in list(namespace.items()):
        if is_checkable(name) and inspect.isfunction(value):
            namespace[name] = excused(value)
