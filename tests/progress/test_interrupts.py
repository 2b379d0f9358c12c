"""One Ctrl-C ends a call, whatever the code that it lands in does with it."""

import ctypes
import gc
import signal
import subprocess
import sys
import time
import weakref
from contextlib import suppress
from importlib import import_module

import pytest

from bothways.progress import interrupt_handled, waiting


@pytest.fixture(autouse=True)
def _as_in_the_foreground():
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    yield
    assert signal.signal(signal.SIGINT, usual) is signal.default_int_handler


def press():
    signal.raise_signal(signal.SIGINT)


def work(seconds):
    for _ in range(round(seconds * 100)):
        time.sleep(0.01)


def caught():
    with suppress(KeyboardInterrupt):
        press()


def wrapped():
    try:
        press()
    except KeyboardInterrupt as error:
        raise RuntimeError("the compiler failed") from error


def fallen_back():
    with suppress(Exception):
        wrapped()


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("goes_on", [0, 60])
@pytest.mark.parametrize(
    "swallow",
    [caught, wrapped, fallen_back, ctypes.CFUNCTYPE(None)(press)],
    ids=["caught", "wrapped", "fallen back", "in a callback from C"],
)
def test_it_cannot_be_swallowed(swallow, goes_on):
    ended = []

    @waiting("working")
    def call():
        swallow()
        work(goes_on)
        ended.append(goes_on)

    with pytest.raises(KeyboardInterrupt):
        call()
    assert 60 not in ended
    with waiting("the next call"):
        work(0.03)


def test_cleaning_up_is_not_cut_short():
    cleaned = []

    @waiting("working")
    def call():
        try:
            press()
        finally:
            work(0.05)
            cleaned.append(True)

    with pytest.raises(KeyboardInterrupt):
        call()
    assert cleaned


def test_it_may_be_caught_on_purpose():
    with waiting("working"):
        try:
            press()
        except KeyboardInterrupt:
            interrupt_handled()
        work(0.03)


@pytest.mark.parametrize(
    ("presses", "ends_process", "finishes"), [(1, False, True), (2, False, False), (1, True, False)]
)
def test_an_import_finishes_first(tmp_path, monkeypatch, presses, ends_process, finishes):
    source = "import signal\n" + "signal.raise_signal(signal.SIGINT)\n" * presses
    (tmp_path / "slow_library.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(KeyboardInterrupt), waiting("loading", ends_process=ends_process):
        import_module("slow_library")
    assert bool(sys.modules.pop("slow_library", None)) == finishes


def test_a_programs_own_handler_is_obeyed():
    presses = []
    usual = signal.signal(signal.SIGINT, lambda *_: presses.append(True))
    with waiting("working"):
        press()
        work(0.03)
    signal.signal(signal.SIGINT, usual)
    assert presses == [True]


def test_numba_compiles_again_after_an_interrupt_in_its_callback_from_llvm():
    program = """
import signal, numba
from numba.core.codegen import JITCodeLibrary as Library
from bothways.progress import waiting

signal.signal(signal.SIGINT, signal.default_int_handler)
usual, presses = Library._object_compiled_hook, []

def hook(*arguments):
    if presses:
        signal.raise_signal(presses.pop())
    usual(*arguments)

Library._object_compiled_hook = hook
double = numba.njit(lambda x: 2 * x)
presses.append(signal.SIGINT)
try:
    with waiting("compiling"):
        double(1)
except KeyboardInterrupt:
    print(double(21))
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (run.stdout, run.stderr) == ("42\n", "")


def test_old_garbage_is_collected_even_in_a_loop_of_calls():
    class Cycle:
        pass

    gc.freeze()  # Python skips a full pass unless a good share of all objects is new
    usual = gc.get_threshold()
    try:
        cycle = Cycle()
        cycle.itself, alive = cycle, weakref.ref(cycle)
        gc.collect()
        del cycle
        gc.set_threshold(20, 2, 10)
        kept, call = [], waiting("working")(lambda: [[] for _ in range(5000)])
        with waiting("working"):
            kept.append(call())
            assert alive()
        kept += [call() for _ in range(20)]
        assert not alive()
        assert gc.get_threshold() == (20, 2, 10)
    finally:
        gc.set_threshold(*usual)
        gc.unfreeze()
