"""What the graded copy keeps of a cell: its plots and its value."""

import base64
import io

import nbformat
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image
from running import marks, problem, run
from support import needs_containment

from course_lib.teaching import notebooks
from course_lib.teaching.grading import outputs
from course_lib.teaching.grading.sandbox import figures, wire

RED = "import matplotlib.pyplot as plt\nfig = plt.figure(figsize=(2, 1), facecolor='red')\n"
RED += "fig.text(0.5, 0.5, 'a')\n"


def plots(cell):
    shown = (output.data for output in cell.outputs if output.output_type == "display_data")
    return [Image.open(io.BytesIO(base64.b64decode(data["image/png"]))) for data in shown]


@pytest.mark.parametrize(
    "ending",
    [
        "",
        "plt.show()",
        "fig.show()",
        "fig",
        "display(fig)\nplt.close()",
        "from IPython.display import display\ndisplay(fig)\nplt.close()",
        "1 / 0",
    ],
)
def test_a_figure_is_kept_once_and_then_closed(ending):
    notebook = run(RED + ending, "plt.get_fignums()")
    (plot,) = plots(notebook.cells[0])
    assert (plot.format, plot.size) == ("PNG", (200, 100))
    assert plot.convert("RGB").getpixel((0, 0)) == (255, 0, 0)
    assert [output.data for output in notebook.cells[1].outputs] == [{"text/plain": "[]"}]
    assert not any(output.get("name") == "stderr" for output in notebook.cells[0].outputs)
    nbformat.validate(notebook)


def test_a_closed_or_empty_figure_is_not():
    assert not plots(run(RED + "plt.close()\nplt.figure();").cells[0])


def test_what_sticks_out_is_kept_and_the_size_is_bounded():
    notebook = run(RED + "fig.text(1.5, 0.5, 'b');", RED + "fig.set_size_inches(60, 3)")
    assert plots(notebook.cells[0])[0].width > 200
    assert 1000 < plots(notebook.cells[1])[0].width <= 1200


def test_the_number_and_the_bytes_are_bounded(monkeypatch):
    many = RED + "for _ in range(30): display(fig)"
    notebook = run(*[many] * 5)
    assert [len(plots(cell)) for cell in notebook.cells] == [12, 12, 12, 4, 0]
    assert all("left out" in cell.outputs[0].text for cell in notebook.cells)
    monkeypatch.setattr(outputs, "_MOST_PLOT_BYTES", 10)
    assert not plots(run(RED).cells[0])


def test_a_plot_in_a_tested_function_is_never_drawn():
    answer = "import matplotlib.pyplot as plt\ndef f(x):\n    plt.figure().draw = None\n"
    answer += "    plt.plot(x); plt.show(); plt.plot(x)\n    return x"
    notebook = run(answer, problem("x=1", "abs"), "plt.get_fignums()")
    assert marks(notebook) == [2] and not any(map(plots, notebook.cells))
    assert notebook.cells[-1].outputs[0].data == {"text/plain": "[]"}


def test_a_value_is_kept_as_bounded_text():
    source = "class Page:\n    _repr_html_ = __repr__ = lambda self: '<b>' * 10**5\nPage()"
    cell = run(source).cells[0]
    assert notebooks.first_error(cell) is None
    assert cell.outputs[0].data == {"text/plain": ("<b>" * 10**5)[:10_000]}


def test_pixels_of_another_size_than_stated_are_refused():
    whole = wire.encode_plot(np.zeros((2, 2, 4), np.uint8))
    for payload in (whole[:-1], whole + b"1", wire.encode_plot(np.zeros((1, 1201, 4), np.uint8))):
        with pytest.raises(ValueError):
            wire.decode(payload)


def axes_of_many_kinds():
    figure = Figure(figsize=(7, 5), dpi=100, layout="constrained")
    (top, picture), (bottom, spare) = figure.subplots(2, 2, sharex="col")
    top.semilogy([1e6, 1e6 + 1], [1, 500])
    top.twinx().bar([1e6], [-3])
    bottom.secondary_yaxis("right", functions=(np.exp, np.arcsinh))
    figure.colorbar(picture.imshow([[0, 1], [2, 3]]))
    top.set_title("A title that is long enough to be wrapped, and then some more", wrap=True)
    top.legend([r"$x^2$"])
    bottom.table([["a cell whose font has to shrink", "b"]], loc="center")
    spare.remove()
    figure.add_subplot(top.get_gridspec()[1, 1], projection="polar").plot([0, 2], [1, 3])
    return figure


def test_a_figure_is_drawn_just_as_matplotlib_alone_would():
    (plain := FigureCanvasAgg(axes_of_many_kinds())).draw()
    figure = axes_of_many_kinds()
    assert np.array_equal(figures.pixels(figure), plain.buffer_rgba())
    figure.axes[0].set_yticks([7], ["seven"])  # nothing is remembered afterwards
    figure.axes[0].yaxis.set_major_formatter("{x:.2f}")
    assert figure.axes[0].get_yticklabels()[0].get_text() == "7.00"


@needs_containment
def test_drawing_reads_no_font_file_that_students_share():
    """Forks share their parent's open files, so two that read one at once garble its glyphs."""
    spoil_inherited_files = """import os
empty = os.open("empty", os.O_CREAT | os.O_RDWR)
for descriptor in filter(os.path.isfile, range(3, 50)):
    os.dup2(empty, descriptor)
"""
    plot = "import matplotlib.pyplot as plt\nplt.gca().set(xscale='log', xlim=(1e-3, 1e3))"
    notebook = run(spoil_inherited_files, plot)
    assert [*filter(None, map(notebooks.first_error, notebook.cells))] == []
    assert len(plots(notebook.cells[1])) == 1
