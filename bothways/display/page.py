"""A page of headings, sentences and tables. Its strings are always text, never markup."""

import html
import io
import re
import unicodedata
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from bothways.progress import waiting

if TYPE_CHECKING:
    from rich.console import Console, ConsoleOptions, RenderResult

type Tone = Literal["plain", "heading", "good", "bad", "unsure", "quiet"]

COMPILING = "compiling the model, which is slow only the first time"

TONES: dict[str, Tone] = {
    "agree": "good",
    "correct": "good",
    "disagree": "bad",
    "wrong": "bad",
    "fragile": "unsure",
    "incomplete": "unsure",
    "inconclusive": "unsure",
    "undefined": "quiet",
}
"""A table cell that holds a verdict takes its colour."""

_TERMINAL = {
    "plain": "",
    "heading": "bold",
    "good": "bold green",
    "bad": "bold red",
    "unsure": "bold yellow",
    "quiet": "dim",
}
_ASCII = {"∞": "inf", "–": "-", "−": "-", "±": "+/-", "²": "^2", "…": "...", "×": "x", "√": "sqrt "}
_COLOURS = {"good": "#009e73", "bad": "#d55e00", "unsure": "#b07d00"}
CSS = {
    "plain": "",
    "heading": "font-weight:600;font-size:1.1em;",
    "quiet": "opacity:.75;",
} | {
    # Mixed with the text's own colour, each darkens in a light theme and lightens in a dark one.
    tone: f"font-weight:600;color:{colour};color:color-mix(in srgb,{colour} 65%,currentColor);"
    for tone, colour in _COLOURS.items()
}


@dataclass(frozen=True)
class Text:
    text: str
    tone: Tone = "plain"
    label_width: int = 0
    """The characters at the start of each line that hold a label, or the spaces under it."""


@dataclass(frozen=True)
class Table:
    columns: tuple[str, ...]
    rows: list[tuple[str, ...]]
    words: tuple[int, ...] = (0,)
    """The columns that hold words, and so align left."""
    tight: bool = False
    """Whether a terminal leaves out the blank lines above and below it."""


type Page = list[Text | Table]


class Shown(ABC):
    """A result that shows its `page` under `print`, in Rich and in Jupyter."""

    @abstractmethod
    def page(self) -> Page: ...

    @waiting("writing out the result")
    def __rich__(self) -> "TerminalPage":
        return TerminalPage(self.page())

    @waiting("writing out the result")
    def _repr_html_(self) -> str:
        return to_html(self.page())

    @waiting("writing out the result")
    def __repr__(self) -> str:
        return to_text(self.page())


@dataclass(frozen=True)
class TerminalPage:
    """A page, laid out only once the terminal's width and encoding are known."""

    page: Page

    def __rich_console__(self, console: "Console", options: "ConsoleOptions") -> "RenderResult":
        from rich import box, table, text

        def cell(content: str, tone: Tone) -> text.Text:
            words = _encodable(printable(content), options.encoding)
            return text.Text(words, style=_TERMINAL[tone])

        for block in self.page:
            if isinstance(block, Text):
                yield cell(block.text, block.tone)
                continue
            for columns in _column_groups(block, options.max_width):
                grid = table.Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
                grid.show_edge = not block.tight
                for i in columns:
                    # Folding keeps every digit, where an ellipsis would hide some.
                    grid.add_column(
                        cell(block.columns[i], "plain"),
                        justify="left" if i in block.words else "right",
                        overflow="fold",
                    )
                for row in block.rows:
                    grid.add_row(*(cell(row[i], TONES.get(row[i], "plain")) for i in columns))
                yield grid


def _column_groups(table: Table, width: int) -> list[list[int]]:
    """Split a wide table so that no number is cut in two. Each part repeats the first column."""

    def needed(i: int) -> int:
        cells = [table.columns[i], *(row[i] for row in table.rows)]
        unbroken = " ".join(cells).split() if i in table.words else cells
        return max(map(len, unbroken), default=0) + 2

    groups = [[0]]
    for i in range(1, len(table.columns)):
        if len(groups[-1]) > 1 and sum(map(needed, [*groups[-1], i])) > width:
            groups.append([0])
        groups[-1].append(i)
    return groups


def _encodable(text: str, encoding: str) -> str:
    """Write "inf" for ∞, "sigma" for σ and so on, where the encoding lacks them."""

    def spell(character: str) -> str:
        if character.encode(encoding, "ignore"):
            return character
        greek = re.fullmatch(r"GREEK (\w+) LETTER (\w+)", unicodedata.name(character, ""))
        if greek:
            return greek[2].lower() if greek[1] == "SMALL" else greek[2].title()
        return _ASCII.get(character, character)

    return text if text.isascii() else "".join(map(spell, text))


def to_text(page: Page, width: int = 100) -> str:
    from rich.console import Console

    buffer = io.StringIO()
    console = Console(file=buffer, width=width, color_system=None, force_jupyter=False)
    console.print(TerminalPage(page))
    return "\n".join(line.rstrip() for line in buffer.getvalue().splitlines())


def to_html(page: Page) -> str:
    def element(tag: str, content: str, style: str) -> str:
        return f'<{tag} style="{style}">{html.escape(printable(content))}</{tag}>'

    def row(tag: str, cells: tuple[str, ...], words: tuple[int, ...]) -> str:
        styles = (
            f"text-align:{'left' if i in words else 'right'};{CSS[TONES.get(content, 'plain')]}"
            for i, content in enumerate(cells)
        )
        elements = (element(tag, *cell) for cell in zip(cells, styles, strict=True))
        return f"<tr>{''.join(elements)}</tr>"

    def labelled(text: Text, style: str) -> str:
        """Spaces would not line up in a proportional font."""
        width = text.label_width
        label = element("span", text.text[:width], f"flex:0 0 {width}ch;white-space:pre;")
        rest = "\n".join(line[width:] for line in text.text.split("\n"))
        return f'<p style="display:flex;{style}">{label}{element("span", rest, "min-width:0;")}</p>'

    parts = []
    for block in page:
        if isinstance(block, Text):
            style = f"margin:.3em 0;white-space:pre-wrap;{CSS[block.tone]}"
            parts.append(
                labelled(block, style) if block.label_width else element("p", block.text, style)
            )
        else:
            head = row("th", block.columns, block.words)
            body = "".join(row("td", cells, block.words) for cells in block.rows)
            parts.append(
                f'<table style="margin:.6em 0"><thead>{head}</thead><tbody>{body}</tbody></table>'
            )
    # The two classes stop Jupyter from reading a user's dollar signs as mathematics.
    return f'<div class="bothways tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def printable(text: str) -> str:
    """Spell out control characters, which a terminal would otherwise obey."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
