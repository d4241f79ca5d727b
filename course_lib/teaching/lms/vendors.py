"""The vendors, and telling which of them a whole download or a CSV file came from."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from course_lib.errors import CourseError
from course_lib.teaching.lms import brightspace, canvas, moodle
from course_lib.teaching.lms.interface import Layout, Vendor
from course_lib.teaching.lms.roster import Roster
from course_lib.teaching.lms.sheet import Sheet
from course_lib.teaching.lms.unsupported import UNSUPPORTED
from course_lib.teaching.lms.upload import Upload
from course_lib.teaching.names import same_person

VENDORS: list[Vendor] = [canvas.Canvas(), moodle.Moodle(), brightspace.Brightspace()]


def supported() -> str:
    """The vendors' names, for a message."""
    *others, last = (vendor.name for vendor in VENDORS)
    return f"{', '.join(others)} or {last}"


def vendor_of(upload: Upload) -> Vendor:
    for vendor in VENDORS:
        if vendor.name == upload.lms:
            return vendor
    raise CourseError(f"work was collected from {upload.lms!r}, which this version cannot read")


def vendor_of_download(paths: list[list[str]]) -> Vendor:
    """The one vendor that named these files, strays aside, or a `CourseError` with the cause."""
    layout = _common_layout(paths)
    theirs = [parts for parts in paths if layout.fits(parts)]
    if not isinstance(layout, Vendor):
        raise CourseError(
            f"it looks like {layout.name}'s, from {_shown(theirs[0])}, and only a download "
            f"from {supported()} can be read"
        )
    strays = [parts for parts in paths if _is_notebook(parts) and not layout.fits(parts)]
    if len(strays) > len(theirs):
        raise CourseError(
            f"most of its notebooks are not named as {supported()} names them, such as "
            f"{_shown(strays[0])}"
        )
    if objection := layout.objection(theirs) or _shared_id(layout, theirs):
        raise CourseError(f"it cannot be read as a download from {layout.name}: {objection}")
    return layout


def _common_layout(paths: list[list[str]]) -> Layout:
    """The layout that fits every path that any layout fits.

    A student may give a file a name that fits a second layout; the other files then decide.
    """
    layouts: list[Layout] = [*VENDORS, *UNSUPPORTED]
    layouts.sort(key=lambda layout: not layout.is_distinctive)
    known = [(parts, found) for parts in paths if (found := [x for x in layouts if x.fits(parts)])]
    if not known:
        example = next(filter(_is_notebook, paths), paths[0])
        raise CourseError(
            f"its files are not named as {supported()} names them, so a name such as "
            f"{_shown(example)} does not say whose it is"
        )
    # A stray file may fit by chance, so only a notebook or a distinctive name counts.
    known = [
        (at, found) for at, found in known if _is_notebook(at) or found[0].is_distinctive
    ] or known
    for layout in layouts:
        if all(layout in found for _, found in known):
            return layout
    examples = {found[0].name: parts for parts, found in known}
    mixed = " and ".join(f"{name}'s {_shown(parts)}" for name, parts in examples.items())
    raise CourseError(f"it mixes layouts, with {mixed}")


def _shared_id(vendor: Vendor, paths: list[list[str]]) -> str | None:
    """A number that stands beside two people's names is not an id."""
    names = defaultdict(list)
    for parts in paths:
        with suppress(CourseError):
            upload = vendor.identify(parts)
            names[upload.id].append(upload.name)
    for number, (first, *others) in names.items():
        for other in others:
            if not same_person(first, other):
                return f"{first!r} and {other!r} would both have the id {number}"
    return None


def _is_notebook(parts: list[str]) -> bool:
    return parts[-1].lower().endswith(".ipynb")


def _shown(parts: list[str]) -> str:
    return repr("/".join(parts))


def read_roster(path: Path) -> Roster:
    """A CSV file of marks, read as that of the one vendor whose header it has."""
    rosters = [vendor.roster for vendor in VENDORS]
    wanted = " or ".join(f"a {r.lms} {r.kind} ({r.telling_columns})" for r in rosters)
    sheet = Sheet(path, lambda titles: any(r.is_header(titles) for r in rosters), wanted)
    roster, *others = (r for r in rosters if r.is_header(sheet.titles))
    if others:
        raise CourseError(
            f"{path} has the columns of both {roster.lms} and {others[0].lms}; download it again"
        )
    return roster(sheet)


def read_worksheet(path: Path, vendor: Vendor) -> Roster:
    """The CSV file that says when each file of a download from `vendor` was handed in."""
    wanted = vendor.roster
    if vendor.gives_times:
        raise CourseError(f"{vendor.name}'s download has the times, so leave out --worksheet")
    if not wanted.time_column:
        raise CourseError(
            f"{vendor.name} gives no worksheet of times; enter them with `course handed-in`"
        )
    roster = read_roster(path)
    if not isinstance(roster, wanted) or roster.sheet.column(wanted.time_column) is None:
        raise CourseError(
            f"{path} is not a {vendor.name} {wanted.kind} with a column {wanted.time_column!r}"
        )
    return roster
