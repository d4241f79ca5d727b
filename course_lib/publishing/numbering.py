"""Give each chapter the number that it has in the whole book, whichever others are left out.

The prose and the problem sets name chapters by number. So a course's own chapters take the numbers
after the whole book's last, which can mean nothing else.
"""

from itertools import count
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

from course_lib.publishing.contents import chapter_number, whole_book


def setup(app: Sphinx) -> None:
    app.connect("env-get-updated", _keep_numbers, priority=600)  # once Sphinx has counted


def _keep_numbers(app: Sphinx, env: Any) -> list[str]:
    counted = {
        page: number[0]
        for page in env.toctree_includes.get(app.config.root_doc, [])
        if (number := env.toc_secnumbers.get(page, {}).get("")) and isinstance(number[0], int)
    }
    if not any(map(chapter_number, counted)):  # it is another book altogether
        return []
    unused = count(1 + max(filter(None, map(chapter_number, whole_book()))))
    wanted = {page: chapter_number(page) or next(unused) for page in counted}
    changed = [page for page in counted if wanted[page] != counted[page]]
    for page in changed:
        _renumber(env, page, wanted[page])
    return changed


def _renumber(env: Any, page: str, chapter: int) -> None:
    """Its sections, figures, equations, boxes and exercises, and the pages beneath it."""
    if page not in env.toc_secnumbers:
        return
    for numbers in [env.toc_secnumbers[page], *env.toc_fignumbers.get(page, {}).values()]:
        numbers.update({key: (chapter, *old[1:]) for key, old in numbers.items() if old})
    for node in [env.titles[page], *env.tocs[page].findall(nodes.reference)]:
        if node.get("secnumber"):
            node["secnumber"] = [chapter, *node["secnumber"][1:]]
    for inner in env.toctree_includes.get(page, []):
        _renumber(env, inner, chapter)
