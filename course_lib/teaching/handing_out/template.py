"""The files that make a course. The wheel's build runs this too, so it imports nothing of ours."""

from pathlib import Path

#: The folder within `course_lib` where a wheel keeps them, and which the sandbox closes.
PACKED = "_template"
_PARTS = (
    *("book", "solutions", "exercises", "demo", "docs"),
    *("_config.yml", "_toc.yml", "nbgrader_config.py", "requirements.txt", "LICENSE", ".gitignore"),
)


def files_under(folder: Path) -> list[Path]:
    """Relative paths, without caches and hidden files."""
    found = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    return [
        path for path in found if not any(p.startswith((".", "__pycache__")) for p in path.parts)
    ]


def course_files(root: Path) -> list[Path]:
    """Relative to `root`, which is a checkout or a wheel's copy of one."""
    return [
        Path(part, inner)
        for part in _PARTS
        for inner in (files_under(root / part) if (root / part).is_dir() else [""])
    ]


def template_root() -> Path:
    package = Path(__file__).parents[2]
    return package / PACKED if (package / PACKED).is_dir() else package.parent
