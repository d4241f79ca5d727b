"""Carry out an upgrade, and say what it did.

Every file appears whole, and the record is written last. So after an interruption each file is
either as it was or as planned, and another run finishes the work.
"""

from collections.abc import Iterable
from pathlib import Path
from textwrap import fill

from course_lib import __version__
from course_lib.errors import CourseError
from course_lib.teaching import files
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.handing_out.init import package_files
from course_lib.teaching.names import natural_order
from course_lib.teaching.upgrading.backup import back_up
from course_lib.teaching.upgrading.in_use import gradebook_file, in_use
from course_lib.teaching.upgrading.plan import Outcome, Plan, set_of
from course_lib.teaching.upgrading.record import RECORD, read_record

_CAN_BE_TAKEN = (
    *(Outcome.OFFERED, Outcome.DELETED),
    *(Outcome.SET_HANDED_OUT, Outcome.SET_EDITED, Outcome.SET_NOT_TAUGHT),
)


def upgrade(course: Course, take: Iterable[str] = (), *, dry_run: bool = False) -> str:
    """Bring `course` up to the installed package, and return a report."""
    root = course.root
    if (root / "course_lib").is_dir() and (root / "pyproject.toml").is_file():
        return _advice_for_a_clone(course)
    given, ours = read_record(root), package_files()
    sets = set(filter(None, map(set_of, [*ours, *given.digests])))
    used = in_use(course, sets)
    plan = Plan(root, given, ours, used, {_resolved(root, name, ours) for name in take})

    changed, record = [*plan.writes, *plan.removals], plan.record.as_json()
    ending = f"The course is up to date with version {__version__}."
    if dry_run:
        if changed or used.gradebook_is_old:
            ending = "Nothing was changed: this is what `course upgrade` would do."
        if used.gradebook_is_old:
            ending = f"The gradebook would be put in this version's format.\n{ending}"
        return _report(plan, ending)
    if changed or used.gradebook_is_old:
        gradebook = gradebook_file(course) if used.gradebook_is_old else None
        backup = back_up(root, [*changed, RECORD], gradebook).relative_to(root)
        ending = f"Upgraded to {__version__}. What was replaced is in {backup}."
        ending += "\nNow run `course build`, and give students a new bundle with their next set."
    if used.gradebook_is_old:
        with open_gradebook(course):  # which migrates it
            ending = f"The gradebook is now in this version's format.\n{ending}"
    for path, content in plan.writes.items():
        _write(root / path, content)
    for path in plan.removals:
        files.remove(root, path)
    if not (root / RECORD).is_file() or plan.record != given:
        files.write(root / RECORD, record)
    return _report(plan, ending)


def _write(path: Path, content: bytes) -> None:
    """A file that was closed to other users stays so."""
    mode = path.stat().st_mode if path.is_file() else None
    files.write(path, content)
    if mode is not None:
        path.chmod(mode)


def _resolved(root: Path, name: str, ours: dict[str, bytes]) -> str:
    """The set, or else the file of the package, that the user means by `name`."""
    sets = set(map(set_of, ours))
    if Path(name).name in sets:
        return Path(name).name
    typed = Path(name.removesuffix(".new"))
    for path in (Path.cwd() / typed, root / typed):
        path = path.parent.resolve() / path.name
        if path.is_relative_to(root) and (inner := path.relative_to(root).as_posix()) in ours:
            return set_of(inner) or inner
    raise CourseError(f"the package has no set or file {name!r}, so nothing was changed")


def _report(plan: Plan, ending: str) -> str:
    lines = []
    for outcome in Outcome:
        names = sorted(plan.outcomes[outcome], key=natural_order)
        if len(names) > 5 and outcome in (Outcome.UPDATED, Outcome.ADDED):
            lines.append(f"{outcome.value}: {len(names)} files.")
        elif names:
            wrapped = fill(", ".join(names), 96, break_on_hyphens=False, break_long_words=False)
            lines += [f"{outcome.value}:", *(f"  {line}" for line in wrapped.splitlines())]
        if names and outcome is Outcome.SET_MAYBE_BUNDLED:
            lines.append(
                f"  Take those that no student has: course upgrade --take {' '.join(names)}"
            )
    if any(plan.outcomes[outcome] for outcome in _CAN_BE_TAKEN):
        lines.append("To have the package's version of a file or a set: course upgrade --take NAME")
    return "\n".join([*lines, ending])


def _advice_for_a_clone(course: Course) -> str:
    advice = (
        "This is a clone, whose files git upgrades, so nothing was changed.\n"
        "Commit your edits, and then run `git pull --no-rebase` and `make install`."
    )
    used = in_use(course, course.sets())
    if names := sorted(used.handed_in | used.handed_out, key=natural_order):
        folders = " ".join(f"solutions/{name} exercises/{name}" for name in names)
        advice += (
            "\nStudents have some sets already. Straight after the pull, put those back:\n"
            f"  git checkout ORIG_HEAD -- {folders}"
        )
    return advice
