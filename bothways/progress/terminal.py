"""The progress line in a terminal.

It is drawn to the right of the cursor, which stays where it was. So a line that the user has half
printed is safe, and there is no state to restore if the process is killed.
"""

import io
import os
import sys
import threading
import time
from typing import Any

DRAWING = threading.RLock()
"""Held while the line is drawn or erased, and while other text is written in its place."""

PAUSE = 1.0
"""Seconds for which the line stays away after something else has been printed."""

_ERASE = "\x1b[K"
_DRAW = "\x1b7\x1b[?7l  {}\x1b[K\x1b[?7h\x1b8"
"""Save the cursor, turn wrapping off, write, erase the rest, and undo the first two."""


class TerminalLine:
    def __init__(self, terminal: io.TextIOWrapper, stdout: object) -> None:
        self._terminal = terminal
        self._streams = {s for s in (terminal, stdout) if isinstance(s, io.TextIOWrapper)}
        self._own_writes: dict[io.TextIOWrapper, Any] = {}
        self._drawn, self._paused_until = False, 0.0

    def draw(self, text: str) -> None:
        if time.monotonic() < self._paused_until or _is_legacy_console():
            return
        for stream in self._streams - self._own_writes.keys():
            self._intercept(stream)
        self._drawn = True
        self._send(_DRAW.format(text))

    def make_way(self) -> None:
        with DRAWING:
            self._paused_until = time.monotonic() + PAUSE
            if self._drawn:
                self._drawn = False
                self._send(_ERASE)

    def close(self) -> None:
        try:
            self.make_way()
        finally:
            self.release()

    def release(self) -> None:
        """Leave the streams as they were found."""
        self._drawn = False
        for stream, write in self._own_writes.items():
            vars(stream).pop("write", None)
            if write:  # IPython, too, sets one
                vars(stream)["write"] = write

    def _intercept(self, stream: io.TextIOWrapper) -> None:
        """Erase the line before each write. Replacing `sys.stdout` would miss logging's streams."""
        usual, self._own_writes[stream] = stream.write, vars(stream).get("write")

        def write(text: str) -> int:
            with DRAWING:
                self.make_way()
                return usual(text)

        vars(stream)["write"] = write

    def _send(self, codes: str) -> None:
        io.TextIOWrapper.write(self._terminal, codes)
        self._terminal.flush()


def terminal_line() -> TerminalLine | None:
    """None if standard error is piped, or has been taken over by another program's display."""
    stream = sys.stderr
    if not isinstance(stream, io.TextIOWrapper) or stream.closed or not stream.isatty():
        return None
    return None if os.environ.get("TERM") == "dumb" else TerminalLine(stream, sys.stdout)


def _is_legacy_console() -> bool:
    """The old console of Windows would print the escape codes."""
    if os.name != "nt":
        return False
    from rich.console import detect_legacy_windows

    return detect_legacy_windows()
