"""The text of a file, or of standard input, and the errors in reading it."""

import io
import sys
from dataclasses import dataclass
from pathlib import Path

STDIN = "-"
SPREADSHEETS = (".xlsx", ".xls", ".ods", ".numbers")


@dataclass(eq=False)
class BadLine(ValueError):
    """A line that cannot be read. The caller adds the file's name."""

    line: int
    complaint: str
    text: str | None = None

    def __str__(self) -> str:
        quoted = "" if self.text is None else f" is {self.text!r}"
        return f"line {self.line}{quoted}: {self.complaint}"


class EmptyFile(ValueError):
    """The file, or standard input, holds nothing but white space."""


def source_name(path: str | Path) -> str:
    return "standard input" if path == STDIN else str(path)


def read_text(path: str | Path, encoding: str | None = None) -> str:
    """The text, without any byte-order mark, and with a newline for every kind of line end."""
    name = source_name(path)
    if Path(path).suffix.lower() in SPREADSHEETS:
        raise ValueError(f"{name} is a spreadsheet: save it as CSV")
    if Path(path).suffix.lower() == ".npz":
        raise ValueError(f"{name} is an archive of arrays: save one of them with numpy.save")
    content = sys.stdin.buffer.read() if path == STDIN else Path(path).expanduser().read_bytes()
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding or "utf-8-sig").read()
    except LookupError:
        raise ValueError(f"unknown encoding {encoding!r}") from None
    except UnicodeError:
        raise ValueError(
            f"{name} is not {encoding or 'UTF-8'} text. Save it as UTF-8, or name its encoding, "
            "as in --encoding cp1252 or --encoding utf-16"
        ) from None
    if not text or text.isspace():
        raise EmptyFile(f"{name} is empty")
    return text
