"""Downloads and worksheets in any order, against a small model of what the student did.

Nothing is graded. After each collection, either the mark is held, or the files in `submitted/` and
their time and deadline are the right ones. Collecting the same again, in another order and with
repeats, must end the same. COURSE_EXAMPLES sets how many histories to try for each case.
"""

import os
import shutil
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from own_sets import ONE, TWO, Homework, problem
from support import zipped

from course_lib.teaching.gradebook import terms
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.intake.collect import collect
from course_lib.teaching.intake.doubts import Doubts
from course_lib.teaching.intake.handing_in import time_handed_in

PDF, BLANK, CODE_ONLY = "notes", "", "no written answer"
DUE, DAY = datetime(2025, 1, 2), timedelta(days=1)


@dataclass(frozen=True)
class File:
    text: str  # the written answer, or all of a PDF
    number: int  # counts the student's uploads


@dataclass(frozen=True)
class Snapshot:
    """What the LMS holds after one visit of the student's. It is downloaded a day later."""

    time: datetime
    files: dict  # by stem, or PDF
    extension: int  # in days

    @property
    def work(self):
        return {stem: file for stem, file in self.files.items() if stem != PDF}


def history(lms, visits):
    """Canvas shows only the files of the last visit. Moodle keeps the others, unless cleared."""
    snapshots, files, number = [], {}, 0
    for day, (uploads, clears, extension) in enumerate(visits):
        files = dict(files) if lms == "Moodle" and not clears else {}
        for name, text in uploads:
            number += 1
            files[name] = File(f"%PDF {number}" if name == PDF else text, number)
        snapshots.append(Snapshot(datetime(2025, 1, 1, 10) + 3 * day * DAY, files, extension))
    return snapshots


def latest_work(seen):
    """`seen` are the snapshots that were collected, in the order in which they were true."""
    return {stem: file.text for snapshot in seen for stem, file in snapshot.work.items()}


def must_hold(lms, seen):
    for stem, text in latest_work(seen).items():
        holding = [snapshot for snapshot in seen if stem in snapshot.work]
        last = holding[-1]
        if text == BLANK and any(snapshot.work[stem].text for snapshot in holding):
            return True
        for snapshot in (snapshot for snapshot in seen if PDF in snapshot.files):
            if text in (BLANK, CODE_ONLY):
                return True
            if lms == "Canvas" and snapshot.files[PDF].number > last.work[stem].number:
                return True
            if snapshot.time > last.time:
                return True
        if lms == "Moodle" and PDF in last.files and len(holding) == 2:
            first = holding[0]
            if first.work[stem].text == text and first.files.get(PDF) != last.files[PDF]:
                return True  # the PDF joined a notebook that was there before
    return False


class Instructor:
    def __init__(self, homework, lms):
        self.homework, self.course, self.lms = homework, homework.course, lms
        self.student = "7" if lms == "Canvas" else "Ann-Lee-7"

    def content(self, name, text):
        if name == PDF:
            return text.encode()
        if text == BLANK:
            return (self.homework.released / f"{name}.ipynb").read_bytes()
        return self.homework.work(name, why="" if text == CODE_ONLY else text)

    def collect(self, snapshot, sheet):
        entries = {"Canvas": {}, "Moodle": {}}
        for name, file in snapshot.files.items():
            filename = "notes.pdf" if name == PDF else f"{name}.ipynb"
            content = self.content(name, file.text)
            entries["Canvas"][f"ann_7_{file.number}_{filename}"] = content
            entries["Moodle"][f"Ann Lee_7_assignsubmission_file/{filename}"] = content
        classmate = {"Canvas": "bo_8_99_", "Moodle": "Bo Ray_8_assignsubmission_file/"}[self.lms]
        entries = entries[self.lms] | {f"{classmate}{ONE}.ipynb": b"{}"}
        root, dated = self.homework.root, (snapshot.time + DAY).timetuple()[:6]
        if sheet:
            until = f" - Extension granted until: {DUE + sheet.extension * DAY}"
            row = f"7,Submitted{until if sheet.extension else ''},,{sheet.time}"
            header = "Identifier,Status,Grade,Last modified (submission)"
            (root / "sheet.csv").write_text(f"{header}\n{row}")
        worksheet = root / "sheet.csv" if sheet else None
        collect(
            self.course, "hw", zipped(root / "a.zip", entries, dated), worksheet, zone=sheet and UTC
        )

    def looks(self):
        """The files, their time, the deadline, and the doubts."""
        folder = self.course.set_folder("submitted", "hw", self.student)
        files = {path.stem: path.read_bytes() for path in folder.glob("*.ipynb")}
        with open_gradebook(self.course) as gradebook:
            where = self.course, gradebook, "hw", self.student
            submission = self.course.submission(gradebook, "hw", self.student)
            deadline = terms.deadline(gradebook, submission) if submission else DUE
            return files, time_handed_in(*where), deadline, Doubts(*where).reasons()


