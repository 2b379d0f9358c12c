"""Tell the user when a wait is due to the compiler."""

from collections.abc import Callable
from typing import Any

from numba.core import event


class _Listener(event.Listener):  # type: ignore[misc]
    def __init__(self, say: Callable[[], None]) -> None:
        self.pending = [say]

    def on_start(self, _: Any) -> None:
        if self.pending:
            self.pending.pop()()

    def on_end(self, _: Any) -> None:
        pass


def on_compiling(say: Callable[[], None]) -> Any:
    """A context that calls `say` once, if Numba has to compile something that it has not cached."""
    return event.install_listener("numba:compile", _Listener(say))
