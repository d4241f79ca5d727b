"""The Sphinx extension that `_config.yml` loads."""

import json
import os
import shutil
from pathlib import Path
from typing import Any

import nbformat
from jupyter_cache import get_cache
from jupyter_cache.base import CacheBundleIn
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment
from sphinx.errors import SphinxError
from sphinx.util import logging

import course_lib
from course_lib.errors import CourseError
from course_lib.publishing import (
    audit,
    download,
    glossary,
    incremental,
    lecture_map,
    numbering,
    omission_notes,
    omitted,
    set_lists,
    theme,
)
from course_lib.publishing.build import JOBS, PROGRESS
from course_lib.publishing.execution import Execution
from course_lib.publishing.kernel import Run
from course_lib.publishing.pages import Page, as_notebook
from course_lib.publishing.references import References
from course_lib.publishing.title import course_title, retitled

logger = logging.getLogger(__name__)


def setup(app: Sphinx) -> dict[str, Any]:
    app.setup_extension("sphinx_proof")
    glossary.setup(app)
    incremental.setup(app)
    numbering.setup(app)
    omission_notes.setup(app)
    omitted.setup(app)
    theme.setup(app)
    chapters = _Chapters()
    app.connect("config-inited", chapters.take_over_execution)
    app.connect("env-get-outdated", chapters.start)
    app.connect("env-before-read-docs", chapters.read_as_they_finish)
    app.connect("source-read", chapters.fill_in)
    app.connect("missing-reference", _link_by_public_name)
    app.connect("html-page-context", _drop_thebe, priority=900)
    app.connect("html-page-context", chapters.offer_download)
    app.connect("build-finished", chapters.finish)
    return {"parallel_read_safe": False}  # the runs come from threads of this process


class _Chapters:
    """Runs the pages that have code, and gives Sphinx their outputs and computed numbers.

    MyST-NB would run them one at a time. Instead it finds each one's outputs in its own cache,
    which is filled just before it reads the page.
    """

    def __init__(self) -> None:
        self._pages: dict[str, Page] = {}
        self._execution: Execution
        self._written: list[str] = []

    def take_over_execution(self, app: Sphinx, config: Config) -> None:
        config.nb_execution_mode = "cache"
        config.nb_execution_cache_path = str(Path(app.outdir).parent / ".jupyter_cache")
        shutil.rmtree(config.nb_execution_cache_path, ignore_errors=True)

    def start(self, app: Sphinx, env: BuildEnvironment, *changes: object) -> list[str]:
        """Returns the pages to read afresh: Sphinx cannot tell that the library has changed."""
        root, paths = Path(app.srcdir), sorted(Path(env.doc2path(name)) for name in env.found_docs)
        try:
            pages = [page for path in paths if (page := Page.read(root, path))]
        except CourseError as error:
            logger.error(str(error))
            raise SphinxError("a page cannot be read") from None
        self._pages = {page.name: page for page in pages}
        timeout, jobs = app.config.nb_execution_timeout, int(os.environ.get(JOBS, 0))
        self._execution = Execution(root, Path(app.outdir).parent, pages, _say, jobs, timeout)
        return [name for name in env.found_docs if not self._is_as_read(env, name)]

    def _is_as_read(self, env: BuildEnvironment, name: str) -> bool:
        if name not in self._pages:
            return incremental.is_as_read(env, name, _plain_page(env, name))
        run = self._execution.saved(name)
        source = self._pages[name].source
        return run is not None and incremental.is_as_read(env, name, source, _shown(run))

    def read_as_they_finish(self, app: Sphinx, env: BuildEnvironment, names: list[str]) -> None:
        plain = [name for name in names if name not in self._pages]
        names[:] = plain + [name for name in self._execution.order if name in names]

    def fill_in(self, app: Sphinx, name: str, source: list[str]) -> None:
        if page := self._pages.get(name):
            for fault in audit.faults(page.notebook):
                logger.warning(fault, location=name)
            try:
                run = self._execution.result(name)
            except BaseException:  # such as Ctrl-C
                self._execution.close()
                raise
            if run.failure:
                logger.warning(f"{run.failure}\n{run.traceback}")
            source[0] = page.filled_in(run.numbers)
            _hand_to_myst_nb(app, page, source[0], run)
            incremental.note_read(app.env, name, page.source, _shown(run))
        else:
            incremental.note_read(app.env, name, _plain_page(app.env, name))
            source[0] = _for_this_course(source[0], name, Path(app.srcdir))

    def offer_download(
        self, app: Sphinx, name: str, template: str, context: dict[str, Any], _: object
    ) -> None:
        """The theme offers a notebook only to books that have a Binder or Colab button."""
        if name in self._pages:
            context["ipynb_source"] = f"{name}.ipynb"
            self._written.append(name)

    def finish(self, app: Sphinx, error: Exception | None) -> None:
        if self._pages:
            self._execution.close()
        for name in [] if error else self._written:
            if not (run := self._execution.result(name)).failure:
                _write_download(app, self._pages[name], run)


