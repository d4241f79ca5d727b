"""The other files that were put in a folder of `submitted/` by hand, or by nbgrader's exchange.

They are weighed as if they had all come in one download from an LMS.
"""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from course_lib.teaching import notebooks, times
from course_lib.teaching.gradebook.outlines import Outline
from course_lib.teaching.intake.arrivals import Arrival, Unpacker
from course_lib.teaching.intake.contents import is_earlier_save
from course_lib.teaching.intake.folders import kept_tags, tag
from course_lib.teaching.intake.history import Download
from course_lib.teaching.intake.released import Released
from course_lib.teaching.intake.submitted import EXCHANGE_FILES
from course_lib.teaching.intake.uploads import Doubt, doubts_about_uploads
from course_lib.teaching.lms.download import open_download
from course_lib.teaching.sets.problem_set import ProblemSet, joint_digest


def doubts_about_folder(
    folder: Path,
    graded: Mapping[str, str],
    problem_set: ProblemSet | Outline,
    released: Released,
    downloaded: Path,
) -> list[Doubt]:
    """Why the notebooks that are `graded`, as digests by stem, may not be all the work to mark.

    Files that are also in `downloaded` have been weighed with their download.
    """
    if not graded:
        return []
    with _files_in(folder, problem_set, released, if_more_than=len(graded)) as files:
        if not files:
            return []
    kept = kept_tags(downloaded)
    files = [f for f in files if f.digest in graded.values() or tag(f.digest) not in kept]
    stems = {stem: stem for stem in problem_set.stems}
    download = Download("", files, times.now().isoformat(), stems)
    pieces = {
        file.stem: download.receipt(file)
        for file in files
        if not file.fault and graded.get(file.stem) == file.digest
    }
    work = joint_digest(graded)
    return [
        replace(doubt, subject=f"{doubt.subject} in the folder of {work}", later=None)
        for doubt in doubts_about_uploads([download], pieces, problem_set)
    ]


def left_behind(
    latest: Path, earlier: list[Path], problem_set: ProblemSet, released: Released
) -> list[tuple[str, bytes]]:
    """The files in `earlier` folders that the `latest` lacks and may need, each with its path.

    Those are a missing notebook, from the first folder that has it, and then whatever may answer
    a blank or is imported.
    """
    with ExitStack() as stack:
        work, *before = (
            stack.enter_context(_files_in(folder, problem_set, released))
            for folder in [latest, *earlier]
        )
        known = {file.digest for file in work}
        lacking = {f.digest: f for each in before for f in each if f.digest not in known}
        tries = [file for file in work if file.answers is not None]
        wanted = []
        for file in lacking.values():
            if file.answers and file.stem not in {each.stem for each in tries}:
                tries.append(file)
                wanted.append(file)
        wanted += (file for file in lacking.values() if _may_add_to(tries, file, problem_set))
        return [(file.upload.file, file.unpacked.read_bytes()) for file in wanted if file.unpacked]


def _may_add_to(tries: list[Arrival], file: Arrival, problem_set: ProblemSet) -> bool:
    answered = {(each.stem, cell) for each in tries for cell in each.answers or {}}
    if not file.fault:
        return not {(file.stem, cell) for cell in file.answers or {}} <= answered
    asked = {
        (each.stem, notebooks.grade_id(cell))
        for each in tries
        for cell in filter(notebooks.is_answer, problem_set.forms[each.stem].cells)
    }
    may_answer = bool(asked - answered) and not (file.is_data or file.is_empty_notebook)
    return may_answer or any(name in each.imports for each in tries for name in file.modules)


def files_beside(
    folder: Path, graded: int, problem_set: ProblemSet | Outline, released: Released
) -> list[Arrival]:
    """What may be work in a student's folder, unless that has only the `graded` notebooks."""
    with _files_in(folder, problem_set, released, if_more_than=graded) as files:
        return files


@contextmanager
def _files_in(
    folder: Path, problem_set: ProblemSet | Outline, released: Released, if_more_than: int = 0
) -> Iterator[list[Arrival]]:
    with open_download(folder) as everything, TemporaryDirectory() as scratch:
        entries = [
            entry
            for entry in everything
            if not (entry.is_link or entry.path in EXCHANGE_FILES)
            if not entry.is_litter or is_earlier_save(entry.path)
        ]
        if len(entries) <= if_more_than:
            yield []
        else:
            yield Unpacker(problem_set, released, Path(scratch)).unpack_folder(entries)
