"""What an LMS says of a file that was handed in."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Upload:
    """Receipts store these fields by name, so the names must stay."""

    lms: str  # the vendor's name
    id: str  # the vendor's id of the student
    name: str
    file: str
    attachment: str = ""  # a number that rises with each upload, if the vendor gives one
    late: bool = False  # if the vendor flags late work
    clock: str = ""  # when it was handed in, in ISO form and with no zone, if the vendor says
    prefix: str = ""  # the start of its path in the download, if feedback must repeat that
