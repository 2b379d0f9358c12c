"""What commands print, and the status that they exit with."""

import json
import sys
from collections.abc import Iterable
from enum import IntEnum
from typing import Any

from bothways.comparisons.plain import plain
from bothways.comparisons.verdict.worst import worst
from bothways.display.page import COMPILING, Page, TerminalPage, printable
from bothways.progress import make_way


class Status(IntEnum):
    AGREE = 0
    DISAGREE = 1
    BAD_INPUT = 2
    INCONCLUSIVE = 3
    CRASHED = 70  # EX_SOFTWARE: Python's own status for a crash is 1, which here is a verdict
    INTERRUPTED = 130


def exit_status(verdicts: str | Iterable[str]) -> Status:
    """The status for one verdict, or for the worst of several."""
    verdict = worst([verdicts] if isinstance(verdicts, str) else verdicts, "inconclusive")
    if verdict in ("inconclusive", "incomplete"):
        return Status.INCONCLUSIVE
    return Status.AGREE if verdict in ("agree", "correct") else Status.DISAGREE


def show(result: Any, as_json: bool = False) -> None:
    """Print a result, or a list of them: their pages, or their `to_dict()` as strict JSON."""
    if as_json:
        print(json.dumps(plain(result), indent=2, allow_nan=False))
        return
    for i, each in enumerate(result if isinstance(result, list) else [result]):
        if i:
            print()
        show_page(each.page())


def show_csv(text: str) -> None:
    """Print in UTF-8, whatever the console's encoding, since CSV is meant for a file."""
    make_way()
    sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
    sys.stdout.flush()


def show_page(page: Page) -> None:
    from rich.console import Console

    # In a file or a pipe, the width of the window that started the command means nothing.
    Console(width=None if sys.stdout.isatty() else 100).print(TerminalPage(page))


def remark(message: str) -> None:
    """Say how the input was understood. This is not a result, so it goes to standard error."""
    print(f"Note: {printable(message)}", file=sys.stderr)


def complain(message: str) -> None:
    print(f"Error: {printable(message)}", file=sys.stderr)


def note_compiling(phase: str) -> None:
    """A terminal shows every phase of a comparison. A log is told only of the compiling."""
    if phase == COMPILING and not sys.stderr.isatty():
        remark(f"{phase}.")
