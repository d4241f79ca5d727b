"""The configuration that plugs our additions into nbgrader."""

from traitlets.config import Config

from course_lib._workspace import put_scripts_on_path
from course_lib.teaching import nbgrader_internals, times
from course_lib.teaching.formgrader import mend_formgrader
from course_lib.teaching.gradebook.cells import SaveChangedCells
from course_lib.teaching.gradebook.lateness import DailyPenalty
from course_lib.teaching.grading.autograde import PreparedExporter, Rebuild, RunAndSave
from course_lib.teaching.handing_out.clearing import PackChecks, StampPlainCells, StopLeaks
from course_lib.teaching.handing_out.generating import SetExporter
from course_lib.teaching.intake.submitted import EXCHANGE_FILES


def configure(c: Config) -> None:
    """Set up nbgrader, so that its commands, formgrader and `course` all do the same."""
    put_scripts_on_path()  # formgrader and `nbgrader db` run this environment's programs
    nbgrader_internals.make_gradebooks_quickly()
    nbgrader_internals.silence_false_alarms()
    nbgrader_internals.read_times_with(times.read_nbgrader_time)
    mend_formgrader()
    c.CourseDirectory.source_directory = "solutions"
    c.CourseDirectory.release_directory = "exercises"
    # nbgrader would copy every other file of a set's folder to the students, answers and all.
    # Our generator and our exchange add the files that are meant for them.
    c.CourseDirectory.ignore = nbgrader_internals.ignoring_all_but([".ipynb", *EXCHANGE_FILES])
    c.ExchangeFactory.release_assignment = "course_lib.teaching.handing_out.exchange.Release"
    c.ExchangeFactory.fetch_assignment = "course_lib.teaching.handing_out.exchange.Fetch"
    c.ExchangeFactory.collect = "course_lib.teaching.formgrader.collecting.Collect"
    c.GenerateAssignment.exporter_class = SetExporter
    c.GenerateAssignment.preprocessors = nbgrader_internals.release_steps(
        SaveChangedCells, [StopLeaks, PackChecks, StampPlainCells]
    )
    c.Autograde.exporter_class = PreparedExporter
    c.Autograde.sanitize_preprocessors = [Rebuild]
    c.Autograde.autograde_preprocessors = [RunAndSave]
    c.AssignLatePenalties.plugin_class = DailyPenalty
    c.Execute.extra_arguments = ["--IPKernelApp.log_level=ERROR"]  # for Validate
    c.GenerateFeedback.preprocessors = []
    # By name, so that only the commands that use them import them.
    c.GenerateFeedback.exporter_class = "course_lib.teaching.returning.feedback.FeedbackPage"
    c.ExportApp.plugin_class = "course_lib.teaching.returning.export.FinalMarks"
