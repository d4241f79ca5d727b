"""The course's title, from `_config.yml`, in place of the book's own."""

import re
from pathlib import Path

import yaml

from course_lib.errors import CourseError

ORIGINAL = "Bayesian Learning"
_LONGEST_FOLDER = 60


def course_title(root: Path) -> str:
    path = root / "_config.yml"
    try:
        settings = yaml.safe_load(path.read_bytes()) if path.exists() else None
    except yaml.YAMLError as error:
        raise CourseError(
            f"{path} cannot be read (a title that holds a colon needs quotation marks): {error}"
        ) from None
    title = settings.get("title") if isinstance(settings, dict) else None
    return " ".join(str(title or "").split()) or ORIGINAL


def folder_name(title: str) -> str:
    """That of the folder which a bundle makes, such as "bayesian-learning"."""
    words = re.findall(r"[^\W_]+", re.sub("['’]", "", title.lower()))
    return "-".join(words)[:_LONGEST_FOLDER].strip("-") or "course"


def retitled(markdown: str, title: str) -> str:
    """With `title` in the page's main heading, and wherever it names the bundle's folder."""
    escaped = re.sub(r"[\\`*_\[\]<>&${}#]", r"\\\g<0>", title)
    markdown = re.sub(rf"\A# {ORIGINAL}(?=\r?$)", lambda _: f"# {escaped}", markdown, flags=re.M)
    folder = rf"(?:(?<=[\s`])|(?<=\./)){folder_name(ORIGINAL)}(?=[\s`/])"
    return re.sub(folder, folder_name(title), markdown)