def check(instructor, snapshots, steps, stems):
    """Returns each download that was collected, with its worksheet."""
    collected, sheets, is_plain, done = set(), set(), True, []
    for download, sheet, more_days in steps:
        download %= len(snapshots)
        if instructor.lms == "Canvas" or sheet is None:
            sheet = None
        else:
            sheet = min(max(download + sheet, 0), len(snapshots) - 1)
            # Nothing can tell that a worksheet is older than its download, except a newer one.
            if sheet < download and max(sheets, default=0) < download:
                sheet = download
            sheets.add(sheet)
        listed = None
        if sheet is not None:  # the extension may have grown between two worksheets of one visit
            listed = replace(snapshots[sheet], extension=snapshots[sheet].extension + more_days)
        instructor.collect(snapshots[download], listed)
        done.append((snapshots[download], listed))
        rows = sorted({(row.time, row.extension) for _, row in done if row})
        collected.add(download)
        seen = [snapshots[i] for i in sorted(collected)]
        work, (files, time, deadline, doubts) = latest_work(seen), instructor.looks()
        assert files == {stem: instructor.content(stem, text) for stem, text in work.items()}

        is_plain &= sheet in (None, download) and snapshots[download].files.keys() == set(stems)
        is_plain &= all(file.text for file in snapshots[download].files.values())
        is_growing = all(a[0] < b[0] and a[1] <= b[1] for a, b in pairwise(rows))
        assert not (is_plain and is_growing and doubts)
        if doubts or work.keys() != set(stems):
            continue
        assert not must_hold(instructor.lms, seen)
        assert deadline == DUE + (rows[-1][1] if rows else 0) * DAY
        assert max(sheets, default=0) <= max(collected), "a worksheet showed later work"
        if is_plain and sheet == max(collected):
            assert time == seen[-1].time
        elif time:  # the same work may have been handed in more than once
            so_far = {s.time: latest_work(seen[: i + 1]) for i, s in enumerate(seen)}
            assert so_far.get(time) == work
    return done


@pytest.mark.parametrize("stems", [[ONE], [ONE, TWO]], ids=["one", "two"])
@pytest.mark.parametrize("lms", ["Canvas", "Moodle"])
def test_the_work_and_its_time_are_right_or_held(released_quiz, tmp_path_factory, lms, stems):
    empty = Homework.within(released_quiz, tmp_path_factory.mktemp("released") / "course")
    notebooks = {ONE: problem("double", 2, 1), TWO: problem("triple", 3, 2)}
    empty.put({f"{stem}.ipynb": notebooks[stem] for stem in stems})
    empty.run(f"release hw --due '{DUE} UTC'")
    texts = st.sampled_from(["A.", "B.", "C.", CODE_ONLY, BLANK, BLANK])
    upload = st.tuples(st.sampled_from([*stems, *stems, PDF]), texts)
    uploads = st.lists(upload, min_size=1, max_size=3, unique_by=lambda upload: upload[0])
    visits = st.lists(
        st.tuples(uploads, st.booleans(), st.sampled_from([0, 0, 2, 4])), min_size=3, max_size=4
    )
    step = st.tuples(
        st.integers(0, 3), st.sampled_from([0, None, 0, 1, -1]), st.sampled_from([0, 0, 1])
    )

    @settings(
        max_examples=int(os.environ.get("COURSE_EXAMPLES", 2)),
        phases=[Phase.generate],
        suppress_health_check=HealthCheck,
    )
    @given(visits, st.lists(step, min_size=3, max_size=5), st.randoms(use_true_random=True))
    def run(visits, steps, random):
        folder = tmp_path_factory.mktemp("history")
        one, other = (Instructor(Homework.within(empty.root, folder / n), lms) for n in "ab")
        done = check(one, history(lms, visits), steps, stems)
        done.append(random.choice(done))
        random.shuffle(done)
        for download, sheet in done:
            other.collect(download, sheet)
        assert other.looks() == one.looks()
        shutil.rmtree(folder)

    run()
