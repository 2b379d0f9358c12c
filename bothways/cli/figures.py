"""`--plot` and `--report`. Matplotlib loads only if one of them is given."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from bothways.cli.output import remark

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_paths(path: Path | None, problems: int) -> list[Path]:
    """A path for each problem: with several, fig.png becomes fig-1.png, fig-2.png, …"""
    if path is None:
        return []
    path = _writable("--plot", path, (".png", ".svg", ".pdf"))
    if problems == 1:
        return [path]
    numbered = (path.with_stem(f"{path.stem}-{i + 1}") for i in range(problems))
    return [_writable("--plot", each, (path.suffix.lower(),)) for each in numbered]


def report_path(path: Path | None) -> Path | None:
    return path and _writable("--report", path, (".html", ".htm"))


def save(figures: Iterable["Figure"], paths: list[Path]) -> None:
    for figure, path in zip(figures, paths, strict=True):
        figure.savefig(path, dpi=200)
        remark(f"Saved {path}")


def _writable(option: str, path: Path, endings: tuple[str, ...]) -> Path:
    """Check the path now, so that a mistake in it is reported before the work is done."""
    path = Path(os.path.expanduser(path))  # noqa: PTH111  (Path's raises on an unknown ~name)
    if path.suffix.lower() not in endings:
        raise ValueError(f"{option} {path}: the name must end in {' or '.join(endings)}")
    if not path.parent.is_dir():
        raise ValueError(f"{option} {path}: there is no folder {path.parent}")
    if path.is_dir():
        raise ValueError(f"{option} {path}: that is a folder")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise ValueError(f"{option} {path}: you may not write there")
    return path
