"""Keep the pages that `_toc.yml` leaves out from the build, and turn references to them to text."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx.util import docname_join

import course_lib
from course_lib.publishing import contents
from course_lib.publishing.outline import outline
from course_lib.publishing.references import References

_API = "book/api"


def setup(app: Sphinx) -> None:
    app.connect("config-inited", _exclude)
    app.connect("builder-inited", _note_texts)
    app.add_post_transform(_AsPlainText)


def _exclude(app: Sphinx, config: Config) -> None:
    paths = filter(None, contents.omitted_pages(Path(app.srcdir)).values())
    names = [path.relative_to(app.srcdir).as_posix() for path in paths]
    config.exclude_patterns = [*config.exclude_patterns, *names]


def _note_texts(app: Sphinx) -> None:
    """Note what stands for each omitted label, and for each omitted page, as "/" and its name."""
    texts = _in_other_editions()
    for page, path in contents.omitted_pages(Path(app.srcdir)).items():
        about = outline(path.read_text("utf-8-sig", errors="replace")) if path else None
        about = about or contents.whole_book()[page]
        title, number = about["title"] or page, contents.chapter_number(page)
        texts[f"/{page}"] = _text("section", title, title, number)
        for label, (kind, which) in about["labels"].items():
            texts[label] = _text(kind, which, title, number)
    vars(app.env)["course_omitted"] = texts


def _in_other_editions() -> dict[str, str]:
    """For labels that a page may lack, if the course kept its own version through an upgrade."""
    texts = {}
    for about in contents.whole_book().values():
        page = f"chapter {about['number']}" if about["number"] else f"“{about['title']}”"
        for label, (kind, which) in about["labels"].items():
            what = f"“{which}”".replace("`", "") if kind == "section" else _one(kind)
            texts[label] = f"{what} (in another edition of {page})"
    return texts


def _one(kind: str) -> str:
    noun = "figure" if kind == "Fig." else kind.lower()
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"


def _text(kind: str, which: str | int, title: str, chapter: int | None) -> str:
    if kind == "section":
        heading = str(which).replace("`", "")
        return f"“{heading}” (chapter {chapter}, omitted)" if chapter else f"“{heading}” (omitted)"
    if not chapter:
        return f"{_one(kind)} of “{title}” (omitted)"
    if kind == "equation":
        return f"({chapter}.{which}, in an omitted chapter)"
    return f"{kind} {chapter}.{which} (in an omitted chapter)"


class _AsPlainText(SphinxPostTransform):
    """Any other reference that leads nowhere is left for Sphinx to warn of."""

    default_priority = 4  # before any reference is resolved

    def run(self, **options: Any) -> None:
        references = References(self.env)
        for link in list(self.document.findall(addnodes.pending_xref)):
            if plain := self._plain(link, references):
                link.replace_self(nodes.inline("", "", *plain))

    def _plain(self, link: addnodes.pending_xref, references: References) -> list[nodes.Node]:
        domain, role, target = link.get("refdomain"), link["reftype"], link["reftarget"]
        if domain == "py":
            if self._is_undocumented(target):
                return link.children
            is_omitted = references.omitted(f"/{_API}") and not self.env.domaindata["py"]["objects"]
            return link.children if is_omitted and target.startswith("course_lib.") else []
        if domain == "cite":
            if not self.env.domaindata["cite"]["bibliographies"]:
                with suppress(KeyError):
                    return [nodes.Text(references.text(f"cite:{role}", target))]
            return []
        text = references.omitted(target)
        if not text and role in ("doc", "myst"):
            page = target.partition("#")[0].removesuffix(".md")
            if domain != "doc":  # which has the whole name already
                page = docname_join(link.get("refdoc", self.env.docname), page)
            text = references.omitted(f"/{page}")
        if not text:
            return []
        has_own_text = link.get("refexplicit") and not _asks_for_number(link.astext())
        return link.children[0].children if has_own_text else [nodes.Text(text)]

    def _is_undocumented(self, target: str) -> bool:
        """Whether it is a public name that the course's own edition of the library's page lacks."""
        name = target.removeprefix("course_lib.").partition(".")[0]
        documented = self.env.domaindata["py"]["objects"]
        is_public = name in course_lib.__all__ and callable(getattr(course_lib, name))
        return is_public and f"course_lib.{name}" not in documented


def _asks_for_number(title: str) -> bool:
    return any(place in title for place in ("%s", "{number}", "{name}"))
