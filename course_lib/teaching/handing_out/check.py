"""Run a student's notebook from the top, and report its visible checks."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from textwrap import indent

from nbformat import NotebookNode

from course_lib._workspace import workspace
from course_lib.checks import timing
from course_lib.checks.answers import STOPPED
from course_lib.checks.messages import in_one_line
from course_lib.errors import CourseError
from course_lib.teaching import nbgrader_internals, notebooks
from course_lib.teaching.grading import as_released
from course_lib.teaching.grading.judge import Settings
from course_lib.teaching.grading.sandbox import contain
from course_lib.teaching.grading.submission import materials
from course_lib.teaching.grading.titles import heading_of
from course_lib.teaching.handing_out import portability, trust
from course_lib.teaching.sets.manifest import manifest_of
from course_lib.teaching.sets.members import members, notebook_files
from course_lib.teaching.sets.set_files import SetFiles

_PLACEHOLDER = "YOUR ANSWER HERE"


def check(path: Path, say: Callable[[str], None] = print, *, details: bool = False) -> bool:
    """Whether every check passes, under the grader's own rules. No file is changed.

    `path` is a notebook, a folder of them, or the name of a set.
    """
    paths, missing = ([path], []) if path.is_file() else _meant(path)
    failed = []
    for each in paths:
        if each != paths[0]:
            say("")
        if not _check_notebook(each, say, details):
            failed.append(each.name)
    for filename in missing:
        say(f"! {filename} is part of this set, and is not here under that name.")
    if len(paths) > 1:
        say(
            f"\n{len(paths) - len(failed)} of {len(paths)} notebooks pass all their visible checks."
        )
    return not failed and not missing


def _check_notebook(path: Path, say: Callable[[str], None], details: bool) -> bool:
    plan = trust.plan(path)
    notebook = plan.notebook
    tests = list(filter(notebooks.is_test, notebook.cells))
    if not any(map(notebooks.is_labelled, notebook.cells)):
        raise CourseError(f"{path.name} has no check cells; is it a problem set?")
    say(f"Running {path.name} from the top …")
    runner = Settings(plan.private, contained=not contain.unavailable()).runner()
    runner.run(notebook, materials=materials(plan.set_files), trust_tests=plan.trust_tests)

    failed = 0
    for cell in notebook.cells:
        if notebooks.is_test(cell):
            passed, message = verdict(cell)
            if not passed:
                failed += 1
            say(message if details or notebooks.report(cell) else in_one_line(message))
        elif cell.cell_type == "code" and (error := notebooks.first_error(cell)):
            if _is_hand_marked_blank(cell):
                continue  # `unanswered` names it
            start = cell.source.strip().partition("\n")[0]
            say(f"! The cell that starts {start!r:.60} stopped:\n{indent(_describe(error), '  ')}")
    own_code = [
        cell.source
        for cell in notebook.cells
        if cell.cell_type == "code" and not notebooks.is_test(cell) and not notebooks.is_given(cell)
    ]
    for warning in (
        *unanswered(notebook),
        *notebooks.notes(notebook),
        *_changed_files(path, plan.set_files),
        *portability.warnings(own_code, plan.set_files.shared),
    ):
        say(f"! {warning}")
    if not tests:
        say("\nIt has no checks: all its marks are given by hand.")
        return True
    say(f"\n{len(tests) - failed} of {len(tests)} problems pass their visible checks.")
    if failed and not details:
        say("To see each failing input and what was expected, add --details.")
    if not any(map(notebooks.report, tests)):
        say("Hidden tests remain: the marks come from those, on other inputs.")
    return not failed


def _is_hand_marked_blank(cell: NotebookNode) -> bool:
    is_marked_by_hand = notebooks.is_answer(cell) and notebooks.is_graded(cell)
    return is_marked_by_hand and as_released.is_untouched(cell)


def _meant(path: Path) -> tuple[list[Path], list[str]]:
    """The notebooks of a set that was given by its name or its folder, and any that it lacks."""
    root = workspace(Path.cwd()) or Path()
    folder = path if path.is_dir() else root / "exercises" / path
    if not (present := notebook_files(folder)):
        return [path], []
    name = folder.resolve().name
    if folder.resolve().parent.name == "solutions":
        stems = list(members(name, {p.stem: notebooks.read_bytes(p) for p in present}).notebooks)
    elif manifest := next(filter(None, map(manifest_of, present)), None):
        stems = manifest.notebooks
    else:
        stems = [name] if folder / f"{name}.ipynb" in present else []
    expected = [folder / f"{stem}.ipynb" for stem in stems]
    if expected and all(path.is_file() for path in expected):
        return expected, []
    found = [path for path in present if path in expected or _is_of_a_set(path)] or present
    missing = [path.name for path in expected if not path.is_file()]
    return found, missing if len(found) < len(expected) else []


def _is_of_a_set(path: Path) -> bool:
    cells = notebooks.read_notebook(path).cells
    return any(notebooks.is_labelled(cell) or notebooks.tested_function(cell) for cell in cells)


def _changed_files(path: Path, set_files: SetFiles) -> Iterator[str]:
    """A warning for each of the set's files of which a student has another version, or none."""
    manifest = manifest_of(path) if set_files.folder == path.resolve().parent else None
    for file, digest in manifest.files.items() if manifest else ():
        if file not in set_files.shared:
            yield f"{file} is missing. It came with the set, and belongs beside the notebook."
        elif set_files.digests[file] != digest:
            yield f"You have changed {file}. The grader uses the original, and not your version."


