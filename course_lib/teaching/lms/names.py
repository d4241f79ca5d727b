"""Whose file is this? Canvas and Moodle both say so in its name."""

import re
from dataclasses import dataclass
from unicodedata import normalize

from course_lib.errors import CourseError

CANVAS, MOODLE = "Canvas", "Moodle"

# The student chooses the end of each name, so the first ids count, as in the LMSs' own readers.
_CANVAS = re.compile(
    r"(?P<name>.*?)(?P<late>_LATE|_late)?_(?P<id>[0-9]{1,30})_(?P<attachment>[0-9]{1,30})_"
    r"(?!assignsubmission_)(?P<file>.+)"
)
_CANVAS_TYPED = re.compile(r".*_[0-9]+_(text|link)\.html")
_CANVAS_ANONYMOUS = re.compile(r"(LATE_)?anon_\w{5}_.*")
_MOODLE = re.compile(
    r"(?P<name>.*?)_(?P<id>[0-9]{1,30})_assignsubmission_(?P<plugin>[a-z]+)(?:_(?P<file>.*))?"
)


@dataclass(frozen=True)
class Upload:
    """What an LMS says of a file. Moodle's `id` holds for one assignment only."""

    lms: str
    id: str
    name: str
    file: str
    attachment: str = ""  # Canvas numbers its files in the order of upload
    late: bool = False  # only Canvas says

    @property
    def student(self) -> str:
        """An id for the course's folders and gradebook."""
        if self.lms == CANVAS:
            return self.id
        return "-".join([*re.findall(r"\w+", self.name[:40]), self.id])

    def returning(self, file: str) -> str:
        """The name under which the LMS's bulk upload gives `file` to this student."""
        if self.lms == CANVAS:
            name = re.sub(r"[\W\d_]", "", self.name) or "student"
            return f"{name}_{self.id}_{self.attachment}_{file}"
        return f"{self.name.replace('_', ' ')}_{self.id}_assignsubmission_file_{file}"


def identify(parts: list[str]) -> Upload:
    """Read the path of a file in a download, or raise a `CourseError` that says why not."""
    if in_folder := next(filter(None, map(_MOODLE.fullmatch, parts[:-1])), None):
        return _from_moodle(in_folder, parts[-1])
    if _CANVAS_ANONYMOUS.fullmatch(parts[-1]):
        raise CourseError("Canvas hides whose it is; turn anonymous grading off and download again")
    canvas, moodle = _CANVAS.fullmatch(parts[-1]), _MOODLE.fullmatch(parts[-1])
    if moodle and not (canvas and canvas.end("attachment") < moodle.end("id")):
        return _from_moodle(moodle, moodle["file"] or "")
    if canvas:
        name, late = _plain(canvas["name"]), bool(canvas["late"])
        return Upload(CANVAS, canvas["id"], name, canvas["file"], canvas["attachment"], late)
    if _CANVAS_TYPED.fullmatch(parts[-1]):
        raise CourseError("it is text or a link typed into Canvas, and not a file")
    raise CourseError("its name is neither Canvas's nor Moodle's, so it does not say whose it is")


def same_name(one: str, other: str) -> bool:
    """Zips and spreadsheets mangle accents and punctuation, so only plain letters count."""
    first, second = (re.sub(r"[^a-z0-9]", "", normalize("NFC", x).lower()) for x in (one, other))
    return first == second


def _from_moodle(found: re.Match[str], file: str) -> Upload:
    if found["plugin"] != "file":
        raise CourseError(f"it is Moodle's {found['plugin']}, and not a file that was handed in")
    return Upload(MOODLE, found["id"], _plain(found["name"]), file)


def _plain(name: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f<>\"&]", "", name).strip()[:100]
