"""A recipe for a container to grade in, for systems that have no sandbox of their own."""

import sys
from pathlib import Path

from course_lib.teaching import files
from course_lib.teaching.course import Course
from course_lib.teaching.handing_out.installable import further_packages, installable_library
from course_lib.teaching.handing_out.template import files_under

# The library is copied in, and not mounted, since Landlock may refuse what lies in a bind mount.
_DOCKERFILE = """\
FROM python:{python}-slim
RUN apt-get update && apt-get install -y --no-install-recommends libseccomp2
COPY . /library
RUN pip install --no-cache-dir -r /library/requirements.txt /library
RUN python -c "from course_lib.teaching.grading.sandbox import jail; jail.prepare('/course')"
WORKDIR /course
ENTRYPOINT ["course"]
"""


def write_container(course: Course) -> Path:
    """Write a folder for `docker build`, and return it. It holds no set, secret or student data."""
    folder = course.root / "_build" / "container"
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    contents = installable_library(further_packages(map(course.problem_set, course.sets())))
    contents["Dockerfile"] = _DOCKERFILE.format(python=python).encode()
    for stale in {path.as_posix() for path in files_under(folder)} - contents.keys():
        files.remove(folder, stale)
    for inner, content in contents.items():
        files.write(folder / inner, content)
    return folder
