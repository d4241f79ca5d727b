"""Why marks were lost, where a wrong result is not the reason."""

from nbformat import NotebookNode

from course_lib.checks.answers import STOPPED, TOO_LARGE, USES_REFERENCE
from course_lib.teaching import notebooks


def incidents(notebook: NotebookNode) -> list[str]:
    """Marks that were lost to a limit, a rule or a missing function, and not to a wrong result."""
    reports = filter(None, map(notebooks.report, filter(notebooks.is_test, notebook.cells)))
    return list(
        dict.fromkeys(
            f"{report['function']}: {part['hint']}"
            for report in reports
            for part in report["parts"]
            if part["mistake"] in (*STOPPED, TOO_LARGE[0], USES_REFERENCE[0], "undefined")
        )
    )
