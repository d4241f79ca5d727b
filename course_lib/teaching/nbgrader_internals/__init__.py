"""All that leans on more of nbgrader than its gradebook, settings and classes for plug-ins.

When nbgrader is upgraded, look here first.
"""

from course_lib.teaching.nbgrader_internals.converters import (
    generate_only,
    keep_flags_of_missing_notebooks,
    late_plugin,
    notebooks_being_converted,
    release_folder,
    running_course,
    sets_being_converted,
    stop_converter,
)
from course_lib.teaching.nbgrader_internals.generator import Generated, release_steps
from course_lib.teaching.nbgrader_internals.patches import (
    ignoring_all_but,
    make_gradebooks_quickly,
    read_times_with,
    remove_folder,
    silence_false_alarms,
)
from course_lib.teaching.nbgrader_internals.rows import (
    CELLS_WITH_A_COMMENT,
    CELLS_WITH_A_GRADE,
    cell_rows,
    is_as_released,
    new_submission,
    score,
)
from course_lib.teaching.nbgrader_internals.steps import (
    Resources,
    delimiters,
    generators_view,
    upgrade_metadata,
    without_answers,
    write_out_autotests,
)

__all__ = [
    "CELLS_WITH_A_COMMENT",
    "CELLS_WITH_A_GRADE",
    "Generated",
    "Resources",
    "cell_rows",
    "delimiters",
    "generate_only",
    "generators_view",
    "ignoring_all_but",
    "is_as_released",
    "keep_flags_of_missing_notebooks",
    "late_plugin",
    "make_gradebooks_quickly",
    "new_submission",
    "notebooks_being_converted",
    "read_times_with",
    "release_folder",
    "release_steps",
    "remove_folder",
    "running_course",
    "score",
    "sets_being_converted",
    "silence_false_alarms",
    "stop_converter",
    "upgrade_metadata",
    "without_answers",
    "write_out_autotests",
]