def unanswered(notebook: NotebookNode) -> Iterator[str]:
    """A warning for each written answer that has not been written."""
    above, heading, parts = "", "", 0
    for cell in notebook.cells:
        if notebooks.grade_id(cell):
            is_written = notebooks.is_answer(cell) and (
                notebooks.is_graded(cell) or cell.cell_type != "code"
            )
        else:  # an editor may have dropped the metadata
            is_written = cell.cell_type == "markdown" and bool(re.match(r"#+ .*marks?\)", above))
        has_placeholder = cell.cell_type != "code" and _PLACEHOLDER in cell.source.splitlines()
        parts += is_written or has_placeholder
        problem = f"{heading} (part {parts})" if heading and parts > 1 else heading
        problem = problem or notebooks.grade_id(cell) or ""
        answer = f"Your answer to “{problem}”" if problem else "A written answer"
        if has_placeholder:
            yield f"{answer} is empty, or still says {_PLACEHOLDER}."
        elif is_written and not cell.source.strip():
            yield f"{answer} is empty."
        elif is_written and as_released.is_untouched(cell):
            yield f"{answer} has not been started."
        above = cell.source
        if heading_of(cell) and not notebooks.is_answer(cell):
            heading, parts = heading_of(cell), 0
    if re.match(r"#+ Problem .*marks?\)", above) and not notebooks.is_marked(notebook.cells[-1]):
        yield f"Your answer to “{heading}” is missing: there is no cell below the question."


def verdict(cell: NotebookNode) -> tuple[bool, str]:
    """Whether a test cell that has been run passed, and what to tell the student."""
    name = notebooks.grade_id(cell)
    if error := notebooks.first_error(cell):
        if error.ename == "CheckFailed":
            return False, error.evalue
        if error.evalue.startswith("✗"):  # the same, from a test that ran in the sandbox
            return False, error.evalue.rsplit("\n  in ", 1)[0]
        return False, f"✗ {name}: {_describe(error)}"
    printed = "".join(output.get("text", "") for output in cell.outputs)
    if report := notebooks.report(cell):  # a solution notebook, with its hidden tests
        return "✗" not in printed, f"{report['function']}\n{indent(printed.rstrip(), '  ')}"
    if any(output.get("name") == "stderr" for output in cell.outputs):
        return False, f"✗ {name}: it gave a warning, or wrote to stderr, which earns 0."
    points = cell.metadata.nbgrader.get("points")
    if points and (score := nbgrader_internals.score(cell) or 0) < points:
        return False, f"✗ {name}: it earns {score:g} of {points:g}."
    if has_only_hidden_tests(cell):
        return True, f"– {name} has only hidden tests."
    passed = next(iter(re.findall(r"✓ .* visible checks?\.", printed)), f"✓ {name}")
    return True, "\n  ".join([passed, *re.findall(f"{timing.SLOW}.*", printed)])


def has_only_hidden_tests(cell: NotebookNode) -> bool:
    """Whether the student's copy of a test cell is empty, comments aside."""
    return not re.sub(r"(?m)#.*", "", cell.source).strip()


def _describe(error: NotebookNode) -> str:
    if error.ename == "PermissionError":
        return f"{error.evalue:.300}\nThe grader allows no network, programs or files of yours."
    return error.evalue if error.ename in STOPPED else f"{error.ename}: {error.evalue:.300}"
