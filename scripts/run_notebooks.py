"""Execute notebooks, and save them with their outputs as a reader on GitHub should see them.

python scripts/run_notebooks.py            all of them
python scripts/run_notebooks.py 01 tank    those whose names hold "01" or "tank"
"""

# nbformat has no type annotations.
# mypy: disable-error-code="no-untyped-call, no-any-return"

import argparse
import sys
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode

FOLDER = Path(__file__).resolve().parents[1] / "notebooks"
WIDGET = "application/vnd.jupyter.widget-view+json"
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def find(name: str = "") -> list[Path]:
    """The notebook at this path, or else those whose file names hold `name`."""
    if name.endswith(".ipynb") and Path(name).is_file():
        return [Path(name)]
    return sorted(path for path in FOLDER.glob("*.ipynb") if name in path.name)


def read(path: Path) -> NotebookNode:
    return nbformat.read(path, as_version=4)


def execute(notebook: NotebookNode) -> NotebookNode:
    """Run every cell in a fresh kernel, in place. A cell that raises stops the run."""
    return NotebookClient(
        notebook,
        kernel_name="python3",
        timeout=600,
        record_timing=False,
        coalesce_streams=True,
        resources={"metadata": {"path": FOLDER}},
    ).execute()


def stderr(notebook: NotebookNode) -> str:
    """All that the cells wrote to standard error, which is where warnings go."""
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", []))
    return "".join(output.text for output in outputs if output.get("name") == "stderr")


def is_kept(output: NotebookNode) -> bool:
    """Widgets and progress bars are dead without a kernel; a finished bar may leave a blank."""
    data = output.get("data", {})
    blank = "text/plain" in data and not data["text/plain"].strip() and "image/png" not in data
    emptied = output.get("data") == {}
    return not (WIDGET in data or blank or emptied or output.get("name") == "stderr")


def tidy(notebook: NotebookNode) -> NotebookNode:
    """Drop, in place, whatever belongs to one run or one machine."""
    notebook.metadata = nbformat.from_dict(METADATA)
    notebook.nbformat_minor = 5
    for index, cell in enumerate(notebook.cells):
        cell.id = f"cell-{index}"
        cell.metadata = {key: cell.metadata[key] for key in ["tags"] if cell.metadata.get(key)}
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if is_kept(output)]
    return notebook


def regenerate(path: Path) -> bool:
    """Rewrite one notebook, unless a cell fails. Say whether it ran without complaint."""
    start = time.perf_counter()
    try:
        notebook = execute(read(path))
    except CellExecutionError as error:
        print(f"{path.name} failed, and is unchanged.\n{error}", file=sys.stderr)
        return False
    complaints = stderr(notebook)
    nbformat.write(tidy(notebook), path)
    print(f"{path.name}: {time.perf_counter() - start:.0f} s, {path.stat().st_size / 1e6:.2f} MB")
    if complaints:
        print(f"{path.name} wrote to standard error:\n{complaints}", file=sys.stderr)
    return not complaints


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", help="paths, or parts of file names (default: all)")
    names = parser.parse_args().names or [""]
    if unknown := [name for name in names if not find(name)]:
        parser.error(f"no notebook matches {', '.join(map(repr, unknown))}")
    paths = sorted({path for name in names for path in find(name)})
    failed = [path for path in paths if not regenerate(path)]
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
