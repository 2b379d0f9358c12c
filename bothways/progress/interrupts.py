"""Make one Ctrl-C stop a call, and leave the process fit for the next call.

Python raises KeyboardInterrupt wherever the program happens to be. Samplers catch it and return the
draws so far, callbacks from C discard it, and a library that is left half imported never works
again. So it is held back where it would do harm, and raised again until it has ended the call.
"""

import _thread
import signal
import sys
import threading
import time
from collections.abc import Iterator
from types import FrameType

RETRY = 0.005
"""Seconds between attempts."""


class Interrupts:
    """Handles Ctrl-C from now until `close`, in the frames that `entry` calls."""

    def __init__(self, entry: FrameType, ends_process: bool) -> None:
        self.pending = False
        self._entry, self._urgent = entry, ends_process
        self._resending, self._resent, self._closed = threading.RLock(), False, False
        self._usual = signal.getsignal(signal.SIGINT)
        if callable(self._usual):
            signal.signal(signal.SIGINT, self._handle)

    def forget(self) -> None:
        with self._resending:
            self.pending = False

    def close(self) -> None:
        with self._resending:
            self._closed = True
        if self._is_installed():
            signal.signal(signal.SIGINT, self._usual)
        del self._entry  # its variables may be large

    def _is_installed(self) -> bool:
        return signal.getsignal(signal.SIGINT) == self._handle

    def _handle(self, number: int, frame: FrameType | None) -> None:
        resent, self._resent = self._resent, False
        if resent:
            if not self.pending or isinstance(sys.exception(), KeyboardInterrupt):
                return  # it is on its way out, and the cleaning up must not be cut short
        elif not self._asks_to_stop(number, frame):
            return
        elif self.pending:  # the user has pressed it again
            self._urgent = True
        else:
            self.pending = True
            _thread.start_new_thread(self._resend, ())  # `threading` takes locks that may be held
        harms = (_must_finish,) if self._urgent else (_must_finish, _should_finish)
        if not any(harm(each) for each in self._frames(frame) for harm in harms):
            raise KeyboardInterrupt

    def _asks_to_stop(self, number: int, frame: FrameType | None) -> bool:
        """The user's program may have a handler of its own, which does something else."""
        assert callable(self._usual)
        try:
            self._usual(number, frame)
        except KeyboardInterrupt:
            return True
        return False

    def _frames(self, frame: FrameType | None) -> Iterator[FrameType]:
        while frame and frame is not self._entry:
            yield frame
            frame = frame.f_back

    def _resend(self) -> None:
        while True:
            time.sleep(RETRY)
            with self._resending:
                if self._closed or not self.pending:
                    return
                if self._is_installed() and not self._resent:
                    self._resent = True
                    _thread.interrupt_main()


def _must_finish(frame: FrameType) -> bool:
    """Cut short, the code next to LLVM could crash Python, and ours would leave the line behind."""
    module, function = frame.f_globals.get("__name__", ""), frame.f_code.co_name
    if module.startswith("bothways.progress"):
        return function in ("__enter__", "__exit__", "_handle")
    return bool(module.startswith(("llvmlite.binding", "numba.core.serialize")))


def _should_finish(frame: FrameType) -> bool:
    """Imports, Numba's loading of its tables, and code that sets things up or puts them back."""
    module, function = frame.f_globals.get("__name__", ""), frame.f_code.co_name
    return (
        function in ("_find_and_load", "__enter__", "__exit__", "__del__")
        or (function == "refresh" and module.startswith("numba."))
        or module in ("weakref", "_weakrefset")
    )