def _plain_page(env: BuildEnvironment, name: str) -> str:
    text = Path(env.doc2path(name)).read_text("utf-8", errors="surrogateescape")
    return _for_this_course(text, name, Path(env.srcdir))


def _for_this_course(source: str, name: str, root: Path) -> str:
    """A page that has no code, with the course's own title, problems and sets."""
    source = retitled(source, course_title(root))
    if name == lecture_map.PAGE:
        return lecture_map.renumbered(source, root)
    return set_lists.with_remarks(source, root) if name in set_lists.PAGES else source


def _shown(run: Run) -> str:
    return json.dumps([run.outputs, run.numbers])


def _say(line: str) -> None:
    print(f"\n{PROGRESS}{line}\n", end="", flush=True)  # in one write, as threads take turns


def _hand_to_myst_nb(app: Sphinx, page: Page, source: str, run: Run) -> None:
    notebook = as_notebook(source)  # as MyST-NB will see it: its cache looks at captions too
    assert notebook
    code_cells = (cell for cell in notebook.cells if cell.cell_type == "code")
    for cell, outputs in zip(code_cells, run.outputs, strict=True):
        cell.outputs = outputs
    notebook.metadata["language_info"] = {"name": "python", "pygments_lexer": "ipython3"}
    get_cache(app.config.nb_execution_cache_path).cache_notebook_bundle(
        CacheBundleIn(notebook, str(page.path)), check_validity=False, overwrite=True
    )


def _write_download(app: Sphinx, page: Page, run: Run) -> None:
    try:
        plain = download.plain_notebook(page.notebook, run.numbers, References(app.env))
    except LookupError as unknown:
        logger.warning(f"no notebook form for {unknown}", location=page.name)
    else:
        nbformat.write(plain, Path(app.outdir) / "_sources" / f"{page.name}.ipynb")


def _link_by_public_name(app: Sphinx, env: Any, link: Any, text: Any) -> Any:
    """Resolve `course_lib.any.module.Name` as `course_lib.Name`, so that modules may move."""
    package, *path = link["reftarget"].split(".")
    if link.get("refdomain") != "py" or package != "course_lib":
        return None
    for start, name in enumerate(path):
        if name in course_lib.__all__:
            target = ".".join([package, *path[start:]])
            return env.get_domain("py").resolve_xref(
                env, link["refdoc"], app.builder, link["reftype"], target, link, text
            )
    return None


def _drop_thebe(app: Sphinx, page: str, template: str, context: dict[str, Any], _: object) -> None:
    """Jupyter Book adds Thebe's scripts twice, which throws; no page here uses a kernel."""
    for kind in ("script_files", "css_files"):
        context[kind][:] = [
            asset
            for asset in context[kind]
            if "thebe" not in f"{asset.filename}{asset.attributes.get('body', '')}".lower()
        ]
