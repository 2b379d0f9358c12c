"""scikit-learn is optional, so its absence gets a message that says how to install it."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needing_scikit_learn(what: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{what} needs scikit-learn. Install it with: pip install scikit-learn", name=error.name
        ) from None
