"""The zone of the LMS's times, which its files do not name."""

from datetime import tzinfo

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching import times
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.records import Kind


def remember_zone(
    gradebook: Gradebook, name: str, zone: tzinfo, *, is_assumed: bool = False
) -> None:
    """Note the zone of the LMS's times for a set. It serves too for sets that have had none."""
    text = times.zone_name(zone)
    for scope in (name, ""):
        records.write(gradebook, Kind.ZONE, scope, content=text)
    records.write(gradebook, Kind.ASSUMED_ZONE, name, content=text if is_assumed else None)
    gradebook.db.commit()


def known_zone(gradebook: Gradebook, name: str) -> tzinfo | None:
    text = records.read(gradebook, Kind.ZONE, name) or records.read(gradebook, Kind.ZONE)
    return times.read_zone(text) if text else None


def zone_to_assume(gradebook: Gradebook, name: str) -> tzinfo:
    """For a worksheet: the last that was given, if it is a place's and the set had no other."""
    zone = known_zone(gradebook, name)
    is_the_last = zone and times.zone_name(zone) == records.read(gradebook, Kind.ZONE)
    if not (zone and is_the_last and times.is_of_a_place(zone)):
        raise CourseError(
            "the worksheet's times name no zone, so give --time-zone; "
            "a place, such as Europe/London, is remembered"
        )
    return zone


def remark_on_assuming(zone: tzinfo) -> str:
    return f"Times were read in {zone}, the last --time-zone given."


def doubt_about_zone(gradebook: Gradebook, name: str) -> str:
    """Why the zone that was assumed for the set's worksheet may be wrong, or ""."""
    assumed = records.read(gradebook, Kind.ASSUMED_ZONE, name)
    if not assumed or assumed == (last := records.read(gradebook, Kind.ZONE)):
        return ""
    return (
        f"The worksheet was taken to be in {assumed}, but {last} has been given since: "
        "collect it again with --time-zone."
    )
