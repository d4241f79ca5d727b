"""The book's figure style, and interactive figures that need no kernel."""

from course_lib.plots.chains import pair_plot, trace_plot
from course_lib.plots.interactive import Choice, Panel, Slider, View, explore
from course_lib.plots.line_fit import fit_a_line
from course_lib.plots.marks import band, bars, heat, line, points, rule
from course_lib.plots.style import COLOURS, colour_map, scatter_classes, use_style

__all__ = [
    "COLOURS",
    "Choice",
    "Panel",
    "Slider",
    "View",
    "band",
    "bars",
    "colour_map",
    "explore",
    "fit_a_line",
    "heat",
    "line",
    "pair_plot",
    "points",
    "rule",
    "scatter_classes",
    "trace_plot",
    "use_style",
]
