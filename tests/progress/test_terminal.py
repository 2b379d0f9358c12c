"""What a terminal shows during a wait, and what is left on it afterwards."""

import logging
import multiprocessing
import os
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, redirect_stderr, redirect_stdout

import numpy as np
import pytest

import bothways as bw
from bothways import cli
from bothways.progress import announce, terminal, waiting, waits

pty = pytest.importorskip("pty")


class Screen:
    """A terminal that knows the few escape codes that it should be sent."""

    def __init__(self, ours, theirs):
        self.ours, self.theirs, self.received = ours, theirs, b""

    def read(self):
        os.write(self.theirs, b"\0")  # bytes arrive late, but all earlier ones come before this
        while b"\0" not in self.received:
            self.received += os.read(self.ours, 1 << 16)
        self.received = self.received.replace(b"\0", b"")
        rows, column, saved = [""], 0, 0
        for code in re.findall(r"\x1b\[[?\d;]*\w|\x1b[78]|.", self.received.decode(), re.DOTALL):
            if code == "\n":
                rows.append("")
            elif code in ("\r", "\x1b8"):
                column = 0 if code == "\r" else saved
            elif code == "\x1b7":
                saved = column
            elif code == "\x1b[K":
                rows[-1] = rows[-1][:column]
            elif len(code) == 1:
                rows[-1], column = rows[-1][:column] + code + rows[-1][column + 1 :], column + 1
        return "\n".join(rows)

    def wait_for(self, pattern):
        give_up = time.monotonic() + 60
        while not re.search(pattern, shown := self.read()):
            assert time.monotonic() < give_up, shown
            time.sleep(0.01)


@pytest.fixture
def on_screen(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(waits, "DELAY", 0)
    monkeypatch.setattr(waits, "TICK", 0.03)
    monkeypatch.setattr(terminal, "PAUSE", 0)

    @contextmanager
    def opened():
        ours, theirs = pty.openpty()
        with (
            os.fdopen(theirs, "w", encoding="utf-8") as out,
            os.fdopen(os.dup(theirs), "w", encoding="utf-8") as err,
            redirect_stdout(out),
            redirect_stderr(err),
        ):
            yield Screen(ours, theirs)
            assert (sys.stdout, sys.stderr) == (out, err)
            assert "write" not in vars(out) | vars(err)
        os.close(ours)

    return opened


def test_nested_calls_share_one_line_which_is_erased(on_screen):
    with on_screen() as screen:
        with waiting("reading", title="[red]a\x1b[2J\nb"):
            screen.wait_for(r"^  \[red\]a \[2J b: reading\.\.\. \d+ s$")
            with waiting("integrating"):
                screen.wait_for(r"^.*: integrating\.\.\. \d+ s$")
                announce("summing")
                screen.wait_for(r"^.*: summing\.\.\. \d+ s$")
            screen.wait_for(r"^.*: reading\.\.\. \d+ s$")
        assert screen.read() == ""


def test_what_the_user_prints_stays_whole_even_after_an_error(on_screen):
    with on_screen() as screen:
        log = logging.StreamHandler()
        print("before, ", end="", flush=True)

        @waiting("working")
        def work():
            for say in (
                lambda: print("half, ", end="", flush=True),
                lambda: print("done"),
                lambda: log.emit(logging.makeLogRecord({"msg": "log"})),
                lambda: 1 / 0,
            ):
                screen.wait_for("working")
                say()
                screen.read()

        with pytest.raises(ZeroDivisionError):
            work()
        assert screen.read() == "before, half, done\nlog\n"


def test_a_call_that_ends_before_the_delay_writes_nothing(on_screen, monkeypatch):
    monkeypatch.setattr(waits, "DELAY", 3600)
    with on_screen() as screen:
        with waiting("working"):
            time.sleep(0.3)
        screen.read()
        assert screen.received == b""


def test_a_pipe_gets_nothing(on_screen, capfd):
    with waiting("working"):
        time.sleep(0.3)
    assert capfd.readouterr() == ("", "")


@pytest.mark.filterwarnings("ignore:.*fork")
def test_other_threads_and_forked_children_leave_the_line_alone(on_screen):
    @waiting("elsewhere")
    def work():
        announce("elsewhere")
        time.sleep(0.1)

    with on_screen() as screen:
        with waiting("working"), ThreadPoolExecutor(1) as pool:
            screen.wait_for("working")
            pool.submit(work).result()
            child = multiprocessing.get_context("fork").Process(target=work)
            child.start()
            child.join(60)
        assert (child.exitcode, screen.read()) == (0, "")
        assert b"elsewhere" not in screen.received


def test_a_users_statistic_runs_under_the_line(on_screen):
    seen = []

    def least(x):
        if not seen:
            seen.append(screen.wait_for("replicating the data"))
        return np.min(x)

    with on_screen() as screen:
        bw.check_fit(bw.example("course-coin"), least, size=100, seed=1, prior=True)
        assert screen.read() == ""


@pytest.mark.parametrize("progress", [None, False])
def test_calibration_counts_its_fits_unless_told_not_to(on_screen, monkeypatch, progress):
    def watched(phrase):
        announce(phrase)
        if progress is None:
            screen.wait_for(re.escape(phrase))
        else:
            time.sleep(0.1)

    monkeypatch.setattr("bothways.api.calibrating.announce", watched)
    with on_screen() as screen:
        bw.calibrate("coin", fits=2, seed=1, progress=progress)
        assert screen.read() == ""
        assert (b"1 of 2" in screen.received, bool(screen.received)) == (progress is None,) * 2


def test_the_command_line_names_the_problem_and_leaves_only_its_result(on_screen, monkeypatch):
    def watched(phase):
        if phase == "comparing the densities":
            screen.wait_for("course-coin: comparing the densities")

    monkeypatch.setattr("bothways.cli.commands.compare.note_compiling", watched)
    with on_screen() as screen:
        assert cli.run(["compare", "course-coin", "--seed", "1"]) == 0
        assert "agree" in screen.read()
        assert "course-coin: " not in screen.read()
