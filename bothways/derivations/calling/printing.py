"""Keep a user's function quiet: hundreds of calls must not print or warn hundreds of times."""

import io
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any

import numpy as np

from bothways.comparisons.process import LOCK

PRINTS = "It prints; that output is not shown."


class Chatter(io.StringIO):
    """Swallows what is printed, and remembers only that something was."""

    heard = False
    listening = True

    def write(self, text: str) -> int:
        self.heard = self.heard or bool(text)
        return len(text)

    def close(self) -> None:
        """Stays open for the next call."""


class _Diverted:
    """The chatter for the thread that made this, and the real stream for all other threads."""

    def __init__(self, stream: Any, chatter: Chatter) -> None:
        self._stream, self._chatter, self._thread = stream, chatter, threading.get_ident()

    def __getattr__(self, name: str) -> Any:
        # A logging handler that was made in the meantime keeps this object for good.
        diverted = self._chatter.listening and threading.get_ident() == self._thread
        return getattr(self._chatter if diverted or self._stream is None else self._stream, name)


@contextmanager
def hushed() -> Iterator[Chatter]:
    chatter = Chatter()
    with (
        LOCK,
        redirect_stdout(_Diverted(sys.stdout, chatter)),
        redirect_stderr(_Diverted(sys.stderr, chatter)),
        warnings.catch_warnings(action="ignore"),
        np.errstate(all="ignore"),
    ):
        try:
            yield chatter
        finally:
            chatter.listening = False
