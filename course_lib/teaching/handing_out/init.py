"""A whole course, from the installed package."""

from pathlib import Path

from course_lib.errors import CourseError
from course_lib.teaching import files
from course_lib.teaching.handing_out.template import course_files, template_root
from course_lib.teaching.upgrading.record import RECORD, Record


def package_files() -> dict[str, bytes]:
    """The contents of a new course, by path."""
    source = template_root()
    if not (source / "solutions").is_dir():
        raise CourseError("this is the students' copy of the library, which holds no course")
    return {path.as_posix(): (source / path).read_bytes() for path in course_files(source)}


def init(folder: Path) -> list[Path]:
    """Lay out a course in `folder`, and return the new files. If any is in the way, write none."""
    ours = package_files()
    contents = {folder / path: content for path, content in ours.items()}
    contents[folder / RECORD] = Record.of(ours).as_json()
    new = [path for path in contents if not path.is_file() or path.read_bytes() != contents[path]]
    in_the_way = [path for path in new if path.exists() or path.is_symlink()] + [
        parent for path in new for parent in path.parents if parent.is_file()
    ]
    if in_the_way:
        others = len(set(in_the_way)) - 1
        more = f" and {others} more" if others else ""
        raise CourseError(
            f"this would overwrite {in_the_way[0]}{more}, so nothing was written; "
            "name a new folder, or move what is in the way"
        )
    for path in new:
        files.write(path, contents[path])
    return new
