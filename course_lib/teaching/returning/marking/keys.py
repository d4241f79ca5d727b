"""The keys that stand for answers on marking pages, and the record of which page had which."""

import hmac
import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, astuple, dataclass
from typing import Any

from nbgrader.api import Gradebook

from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.basis import Basis
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.gradebook.refused_marks import answer_tag
from course_lib.teaching.gradebook.secret import course_secret
from course_lib.teaching.returning.marking.answers import Answer
from course_lib.teaching.sets.rubrics import Weights


@dataclass(frozen=True)
class Sent:
    """The version of an answer that a key stands for."""

    student: str
    cell: str  # the `cell_key`
    basis: Basis


class Keys:
    """Those of one set. A key tells a marker nothing, and lasts as long as its answer.

    Keys derive from the course's secret, so marks can be imported even into a gradebook that was
    restored from a backup older than the pages.
    """

    def __init__(self, course: Course, gradebook: Gradebook, name: str) -> None:
        self._gradebook, self._name = gradebook, name
        stored = records.read(gradebook, Kind.MARKING_PAGES, name) or {}
        self._salt = stored.get("salt") or _signed(course_secret(course, gradebook, print), name)
        #: How many markers the work was last shared among.
        self.markers: int = stored.get("markers", 1)
        #: The text and the marks of the items, by the digest of each rubric that a page has had.
        self.rubrics: dict[str, Weights] = stored.get("rubrics", {})
        self._sent: dict[str, dict[str, Any]] = {
            student: records.read(gradebook, Kind.SENT_TO_MARKERS, name, student)
            for student in records.students_with(gradebook, Kind.SENT_TO_MARKERS, name)
        }

    @property
    def of_the_set(self) -> str:
        """Tells this set from one of the same name in another course."""
        return _signed(self._salt, "set")

    def of(self, answer: Answer) -> str:
        for key, fields in self._record(answer).get("versions", {}).items():
            if Basis(**fields).shows_the_same(answer.basis):
                return key
        tag = self.tag_of(answer)
        return tag + _signed(self._salt, tag, astuple(answer.basis))[:10]

    def tag_of(self, answer: Answer) -> str:
        return answer_tag(self._salt, answer.standing.student, answer.rubric.key)

    def page_of(self, answer: Answer) -> int | None:
        """The number of the marker whom it was last given to."""
        return self._record(answer).get("page")

    def send(self, answer: Answer, page: int | None) -> str:
        """Note that the answer is on a page, and return its key."""
        key, record = self.of(answer), self._record(answer)
        versions = {key: asdict(answer.basis)} | record.get("versions", {})
        self.rubrics[answer.rubric.digest] = answer.rubric.weights
        cells = self._sent.setdefault(answer.standing.student, {})
        cells[answer.rubric.key] = {"page": page or record.get("page"), "versions": versions}
        return key

    def index(self, present: Iterable[Answer]) -> dict[str, Sent]:
        """What each key stands for, be it one of the `present` answers or an earlier version."""
        now = {self.of(a): Sent(a.standing.student, a.rubric.key, a.basis) for a in present}
        return now | dict(self._all_sent())

    def save(self) -> None:
        """The caller commits."""
        gradebook, name = self._gradebook, self._name
        content = {"salt": self._salt, "markers": self.markers, "rubrics": self.rubrics}
        records.write(gradebook, Kind.MARKING_PAGES, name, content=content)
        for student, cells in self._sent.items():
            records.write(gradebook, Kind.SENT_TO_MARKERS, name, student, content=cells)

    def _record(self, answer: Answer) -> dict[str, Any]:
        return self._sent.get(answer.standing.student, {}).get(answer.rubric.key, {})

    def _all_sent(self) -> Iterator[tuple[str, Sent]]:
        for student, cells in self._sent.items():
            for cell, record in cells.items():
                for key, fields in record["versions"].items():
                    yield key, Sent(student, cell, Basis(**fields))


def _signed(secret: str, *values: object) -> str:
    message = json.dumps(["marking", *values]).encode()
    return hmac.new(secret.encode(), message, "sha256").hexdigest()[:20]
