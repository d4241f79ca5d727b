"""Students hand in at random, by an LMS, the exchange and e-mail. No penalty may be a guess.

The instructor accepts every doubt and enters no time. COURSE_EXAMPLES sets how many students.
"""

import math
import os
from contextlib import chdir
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from random import Random

import pytest
from quiz import HALF_RIGHT, RIGHT
from support import zipped

from course_lib.cli import main
from course_lib.teaching import times

DUE = datetime(2025, 1, 20, 12)
DAYS = [18, 19, 21, 23]
LMS, EXCHANGE, E_MAIL = "LMS", "exchange", "e-mail"
MARKS = {RIGHT: 10, HALF_RIGHT: 7}


@dataclass(frozen=True)
class Upload:
    student: int
    day: int
    route: str
    sent: dict
    files: dict  # the same, before any are zipped

    @property
    def time(self):
        return datetime(2025, 1, self.day, 9)

    @property
    def name(self):
        return "Ann " + "".join(chr(ord("a") + int(digit)) for digit in str(self.student)).title()


def random_uploads(random, student, notebooks, scratch):
    days = DAYS if student % 3 else DAYS[:2]  # so that some are surely on time
    for day in sorted(random.sample(days, random.randint(1, len(days)))):
        files = []
        if random.random() < 0.75:
            files.append(("quiz.ipynb", notebooks[random.choice([RIGHT, RIGHT, HALF_RIGHT])]))
        if not files or random.random() < 0.4:
            files.append(("proof.pdf", f"%PDF {student} {random.randint(1, 2)}".encode()))
        random.shuffle(files)
        sent, route = dict(files), random.choice([LMS, LMS, LMS, EXCHANGE, E_MAIL])
        if route == LMS and random.random() < 0.2:
            sent = {"work.zip": zipped(scratch / "work.zip", sent).read_bytes()}
        yield Upload(student, day, route, sent, dict(files))


def from_canvas(quiz, uploads):
    entries = {}
    for each in uploads:
        flag = "_LATE" if each.time > DUE else ""
        for i, (name, content) in enumerate(each.sent.items()):
            entries[f"ann{flag}_{each.student}_{each.day}{each.student:03}{i}_{name}"] = content
    return entries, "--lms-has-due-date"


def from_brightspace(quiz, uploads):
    entries = {
        f"{each.student}-901 - {each.name} - Jan {each.day}, 2025 900 AM/{name}": content
        for each in uploads
        for name, content in each.sent.items()
    }
    return entries, "--time-zone UTC"


def from_moodle(quiz, uploads):
    rows = ["Identifier,Full name,Status,Grade,Last modified (submission)"]
    rows += [f"{each.student},{each.name},Submitted,,{each.time}" for each in uploads]
    (quiz.root / "sheet.csv").write_text("\n".join(rows))
    entries = {
        f"{each.name}_{each.student}_assignsubmission_file/{name}": content
        for each in uploads
        for name, content in each.sent.items()
    }
    return entries, "--worksheet sheet.csv --time-zone UTC"


def id_of(upload, lms):
    by_name = f"{upload.name.replace(' ', '-')}-{upload.student}"
    return str(upload.student) if lms is from_canvas else by_name


def put_in_exchange(root, upload, lms):
    time = f"{upload.time}.000000 UTC"
    (folder := root / f"quiz/inbound/{id_of(upload, lms)}+quiz+{time}+x").mkdir(parents=True)
    own = {"timestamp.txt": time.encode(), "submission_secret.txt": folder.name.encode()}
    for name, content in (upload.files | own).items():
        (folder / name).write_bytes(content)


def file_by_hand(quiz, upload, lms):
    folder = quiz.course.set_folder("submitted", "quiz", id_of(upload, lms))
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in upload.files.items():
        (folder / name).write_bytes(content)
        saved = upload.time.replace(tzinfo=UTC).timestamp()
        os.utime(folder / name, (saved, saved))


def kept_after(time):
    """The share of the mark, at 10% for each day begun."""
    return 1 - 0.1 * max(math.ceil((time - DUE) / timedelta(days=1)), 0)


def collect_on(day, quiz, uploads, lms, random):
    for upload in (each for each in uploads if each.day == day):
        if upload.route == EXCHANGE:
            put_in_exchange(quiz.root / "exchange", upload, lms)
        elif upload.route == E_MAIL:
            file_by_hand(quiz, upload, lms)
    listed = [each for each in uploads if each.day <= day and each.route == LMS]
    if lms is not from_brightspace:  # only that keeps earlier attempts
        listed = list({each.student: each for each in listed}.values())
    entries, options = lms(quiz, listed)
    steps = [quiz.collect_exchange]
    if any(name.endswith(".ipynb") for name in entries):
        steps.append(partial(quiz.collect, entries, options, dated=(2025, 1, day, 22, 0, 0)))
    for step in random.sample(steps, len(steps)):
        step()


def possible_marks(uploads, notebook, mark):
    """The work is as late as the notebook's first copy, or else as the last new scan."""
    first = {}
    for upload in uploads:
        for content in upload.files.values():
            first.setdefault(content, upload.time)
    scans = [time for content, time in first.items() if content.startswith(b"%PDF")]
    counting = first[notebook], max([first[notebook], *scans])
    return {round(mark * kept_after(time), 2) for time in counting}


@pytest.mark.parametrize("lms", [from_canvas, from_brightspace, from_moodle])
def test_a_final_penalty_is_that_of_every_time_that_may_count(quiz, tmp_path, monkeypatch, lms):
    count = int(os.environ.get("COURSE_EXAMPLES", 12))
    random, students = Random(f"{lms.__name__} {count}"), range(1, count + 1)
    with (quiz.root / "nbgrader_config.py").open("a") as config:
        config.write(f"c.Exchange.root = {str(quiz.root / 'exchange')!r}\n")
    (quiz.root / "exchange/quiz/inbound").mkdir(parents=True)
    quiz.run(f"release quiz --due '{DUE} UTC' --late-penalty 10")
    notebooks = {
        s: {code: quiz.attempt(code, f"See scan {s}.") for code in MARKS} for s in students
    }
    uploads = [each for s in students for each in random_uploads(random, s, notebooks[s], tmp_path)]
    for day in DAYS:  # so every upload is seen
        monkeypatch.setattr(times, "now", partial(datetime, 2025, 1, day, 23))
        collect_on(day, quiz, uploads, lms, random)
    monkeypatch.undo()

    marks = {content: MARKS[code] for each in notebooks.values() for code, content in each.items()}
    possible = {}
    for student in students:
        theirs = [each for each in uploads if each.student == student]
        who = id_of(theirs[0], lms)
        if (path := quiz.course.notebook("submitted", "quiz", who)).exists():
            possible[who] = possible_marks(theirs, path.read_bytes(), marks[path.read_bytes()])
    with chdir(quiz.root):
        main(["grade", "quiz"])  # which lists those who sent no notebook
    quiz.run(f"accept quiz {' '.join(possible)}")
    for who in possible:
        quiz.mark(6, student=who)
    final = {who: {float(row["total"])} for who, row in quiz.rows().items() if row["total"]}
    assert final and final == {who: possible[who] for who in final}
