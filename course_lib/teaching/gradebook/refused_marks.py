"""Markers' marks that an import did not enter, and in whose place another mark would count."""

from nbgrader.api import Grade, Gradebook

from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.lost_marks import Lost, unsettled
from course_lib.teaching.gradebook.markers import Assessment
from course_lib.teaching.gradebook.records import Kind


def keep_refused(
    gradebook: Gradebook,
    name: str,
    student: str,
    cell: str,
    given: Assessment,
    had: float | None,
    why: str,
) -> None:
    """`had` is the gradebook's manual score. The caller commits."""
    kept = records.read(gradebook, Kind.REFUSED_MARKS, name, student) or {}
    fields = dict(marker=given.marker, score=given.score, had=had, why=why)
    kept.setdefault(cell, {}).setdefault(given.history[-1], fields)
    records.write(gradebook, Kind.REFUSED_MARKS, name, student, content=kept)


def refused_marks(
    gradebook: Gradebook, name: str, student: str, grades: dict[str, Grade]
) -> list[Lost]:
    """Those since which nobody has marked the answer. Each has its version for an id."""
    kept = records.read(gradebook, Kind.REFUSED_MARKS, name, student) or {}
    found = []
    for cell in (cell for cell in kept if cell in grades):
        manual = grades[cell].manual_score
        present = grades[cell].auto_score if manual is None else manual
        for version, each in kept[cell].items():
            if manual == each["had"] and present not in (None, each["score"]):
                what = f"{each['marker']} gave {cell!r} {each['score']:g}, which was not imported"
                advice = (
                    f"The import said: “{each['why']}” Mark it with `course mark {name}`, or to go "
                    f"on with {present:g}"
                )
                found.append(Lost(version, cell, what, advice))
    return unsettled(gradebook, name, student, found)
