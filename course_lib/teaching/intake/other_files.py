"""The other files in a folder of `submitted/` that was filled by hand, or by nbgrader's exchange.

They are weighed as if they had all come in one download from an LMS.
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from course_lib.teaching import times
from course_lib.teaching.gradebook.outlines import Outline
from course_lib.teaching.intake.arrivals import Unpacker, may_hold_work
from course_lib.teaching.intake.history import Download
from course_lib.teaching.intake.submitted import EXCHANGE_FILES
from course_lib.teaching.intake.uploads import Doubt, doubts_about_uploads
from course_lib.teaching.lms.download import open_download
from course_lib.teaching.lms.upload import Upload
from course_lib.teaching.sets.problem_set import ProblemSet, joint_digest


def doubts_about_folder(
    folder: Path, graded: Mapping[str, str], problem_set: ProblemSet | Outline
) -> list[Doubt]:
    """Why the notebooks that are `graded`, as digests by stem, may not be all the work to mark."""
    if not graded:
        return []
    with open_download(folder) as everything, TemporaryDirectory() as scratch:
        entries = [
            entry
            for entry in everything
            if not (entry.is_litter or entry.is_link or entry.path in EXCHANGE_FILES)
        ]
        if len(entries) == len(graded):
            return []
        unpacker = Unpacker(problem_set, Path(scratch))
        files = [
            file
            for entry in may_hold_work(entries)
            for file in unpacker.unpack(entry, Upload("", "", "", entry.path))
        ]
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
