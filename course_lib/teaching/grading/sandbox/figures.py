"""Showing Matplotlib's figures as a notebook does. Nothing here imports it before the student."""

import io
import logging
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from course_lib.teaching.grading.sandbox import repeats
from course_lib.teaching.grading.sandbox.surroundings import when_imported
from course_lib.teaching.grading.sandbox.wire import MAX_PLOT_SIDE

_MOST_DPI = 100
_MARGIN = 0.1  # inches, as in a notebook


class Figures:
    """Gives the pixels of each figure that is shown to `send`, while there is `room`."""

    def __init__(self, send: Callable[[NDArray[np.uint8]], None]) -> None:
        self.room = 0
        self.left_out = False
        self._send = send
        self._shown: list[Any] = []
        when_imported("matplotlib.pyplot", self._take_over)

    def show(self, figure: Any) -> None:
        self._shown.append(figure)
        if self.room:
            self.room -= 1
            self._send(pixels(figure))
        else:
            self.left_out = True
        figure.stale = False

    def show_all(self) -> None:
        """Show the open figures, but for any that is empty or has just been shown. Close them."""
        try:
            for figure in _open_figures():
                is_new = figure.stale or figure not in self._shown
                if is_new and len(figure.get_children()) > 1:  # one is its background
                    self.show(figure)
        finally:
            self.close_all()

    def close_all(self) -> None:
        self._shown = []
        if _open_figures():
            sys.modules["matplotlib.pyplot"].close("all")

    def _take_over(self, pyplot: Any) -> None:
        pyplot.show = lambda *_, **__: self.show_all()
        pyplot.FigureManagerBase.show = lambda window: self.show(window.canvas.figure)
        pyplot.FigureCanvasBase.draw_idle = lambda *_, **__: None
        # The system's fonts are out of reach, and a warning of that would fail a test.
        logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)


def is_figure(value: Any) -> bool:
    module = sys.modules.get("matplotlib.figure")
    return module is not None and isinstance(value, module.Figure)


def pixels(figure: Any) -> NDArray[np.uint8]:
    """The figure as an array of shape (height, width, 4), with all that sticks out of it."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    canvas, dpi = figure.canvas, figure.dpi
    try:
        figure.dpi = min(dpi, _MOST_DPI, (MAX_PLOT_SIDE - 1) / max(figure.get_size_inches()))
        with repeats.avoided():
            return _drawn_on(FigureCanvasAgg(figure))
    finally:
        figure.set_canvas(canvas)
        figure.dpi = dpi


def _drawn_on(canvas: Any) -> NDArray[np.uint8]:
    canvas.get_renderer().mathtext_parser = _parser_of_formulas()
    canvas.draw()
    figure = canvas.figure
    page = figure.bbox_inches.padded(0.02)
    is_laid_out = figure.get_constrained_layout() and not (figure.legends or figure.texts)
    whole = figure.bbox_inches if is_laid_out else figure.get_tightbbox(canvas.get_renderer())
    if page.contains(*whole.min) and page.contains(*whole.max):
        return np.asarray(canvas.buffer_rgba())
    return _with_wider_margins(figure, whole)


@cache
def _parser_of_formulas() -> Any:
    """One for all figures. It remembers recent labels, which take milliseconds each to parse."""
    from matplotlib.mathtext import MathTextParser

    return MathTextParser("path")


def _with_wider_margins(figure: Any, whole: Any) -> NDArray[np.uint8]:
    """Draw it again, to take in the box `whole`. A label far outside the figure is cut off."""
    from PIL import Image

    is_near = max(whole.size) < 3 * max(figure.get_size_inches())
    saved, box = io.BytesIO(), whole.padded(_MARGIN) if is_near else None
    figure.savefig(saved, format="tiff", dpi=figure.dpi, bbox_inches=box)
    image = Image.open(saved).convert("RGBA")
    image.thumbnail((MAX_PLOT_SIDE, MAX_PLOT_SIDE))
    return np.asarray(image)


def _open_figures() -> list[Any]:
    helpers = sys.modules.get("matplotlib._pylab_helpers")
    managers = helpers.Gcf.get_all_fig_managers() if helpers else []
    return [manager.canvas.figure for manager in sorted(managers, key=lambda each: each.num)]


def warm_up() -> None:
    """Pay, before any fork, for importing Matplotlib and for what its first figure sets up."""
    import matplotlib.pyplot as plt
    from matplotlib import font_manager, get_data_path

    plt.rcdefaults()  # whatever the instructor's own settings are
    fonts = font_manager.fontManager
    fonts.ttflist = [font for font in fonts.ttflist if font.fname.startswith(get_data_path())]
    figure, axes = plt.subplots(layout="constrained")
    axes.plot([0, 1], label="line")
    axes.scatter([0], [1])
    axes.set(xscale="log", xlim=(1e-3, 1e3))  # its labels are formulas, which are slow to set up
    axes.legend()
    pixels(figure)
    plt.close(figure)
    # The labels that it remembers hold open fonts, which forks would garble by reading at once.
    _parser_of_formulas.cache_clear()
