"""What a real kernel shows during a wait, and what a saved notebook keeps."""

import runpy
from itertools import groupby
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

SET_UP = """
import os, signal, time
from bothways.progress import waiting, waits
waits.DELAY, waits.TICK = 0, 0.01

@waiting("<b>working</b>")
def work(then=lambda: None):
    for _ in range(6000):
        if waits._wait.line._text:
            return then()
        time.sleep(0.01)
"""
CELLS = {
    "importing": SET_UP + "print('first'); work()",
    "alone": "work(); work()",
    "result": "work(lambda: 42)",
    "printed": "print('before'); work(lambda: print('during'))",
    "printed during": "work(lambda: print('during'))",
    "figure": "display({'image/png': 'AAAA'}, raw=True); work()",
    "error": "print('before'); work(lambda: 1 / 0)",
    "interrupt": "work(lambda: signal.raise_signal(signal.SIGINT))",
    "cell in a cell": "print('before'); _ = get_ipython().run_cell('work()')",
    "captured": "%%capture kept\nwith waiting('working'): time.sleep(0.1)",
    "what was captured": "kept.outputs",
}


class Watching(NotebookClient):
    def process_message(self, msg, cell, cell_index):
        self.live.setdefault(cell_index, []).append(msg["content"].get("data"))
        return super().process_message(msg, cell, cell_index)


def summary(output):
    data = output.get("data", {})
    return output.get("text") or output.get("ename") or data.get("text/plain") or "".join(data)


def summaries(outputs):
    """The kernel may send one print in two pieces. Jupyter joins them, but nbclient does not."""
    for is_printed, run in groupby(outputs, lambda output: output.output_type == "stream"):
        texts = list(map(summary, run))
        yield from ["".join(texts)] if is_printed else texts


@pytest.mark.filterwarnings("ignore")
def test_the_line_is_live_and_a_saved_notebook_keeps_only_the_cells_own_outputs():
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS.values())))
    client = Watching(notebook, kernel_name="python3", allow_errors=True, timeout=120)
    client.live = {}
    client.execute()
    nbformat.validate(notebook)

    def saved():
        cells = zip(CELLS, notebook.cells, strict=True)
        return {name: list(summaries(cell.outputs)) for name, cell in cells}

    for index in range(len(CELLS) - 2):
        assert any(
            d and "<b>working</b>... " in d.get("text/plain", "") for d in client.live[index]
        )
    expected = {
        "importing": ["first\n", ""],
        "alone": [],
        "result": ["42"],
        "printed": ["before\n", "", "during\n"],
        "printed during": ["", "during\n"],
        "figure": ["image/png", ""],
        "error": ["before\n", "", "ZeroDivisionError"],
        "interrupt": ["KeyboardInterrupt"],
        "cell in a cell": ["before\n", ""],
        "captured": [],
        "what was captured": ["[]"],
    }
    assert saved() == expected
    runpy.run_path(str(Path(__file__).parents[2] / "scripts/run_notebooks.py"))["tidy"](notebook)
    tidied = {name: list(filter(None, outputs)) for name, outputs in expected.items()}
    assert saved() == tidied | {"printed": ["before\nduring\n"]}
