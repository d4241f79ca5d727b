"""The other files that were put in a folder of `submitted/` by hand, or by nbgrader's exchange.

They are weighed as if they had all come in one download from an LMS.
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from course_lib.teaching import times
from course_lib.teaching.gradebook.outlines import Outline
from course_lib.teaching.intake.arrivals import Arrival, Unpacker
from course_lib.teaching.intake.folders import kept_tags, tag
from course_lib.teaching.intake.history import Download
from course_lib.teaching.intake.submitted import EXCHANGE_FILES
from course_lib.teaching.intake.uploads import Doubt, doubts_about_uploads
from course_lib.teaching.lms.download import open_download
from course_lib.teaching.sets.problem_set import ProblemSet, joint_digest


def doubts_about_folder(
    folder: Path, graded: Mapping[str, str], problem_set: ProblemSet | Outline, downloaded: Path
) -> list[Doubt]:
    """Why the notebooks that are `graded`, as digests by stem, may not be all the work to mark.

    Files that are also in `downloaded` have been weighed with their download.
    """
    if not graded or not (files := _files_in(folder, problem_set, if_more_than=len(graded))):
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


def answered_in(folder: Path, problem_set: ProblemSet) -> dict[str, bool]:
    """By stem, whether the folder's attempts at a notebook are more than blanks."""
    tries = [file for file in _files_in(folder, problem_set) if not file.fault]
    answered = {file.stem for file in tries if file.answers != {}}
    return {file.stem: file.stem in answered for file in tries}


def _files_in(
    folder: Path, problem_set: ProblemSet | Outline, if_more_than: int = 0
) -> list[Arrival]:
    with open_download(folder) as everything, TemporaryDirectory() as scratch:
        entries = [
            entry
            for entry in everything
            if not (entry.is_litter or entry.is_link or entry.path in EXCHANGE_FILES)
        ]
        if len(entries) <= if_more_than:
            return []
        return Unpacker(problem_set, Path(scratch)).unpack_folder(entries)
