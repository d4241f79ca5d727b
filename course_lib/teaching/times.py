"""Reading a time that someone typed, or that an LMS wrote. Whatever is ambiguous is refused."""

import re
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from dateutil import parser, tz

from course_lib.errors import CourseError

EXAMPLE = '"2027-01-20 23:59 America/Toronto"'
#: The clocks of any zone lie within these of UTC.
MOST_AHEAD_OF_UTC, MOST_BEHIND_UTC = timedelta(hours=14), timedelta(hours=12)
_ZONE = re.compile(r"(.*?) *(UTC|(?<=\d)Z|[A-Za-z]+/[\w/+-]+|[+-]\d\d:?\d\d)")
# dateutil would read "11.59pm" as 11 o'clock.
_DECIMAL_HOUR = re.compile(r"(?i)(?<![:\d])\d+[.,]\d+\s*[ap]m?\b")


def now() -> datetime:
    """In UTC, as `stored`."""
    return stored(datetime.now(UTC))


def last_changed(path: Path) -> datetime:
    """As `stored`. A file's own date may be wrong, but it is there now."""
    return min(stored(datetime.fromtimestamp(path.stat().st_mtime, UTC)), now())


def read_zone(name: str) -> tzinfo:
    """A zone such as America/Toronto, UTC or -05:00."""
    try:
        if name == "Z" or name.startswith(("+", "-")):
            return datetime.fromisoformat(f"2000-01-01T00:00{name}").tzinfo or UTC
        if name != "UTC" and "/" not in name:  # EST is taken for -05:00 even in summer
            raise ValueError("an abbreviation")
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise CourseError(
            f"{name!r} is not a time zone, such as America/Toronto or -05:00"
        ) from error


def zone_name(zone: tzinfo) -> str:
    """As `read_zone` takes it."""
    return str(zone).removeprefix("UTC") or "UTC"  # an offset prints as UTC-05:00


def is_of_a_place(zone: tzinfo) -> bool:
    """Whether it follows the changes of the clocks, unlike UTC or an offset."""
    return "/" in zone_name(zone)


def read_zoned_time(text: str) -> datetime:
    """A date, a time of day and a zone."""
    if not (found := _ZONE.fullmatch(text.strip())):
        raise CourseError(f"{text!r} must end in a time zone (not one like EST), as in {EXAMPLE}")
    return read_time(found[1], read_zone(found[2]))


def read_nbgrader_time(text: str) -> datetime:
    """A time as nbgrader takes it, which is in UTC unless it names a zone. Returned as `stored`."""
    if _ZONE.fullmatch(text.strip()):
        return stored(read_zoned_time(text))
    date, _, last = text.strip().rpartition(" ")
    if last.isalpha() and last.isupper() and last in available_timezones():  # such as GMT
        return stored(read_time(date, ZoneInfo(last)))
    return stored(read_time(text, UTC))


def read_time(text: str, zone: tzinfo) -> datetime:
    """A date and a time of day, on the clocks of `zone`."""
    day_first = not re.match(r"\s*\d{4}\b", text)

    def refuse_zone(name: str | None, offset: int | None) -> None:
        if name or offset:
            raise ValueError("a second zone")

    try:  # It is read under two sets of assumptions, which must make no difference.
        one, other = (
            parser.parse(text, default=default, dayfirst=first, tzinfos=refuse_zone)
            for default, first in [
                (datetime(2000, 1, 1), False),
                (datetime(2004, 3, 3, 1), day_first),
            ]
        )
    except (ValueError, OverflowError) as error:
        raise CourseError(
            f"{text!r:.60} is not a date and time, such as 2027-01-20 23:59"
        ) from error
    if one != other or _DECIMAL_HOUR.search(text):
        raise CourseError(f"{text!r:.60} is incomplete or ambiguous; write it as 2027-01-20 23:59")
    when = one.replace(tzinfo=zone)
    if not tz.datetime_exists(when) or tz.datetime_ambiguous(when):
        raise CourseError(f"the clocks change at {text} in {zone}; give an offset, such as -05:00")
    return when


def read_clock(text: str) -> datetime | None:
    """A date and a time of day, with no zone; or None if the text is not one."""
    try:
        return stored(read_time(text, UTC))
    except CourseError:
        return None


def stored(when: datetime) -> datetime:
    """As the gradebook keeps times: in UTC, with no zone."""
    return when.astimezone(UTC).replace(tzinfo=None)


def earliest(clock: datetime, zone: tzinfo | None) -> datetime:
    """The earliest time, as `stored`, at which the clocks of `zone` or of any zone show `clock`."""
    return stored(clock.replace(tzinfo=zone)) if zone else clock - MOST_AHEAD_OF_UTC


def latest(clock: datetime, zone: tzinfo) -> datetime:
    """The latest time, as `stored`, that `clock` may mean. It has two when the clocks change."""
    return max(stored(clock.replace(tzinfo=zone, fold=fold)) for fold in (0, 1))


def show(when: datetime) -> str:
    """A time from the gradebook."""
    return f"{when:%Y-%m-%d %H:%M} UTC"


def show_in_both_zones(when: datetime) -> str:
    """A time that someone typed: in their zone, and as other commands will show it."""
    typed, in_utc = f"{when:%Y-%m-%d %H:%M} {when.tzinfo}", show(stored(when))
    return in_utc if typed == in_utc else f"{typed} ({in_utc})"
