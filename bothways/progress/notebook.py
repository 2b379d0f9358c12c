"""The progress line in Jupyter: one output under the running cell, updated in place.

No message of Jupyter's removes a single output. So the cell is cleared if the line is certainly all
that it holds. Otherwise the line's output is emptied, and then no viewer shows it.
"""

import os
import sys
from dataclasses import dataclass
from typing import Any


@dataclass
class _Cell:
    request: str = ""
    """The id of the message that asked for the cell to be run."""
    messages: int | None = None
    """How many messages the kernel has sent, if since the cell began it has sent only ours."""


_cell = _Cell()


class NotebookLine:
    def __init__(self, publisher: Any) -> None:
        self._publisher, self._id, self._text = publisher, "", ""

    def draw(self, text: str) -> None:
        if text != self._text:
            self._publish({"text/plain": text})
            self._text = text

    def close(self) -> None:
        if not self._id:
            return
        self._publish({})  # this also sends whatever has been printed and is still buffered
        if _cell.messages is not None and _cell.messages == self._publisher.session.message_count:
            self._publisher.clear_output()
            _count_ours()

    def _publish(self, data: dict[str, str]) -> None:
        update, self._id = bool(self._id), self._id or os.urandom(16).hex()
        self._publisher.publish(data, transient={"display_id": self._id}, update=update)
        _count_ours()


def notebook_line() -> NotebookLine | None:
    """None outside a kernel, and under `%%capture`."""
    publisher = getattr(_shell(), "display_pub", None)
    return NotebookLine(publisher) if hasattr(publisher, "session") else None


def _shell() -> Any:
    return sys.modules["IPython"].get_ipython() if "ipykernel.zmqshell" in sys.modules else None


def _count_ours() -> None:
    if _cell.messages is not None:
        _cell.messages += 1


def _begin_cell(_: object) -> None:
    publisher = _shell().display_pub
    request = hasattr(publisher, "session") and publisher.parent_header.get("msg_id")
    # A magic such as %rerun runs a cell inside a cell, which may have outputs by then.
    if request and request != _cell.request:
        _cell.request, _cell.messages = request, getattr(publisher.session, "message_count", None)


def _lose_count() -> None:
    """A forked child prints into the cell by messages that the kernel does not count."""
    _cell.messages = None


if _shell():
    _shell().events.register("pre_run_cell", _begin_cell)
    if sys.platform != "win32":
        os.register_at_fork(after_in_parent=_lose_count)
