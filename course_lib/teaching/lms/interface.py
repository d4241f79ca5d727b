"""What the course needs to know of a vendor."""

from abc import ABC, abstractmethod

from course_lib.teaching.lms.roster import Roster
from course_lib.teaching.lms.upload import Upload
from course_lib.teaching.names import folder_name


class Layout(ABC):
    """How a vendor names the files of a bulk download. A path is given as a list of its parts."""

    name: str
    #: Whether its names hold a word or a shape of their own, which no file has by chance.
    is_distinctive = True

    @abstractmethod
    def fits(self, parts: list[str]) -> bool:
        """Whether this vendor could have given a file this path."""


class Vendor(Layout):
    """An LMS that the course can collect from and return to. Receipts store its `name`."""

    #: Its CSV file of marks.
    roster: type[Roster]
    #: Whether a student has one id for all assignments. It then names their folder.
    ids_last_all_term: bool
    #: If that is not known, whether they may. The downloads then show it.
    ids_may_last = False
    #: Whether work is known to be on time if its `Upload` is not `late`.
    flags_late_work: bool
    #: Whether each `Upload` has a `clock`.
    gives_times = False
    #: The files that it adds to a download, and that are no student's.
    own_files: tuple[str, ...] = ()
    #: Whether an `Upload` has a name such as "leeann", by which nobody should be addressed.
    runs_names_together = False
    #: Whether a returned file is given the name of the student's own, and so must be a notebook.
    renames_returned_files: bool

    @property
    def late_flag(self) -> str:
        """What to say of an `Upload` that is `late`."""
        return f"{self.name} says LATE, but not when"

    def student_id(self, upload: Upload) -> str:
        """An id for the course's folders and gradebook."""
        return upload.id if self.ids_last_all_term else folder_name(upload.name, upload.id)

    @abstractmethod
    def identify(self, parts: list[str]) -> Upload:
        """Read a path that `fits`, or raise a `CourseError` that says why it is no upload."""

    @abstractmethod
    def returned_name(self, upload: Upload, file: str) -> str:
        """The name under which the vendor's bulk upload gives `file` to this student."""

    def assignment(self, upload: Upload) -> str:
        """The id of the assignment that it was handed in to, or "" if the download has none."""
        return ""

    def is_anonymous(self, upload: Upload) -> bool:
        """Whether its `name` only stands in for one that the LMS hides."""
        return False

    def may_renumber(self, upload: Upload) -> bool:
        """Whether another assignment would show this sender's name, with another id and no sign."""
        return False

    def may_be_groups(self, names: set[str]) -> set[str]:
        """Which of the names in a download may be those of groups, with ids that are no one's."""
        return set()

    def objection(self, paths: list[list[str]]) -> str | None:
        """Why paths that each `fit` cannot be collected as this vendor's, if they cannot."""
        return None
