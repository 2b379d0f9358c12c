"""A figure that sliders redraw. The limits of its axes change only if the curves outgrow them."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from bothways.closed_form.validate import real, require, single, unknown, whole
from bothways.plots import canvas

DPI = 110


@dataclass(frozen=True)
class Slider:
    label: str
    low: float
    default: float
    high: float
    step: float = 1

    def read(self, name: str, value: object) -> float:
        number = single(name, (whole if self.step == 1 else real)(name, value))
        inside = self.low - 1e-9 <= number <= self.high + 1e-9
        require(name, number, inside, f"is not between {self.low:g} and {self.high:g}")
        return int(number) if self.step == 1 else float(number)


@dataclass(frozen=True, eq=False, repr=False)
class Explorer:
    sliders: dict[str, Slider]
    make_axes: Callable[[], tuple[Figure, list[Axes]]]
    """Makes what seldom changes: the axes, their usual limits and their labels."""
    draw: Callable[..., str]
    """(*axes, **values): adds the rest, may set other limits, and returns a caption."""

    def figure(self, **values: float) -> Figure:
        """A still picture, with the sliders at these values or else at their defaults."""
        return LiveFigure(self, values).figure

    def widget(self) -> Any:
        """The sliders above the live picture."""
        try:
            widgets = import_module("ipywidgets")
        except ModuleNotFoundError:
            raise ModuleNotFoundError("sliders need: pip install ipywidgets") from None

        live, controls = LiveFigure(self, {}), {}
        for name, s in self.sliders.items():
            kind = widgets.IntSlider if s.step == 1 else widgets.FloatSlider
            controls[name] = kind(s.default, min=s.low, max=s.high, step=s.step)
            controls[name].description, controls[name].style.description_width = s.label, "9em"
            controls[name].layout.width = "25em"
        size = {"width": f"{90 * live.figure.get_figwidth():.0f}px", "max_width": "100%"}
        image = widgets.Image(value=live.frame({}), layout=size)

        def redraw(_: object) -> None:
            image.value = live.frame({name: each.value for name, each in controls.items()})

        for control in controls.values():
            control.observe(redraw, "value")
        row = widgets.HBox(list(controls.values()), layout={"flex_flow": "row wrap", **size})
        return widgets.VBox([row, image])

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return self.widget()._repr_mimebundle_(**options) | {"text/plain": repr(self)}

    def __repr__(self) -> str:
        return f"<sliders for {', '.join(self.sliders)}: run this in Jupyter to move them>"


def room_for(value: float, usual: float) -> float:
    """An axis limit: the usual one, or a round one above `value`, so that it seldom changes."""
    if value <= usual:
        return usual
    steps = 10 ** np.floor(np.log10(value)) * np.array([1, 1.5, 2, 3, 4, 6, 8, 10])
    return float(steps[steps >= value][0])


class LiveFigure:
    """Redraws quickly by keeping an image of the empty axes, and painting each frame over it."""

    def __init__(self, explorer: Explorer, values: dict[str, float]) -> None:
        self.explorer = explorer
        self._new_figure(values)

    def frame(self, values: dict[str, float]) -> bytes:
        """The picture at these values, as a PNG."""
        limits = self._limits()
        self._draw(values)
        if self._background is None or self._limits() != limits:
            self._render_background(values)
        surface: Any = self.figure.canvas
        surface.restore_region(self._background)
        for artist in (*sorted(self._moving(), key=lambda a: a.get_zorder()), self._caption):
            self.figure.draw_artist(artist)
        file = io.BytesIO()
        picture = Image.fromarray(np.asarray(surface.buffer_rgba())).convert("RGB")
        picture.save(file, "png", compress_level=1)
        return file.getvalue()

    def _new_figure(self, values: dict[str, float]) -> None:
        self.figure, self.axes = self.explorer.make_axes()
        for ax in self.axes:
            ax.set_autoscale_on(False)
        self._fixed = {artist for ax in self.axes for artist in ax.get_children()}
        self._background = None
        self._caption = self.figure.suptitle(" ", x=0.012, ha="left", size=10.5, color=canvas.INK)
        self._draw(values)
        if any(ax.get_legend_handles_labels()[0] for ax in self.axes):
            canvas.legend(self.axes, self.figure)

    def _render_background(self, values: dict[str, float]) -> None:
        # Start a new figure, because a layout depends on the previous one. Draw it first with the
        # default values, which give every entry of the legend.
        self._new_figure({})
        self._draw(values)
        self._clear()
        self.figure.set_dpi(DPI)
        surface: Any = self.figure.canvas
        surface.draw()
        self._background = surface.copy_from_bbox(self.figure.bbox)
        self._draw(values)

    def _clear(self) -> None:
        for artist in self._moving():
            artist.remove()
        for ax in self.axes:
            ax.containers.clear()
        self._caption.set_text(" ")

    def _limits(self) -> list[tuple[float, ...]]:
        return [(*ax.get_xlim(), *ax.get_ylim()) for ax in self.axes]

    def _draw(self, given: dict[str, float]) -> None:
        sliders = self.explorer.sliders
        for name in given.keys() - sliders.keys():
            raise unknown("slider", name, sliders)
        values = {name: s.read(name, given.get(name, s.default)) for name, s in sliders.items()}
        self._clear()
        self._caption.set_text(self.explorer.draw(*self.axes, **values))

    def _moving(self) -> list[Artist]:
        return [a for ax in self.axes for a in ax.get_children() if a not in self._fixed]
