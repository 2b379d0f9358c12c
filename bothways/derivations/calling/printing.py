"""Keep a user's function quiet: hundreds of calls must not print or warn hundreds of times."""

import io
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO

import numpy as np

from bothways.comparisons.process import LOCK

PRINTS = "It prints; that output is not shown."


class Sink(io.StringIO):
    """Discards what is written to it, and records whether anything was."""

    printed = False
    active = True

    def write(self, text: str) -> int:
        self.printed = self.printed or bool(text)
        return len(text)

    def close(self) -> None:
        """Stays open for the next call."""


class _Diverted:
    """A stream that goes to the sink in the thread that made it, and as usual in other threads."""

    def __init__(self, stream: TextIO | None, sink: Sink) -> None:
        self._stream, self._sink, self._thread = stream, sink, threading.get_ident()

    def __getattr__(self, name: str) -> Any:
        # A logging handler that was made in the meantime keeps this object after the check ends.
        diverted = self._sink.active and threading.get_ident() == self._thread
        return getattr(self._sink if diverted or self._stream is None else self._stream, name)


@contextmanager
def silenced() -> Iterator[Sink]:
    sink = Sink()
    with (
        LOCK,
        redirect_stdout(_Diverted(sys.stdout, sink)),
        redirect_stderr(_Diverted(sys.stderr, sink)),
        warnings.catch_warnings(action="ignore"),
        np.errstate(all="ignore"),
    ):
        try:
            yield sink
        finally:
            sink.active = False
