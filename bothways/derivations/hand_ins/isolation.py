"""Check files in child processes, so that a function that hangs or crashes stops no other.

Each file gets a fresh child, which reports on one function after another. If it falls silent or
dies, that function is marked, and a new child takes up the rest.
"""

import multiprocessing
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

from bothways.comparisons.process import LOCK
from bothways.derivations.diagnosis.causes import described
from bothways.derivations.hand_ins import files, functions
from bothways.derivations.hand_ins.assignment import Assignment
from bothways.derivations.hand_ins.dependencies import Unavailable
from bothways.derivations.hand_ins.marks import Mark, MarkedFile
from bothways.progress import announce, counted, waiting

START_UP = 120
"""Seconds for a child to import NumPy and SciPy, which is not counted against the file."""

SHARED = ("matplotlib.pyplot", "pandas", "scipy.optimize", "scipy.stats")
"""Slow imports, which the parent makes once so that forked children inherit them."""

NOTHING = (
    "it has no function to check. Name them posterior, conditionals, map, ml, mean, variance, "
    "predictive or log_evidence, or as in the lab's mle_map_bayes.py"
)
UNSTATED = Assignment()


@dataclass
class _Child:
    result: MarkedFile
    process: BaseProcess
    pipe: Connection
    deadline: float
    left: list[str] | None = None
    """The functions still to come, once the file has been run."""


@waiting("preparing to check the files")
def mark_files(
    paths: Collection[Path],
    assignment: Assignment = UNSTATED,
    *,
    seconds: float = 10,
    fork: bool = sys.platform == "linux",
) -> list[MarkedFile]:
    """Execute each file and check its functions, allowing each function so many seconds."""
    context: Any = multiprocessing.get_context("fork" if fork else "spawn")
    if fork and len(paths) > 1:
        _warm_up(paths, assignment)
    results = [MarkedFile(str(path)) for path in paths]
    queue, children = deque(results), list[_Child]()
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    try:
        while queue or children:
            while queue and len(children) < cores:
                children.append(_start(context, queue.popleft(), assignment))
            done = len(results) - len(queue) - len(children)
            announce(counted("checking files", done, len(results)))
            soonest = min(child.deadline for child in children) - time.monotonic()
            wait([end for c in children for end in (c.pipe, c.process.sentinel)], max(soonest, 0))
            for child in [child for child in children if not _listen(child, seconds)]:
                children.remove(child)
                _stop(child)
                if child.left:
                    queue.appendleft(child.result)
    finally:
        for child in children:
            _stop(child)
    return results


def _warm_up(paths: Collection[Path], assignment: Assignment) -> None:
    """Do once what every child would do: import libraries, and draw and solve the problems."""
    wanted = set().union(*map(files.imported, paths))
    for name in wanted.intersection(SHARED):
        with suppress(ImportError):
            import_module(name)
    if isinstance(assignment.problem, str | None):
        functions.precompute()


def _start(context: Any, result: MarkedFile, assignment: Assignment) -> _Child:
    done = [mark.function for mark in result.marks]
    with LOCK:  # a child forked while another thread held it would wait for it forever
        ours, theirs = context.Pipe(duplex=False)
        arguments = result.file, assignment, done, theirs
        process = context.Process(target=_work, args=arguments, daemon=True)
        process.start()
        theirs.close()
    return _Child(result, process, ours, time.monotonic() + START_UP)


def _stop(child: _Child) -> None:
    child.process.kill()
    child.process.join()
    child.process.close()
    child.pipe.close()


def _listen(child: _Child, seconds: float) -> bool:
    """Take in what the child has sent. False once there is no more to expect from it."""
    result, alive = child.result, child.process.is_alive()
    try:
        while child.pipe.poll():
            message, child.deadline = child.pipe.recv(), time.monotonic() + seconds
            if isinstance(message, Mark) and child.left:
                result.marks.append(message)
                child.left.pop(0)
            elif isinstance(message, tuple):
                child.left, result.notes, result.error = message
            if child.left == []:
                return False
    except (EOFError, OSError):
        alive = False
    if alive and time.monotonic() < child.deadline:
        return True
    cause = "timed out" if alive else "crashed"
    what = f"does not finish in {seconds:g} s" if alive else "ends the Python process"
    if child.left:
        hint = f"It {what}." + " Look for an endless loop, or allow more with --timeout." * alive
        result.marks.append(Mark(child.left.pop(0), "wrong", cause, hint))
    else:
        result.error = f"the code outside its functions {what}"
    return False


def _work(file: str, assignment: Assignment, done: list[str], pipe: Connection) -> None:
    """Entry point of the worker process that checks one file.

    It sends "started", then (functions to check, notes, error), and then a Mark for each function.
    """
    _detach()
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    pipe.send("started")
    try:
        namespace, notes = files.run(Path(file))
        jobs = functions.jobs(namespace, assignment, is_lab=Path(file).name == functions.LAB_FILE)
    except (ValueError, OSError) as error:
        pipe.send(([], [], getattr(error, "strerror", None) or str(error)))
        return
    absent = [name for name in functions.LAB_NAMES if name not in jobs]
    if 0 < len(absent) < len(functions.LAB_NAMES):
        notes.append(f"Of the lab's functions, the file lacks: {', '.join(absent)}.")
    left = [name for name in jobs if name not in done]
    pipe.send((left, notes, None if jobs else ". ".join([NOTHING, *notes])))
    for name in left:
        try:
            mark = jobs[name]()
        except Unavailable as error:
            mark = Mark(name, "not checked", "missing dependency", str(error))
        except BaseException as error:  # not the function's own errors, which are findings
            mark = Mark(name, "not checked", "check failed", f"The check met {described(error)}")
        pipe.send(mark)


def _exit_with_parent() -> None:
    """If the command is killed, an endless loop must not outlive it."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _detach() -> None:
    """Cut off input, output and plot windows, even for C code and subprocesses."""
    null = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(null, stream)
    sys.stdout = sys.stderr = os.fdopen(null, "w", encoding="utf-8")
    os.environ["MPLBACKEND"] = "agg"
    if "matplotlib" in sys.modules:
        sys.modules["matplotlib"].use("agg")
