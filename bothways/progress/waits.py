"""The call that the main thread is waiting for, and the thread that reports on it.

Calls in other threads show nothing: nobody need be waiting for them, and Ctrl-C never reaches them.
"""

import gc
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import wraps
from types import FrameType

from bothways.progress.interrupts import Interrupts
from bothways.progress.notebook import NotebookLine, notebook_line
from bothways.progress.terminal import DRAWING, TerminalLine, terminal_line

DELAY = 1.0
"""Seconds before the line appears. A nested step shows its own phrase after half as long."""
TICK = 0.2

FULL_COLLECTION = 200
"""The garbage collector's third threshold during a call, in place of Python's 10.

A full pass over PyMC's own objects takes up to a second. Its count carries over from call to call,
so memory is collected even in a loop that does nothing else.
"""


@dataclass
class _Step:
    options: "waiting"
    phrase: str
    began: float


class _Wait:
    """The outermost call, with the steps that are nested in it."""

    def __init__(self, entry: FrameType, ends_process: bool) -> None:
        self.line = _find_line()
        self.interrupts = Interrupts(entry, ends_process)
        self.steps: list[_Step] = []
        self.thresholds = young, middle, old = gc.get_threshold()
        gc.set_threshold(young, middle, max(old, FULL_COLLECTION))

    def text(self) -> str:
        """What to show now, if anything."""
        now, steps = time.monotonic(), self.steps.copy()
        if not steps or now - steps[0].began < DELAY or not all(s.options.shown for s in steps):
            return ""
        phrase = [step.phrase for step in steps if now - step.began >= DELAY / 2][-1]
        if self.interrupts.pending:
            phrase = f"stopping after {phrase}"
        words = ": ".join([*(s.options.title for s in steps if s.options.title), phrase])
        words = "".join(c if c.isprintable() else " " for c in words)
        return f"{words}... {int(now - steps[0].began)} s"

    def close(self) -> None:
        try:
            gc.set_threshold(*self.thresholds)
            with DRAWING, suppress(OSError, ValueError):  # the terminal may have been closed
                line, self.line = self.line, None
                if line:
                    line.close()
        finally:
            self.interrupts.close()


_wait: _Wait | None = None
_ticking = False


@dataclass(frozen=True)
class waiting:
    """A decorator, or a context, for work that may take a while. Nested uses share one line."""

    phrase: str
    title: str = ""
    """It stays in front of every phrase, nested ones included."""
    shown: bool = True
    ends_process: bool = False
    """Whether Ctrl-C ends the process, so that it need not wait for an import to finish."""

    def __call__[**P, T](self, function: Callable[P, T]) -> Callable[P, T]:
        @wraps(function)
        def call(*args: P.args, **keys: P.kwargs) -> T:
            __tracebackhide__ = True
            with self:
                return function(*args, **keys)

        return call

    def __enter__(self) -> None:
        global _wait, _ticking
        if not _in_main_thread():
            return
        _wait = _wait or _Wait(sys._getframe(1), self.ends_process)
        _wait.steps.append(_Step(self, self.phrase, time.monotonic()))
        with DRAWING:
            if _wait.line and not _ticking:
                with suppress(RuntimeError):  # no thread can start while Python is exiting
                    threading.Thread(target=_tick, name="bothways progress", daemon=True).start()
                    _ticking = True

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        global _wait
        if not (wait := _current()):
            return
        wait.steps.pop()
        if not wait.steps:
            _wait = None
            wait.close()
        if wait.interrupts.pending and not isinstance(error, KeyboardInterrupt):
            raise KeyboardInterrupt from None


def announce(phrase: str) -> None:
    """Say what the innermost `waiting` does next. A Ctrl-C that had to wait is raised here."""
    if wait := _current():
        wait.steps[-1].phrase = phrase
        if wait.interrupts.pending:
            raise KeyboardInterrupt


def announcer(callback: Callable[[str], None] | None) -> Callable[[str], None]:
    """Like `announce`, but it passes each phrase to a user's callback too."""

    def say(phrase: str) -> None:
        announce(phrase)
        if callback:
            callback(phrase)

    return say


def counted(phrase: str, done: int, total: int) -> str:
    """The phrase with a bar and a count.

    >>> counted("fitting", 250, 1000)
    'fitting [#####---------------] 250 of 1,000'
    """
    return f"{phrase} [{'#' * (20 * done // max(total, 1)):-<20}] {done:,} of {total:,}"


def interrupt_handled() -> None:
    """For code that catches KeyboardInterrupt on purpose. Otherwise it would be raised again."""
    if wait := _current():
        wait.interrupts.forget()


def make_way() -> None:
    """Erase a terminal's line before writing bytes. Text that is printed does so by itself."""
    if (wait := _current()) and isinstance(wait.line, TerminalLine):
        wait.line.make_way()


def _in_main_thread() -> bool:
    return threading.get_ident() == threading.main_thread().ident


def _current() -> _Wait | None:
    return _wait if _in_main_thread() else None


def _find_line() -> NotebookLine | TerminalLine | None:
    processes = sys.modules.get("multiprocessing.process")
    if processes and processes.parent_process():  # workers would all draw in the same place
        return None
    return notebook_line() or terminal_line()


def _tick() -> None:
    """One thread serves a run of quick calls, and ends when it finds none going on."""
    global _ticking
    while True:
        time.sleep(TICK)
        with DRAWING, suppress(OSError, ValueError):
            if not ((wait := _wait) and wait.line):
                _ticking = False
                return
            if text := wait.text():
                wait.line.draw(text)


def _after_fork() -> None:
    """The line belongs to the parent, and the child has no thread to draw it."""
    global _ticking
    _ticking = False
    if _wait:
        if isinstance(_wait.line, TerminalLine):
            _wait.line.release()
        _wait.line = None
    DRAWING.release()


if sys.platform != "win32":
    os.register_at_fork(
        before=DRAWING.acquire, after_in_parent=DRAWING.release, after_in_child=_after_fork
    )
