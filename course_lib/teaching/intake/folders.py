"""Writing to a student's folders in `submitted/` and `downloaded/`, so that no file is lost."""

from datetime import datetime
from pathlib import Path

from course_lib.teaching import files, names, times
from course_lib.teaching.course import Course
from course_lib.teaching.intake.submitted import submitted_notebooks

_TAG_LENGTH = 12  # of the digest that starts the name of each file in downloaded/


def tag(digest: str) -> str:
    return digest[:_TAG_LENGTH]


def kept_name(filename: str, digest: str) -> str:
    """That of a file in a student's folder of `downloaded/`."""
    return f"{tag(digest)}-{names.file_name(filename)}"


def kept_tags(downloaded: Path) -> set[str]:
    """Those of the files in a student's folder of `downloaded/`."""
    return {path.name.partition("-")[0] for path in downloaded.glob("*-*")}


class Folders:
    """Those of one student and one set. `digests` are of the notebooks in `submitted/`, by stem."""

    def __init__(self, course: Course, name: str, student: str) -> None:
        self._root, self._downloaded = course.root, course.downloaded(name) / student
        self.submitted = course.set_folder("submitted", name, student)
        self._paths = submitted_notebooks(course, name, student)
        self.digests = {stem: files.digest(path.read_bytes()) for stem, path in self._paths.items()}
        # What earlier downloads held, and not what is kept from now on.
        self._kept = kept_tags(self._downloaded)

    def has(self, stem: str) -> bool:
        return stem in self._paths

    def has_kept(self, digest: str) -> bool:
        return tag(digest) in self._kept

    def keep(self, filename: str, digest: str, source: Path) -> Path:
        path = self._downloaded / kept_name(filename, digest)
        if not path.exists():
            files.write(path, source.read_bytes())
        return path

    def set_aside(self, stem: str, filename: str, handed_in: datetime | None) -> Path:
        """Keep a notebook of `submitted/`, with its time. Returns where, within the course."""
        path = self._paths[stem]
        copy = self.keep(filename or path.name, self.digests[stem], path)
        if handed_in:
            files.write(copy.with_name(f"{copy.name}.time"), times.show(handed_in).encode())
        return copy.relative_to(self._root)

    def write(self, stem: str, source: Path) -> None:
        """Put a notebook in `submitted/`, in place of one that has been set aside."""
        target, content = self.submitted / f"{stem}.ipynb", source.read_bytes()
        if (old := self._paths.get(stem)) != target:
            if old:
                old.unlink()
            if target.is_file():
                self._move_away(target)
        files.write(target, content)
        self._paths[stem], self.digests[stem] = target, files.digest(content)

    def _move_away(self, path: Path) -> None:
        """Free a name that another notebook has, as when the set has renumbered them."""
        digest = files.digest(path.read_bytes())
        self.keep(path.name, digest, path)
        for stem in [stem for stem, where in self._paths.items() if where == path]:
            self._paths[stem] = path.replace(path.with_name(f"{tag(digest)}.ipynb"))
