"""Let Sphinx skip the pages that have not changed, and still get the site of a fresh build."""

import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import pybtex.plugin
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment


def setup(app: Sphinx) -> None:
    app.connect("env-before-read-docs", _forget_first)
    app.connect("env-get-updated", _all_pages_if_references_changed, priority=900)  # once numbered
    app.connect("build-finished", _remove_unused_files)
    # Pybtex would search every installed package again for each author that it formats.
    if hasattr(pybtex.plugin, "entry_points"):
        pybtex.plugin.entry_points = cache(pybtex.plugin.entry_points)


def is_as_read(env: BuildEnvironment, name: str, *inputs: object) -> bool:
    """Whether Sphinx last read a page from these very `inputs`."""
    return _digests(env).get(name) == _digest(inputs)


def note_read(env: BuildEnvironment, name: str, *inputs: object) -> None:
    _digests(env)[name] = _digest(inputs)


def _digests(env: BuildEnvironment) -> dict[str, str]:
    return vars(env).setdefault("course_digests", {})  # Sphinx saves `env` between builds


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()


def _forget_first(app: Sphinx, env: BuildEnvironment, names: list[str]) -> None:
    """Else a label that has moved to an earlier page is taken for a duplicate."""
    for name in names:
        app.emit("env-purge-doc", env, name)
        env.clear_doc(name)


def _all_pages_if_references_changed(app: Sphinx, env: Any) -> Iterable[str]:
    """Sphinx itself would leave an old number, an old title or a dead link on an unchanged page."""
    cited = env.domaindata.get("cite", {})
    targets = [
        *(entry for domain in env.domains.values() for entry in domain.get_objects()),
        *env.domaindata["std"]["anonlabels"].items(),
        *env.domaindata["math"]["objects"].items(),
        *getattr(env, "proof_list", {}).items(),
        *env.course_omitted.items(),
        *env.toc_fignumbers.items(),
        *env.toc_secnumbers.items(),
        *((name, contents.pformat()) for name, contents in env.tocs.items()),
        *((work.key, work.citation_id) for work in cited.get("citations", [])),
        *((use.docname, use.citation_ref_id) for use in cited.get("citation_refs", [])),
    ]
    seen = sorted(map(repr, targets))
    unchanged = is_as_read(env, "/references", seen)
    note_read(env, "/references", seen)
    return [] if unchanged else env.found_docs


def _remove_unused_files(app: Sphinx, error: Exception | None) -> None:
    """Such as the picture that a cell used to draw."""
    for folder, files in [("_images", app.env.images), ("_downloads", app.env.dlfiles)]:
        used = {Path(app.outdir, folder, name) for _, name in files.values()}
        for path in list(Path(app.outdir, folder).rglob("*")):
            if path.is_file() and path not in used:
                path.unlink()
