"""Which of a student's attempts is the one to grade, and when that is in doubt."""

import re
from collections.abc import Set
from dataclasses import replace
from datetime import datetime
from functools import cmp_to_key

from course_lib.teaching import times
from course_lib.teaching.intake.arrivals import Arrival
from course_lib.teaching.intake.contents import is_earlier_save
from course_lib.teaching.intake.receipts import Receipt, compare
from course_lib.teaching.sets.recognising import is_named_for


def rank(attempt: Arrival) -> tuple[object, ...]:
    """Of a student's attempts at a notebook in one download, the one to grade ranks highest."""
    return (
        not is_earlier_save(attempt.upload.file),  # the student did not choose to send it
        attempt.answers != {},  # a blank is never the work, if there is any
        not _is_checkpoint(attempt),
        int(attempt.upload.attachment or 0),
        len(attempt.answers or {}),
        is_named_for(attempt.stem, attempt.upload.file),
        _copy_number(attempt),
        attempt.dated,
    )


def doubt_about(chosen: Arrival, rival: Arrival, has_joined: bool) -> str:
    """Why a `rival` in the same download may hold work that would go unmarked, or "".

    It `has_joined` if the `chosen` file was collected before, and it was not.
    """
    if chosen.answers is None or rival.digest == chosen.digest:
        return ""
    theirs, ours = rival.upload.file, chosen.upload.file
    # A checkpoint that came along with the notebook is an earlier save of it.
    is_sent_later = rival.upload.clock > chosen.upload.clock or (
        has_joined and not chosen.upload.attachment
    )
    is_backup = _is_checkpoint(rival) and not is_sent_later
    if rival.answers is None:
        return "" if is_backup or _is_surely_later(chosen, rival) else f"{theirs!r} cannot be read."
    if only_there := [cell for cell in rival.answers if cell not in chosen.answers]:
        return f"{theirs!r} answers {', '.join(only_there)}, which {ours!r} leaves blank."
    if is_backup or _adds_nothing(rival, chosen):
        return ""
    other = "cells" if rival.answers == chosen.answers else "answers"
    if has_joined and not chosen.upload.attachment:
        return f"{theirs!r} came later than {ours!r}, and has other {other}."
    if _is_surely_later(chosen, rival):
        return ""
    return f"{theirs!r} has other {other} than {ours!r}, and either may be the later."


def doubt_about_earlier(
    chosen: Arrival, rival: Arrival, preferred: Arrival, cells: Set[str], written: Set[str]
) -> str:
    """The same for a `rival` in an earlier download, in which another file was `preferred`.

    Only the `cells` that the set still has count. A resubmission may withdraw a `written` one.
    """
    if chosen.answers is None or _is_checkpoint(rival):
        return ""
    # One that has no answer in common with it may be another part of the work.
    is_replaced = chosen.answers.keys() & (preferred.answers or {}).keys()
    withdrawn = written & (preferred.answers or {}).keys() if is_replaced else set()
    answered = {*chosen.answers, *withdrawn}
    if only_there := [cell for cell in rival.answers or {} if cell in cells - answered]:
        theirs, ours = rival.upload.file, chosen.upload.file
        return f"{theirs!r} answers {', '.join(only_there)}, which {ours!r} leaves blank."
    return ""


def identity(file: Arrival | Receipt) -> str:
    """What tells an upload from the student's others."""
    return f"{file.digest}/{file.upload.attachment}"


def is_same(one: Arrival | Receipt, other: Arrival | Receipt) -> bool:
    return identity(one) == identity(other)


def in_order(pieces: dict[str, Receipt]) -> dict[str, Receipt]:
    """The latest last."""
    order = cmp_to_key(compare)
    return dict(sorted(pieces.items(), key=lambda item: order(item[1])))


def seen_again(current: Receipt, again: Receipt) -> Receipt:
    """The LMS may since have flagged the file as late. Only a later download can take that back."""
    are_in_order = bool(again.dated and current.dated) and again.dated != current.dated
    is_newer = again.dated > current.dated if are_in_order else not current.upload.late
    newer = again if is_newer else current
    return replace(
        current,
        upload=newer.upload,
        dated=max(current.dated, again.dated),
        seen=max(current.seen, again.seen),
    )


def latest_time(dated: str, now: datetime) -> datetime:
    """A time in UTC by which a download was made. A zip's dates are in an unknown zone."""
    try:
        return min(now, datetime.fromisoformat(dated) + times.MOST_BEHIND_UTC)
    except ValueError:
        return now


def earliest_time(new: str, old: str) -> str:
    """A time in UTC that an attempt came after, given the dates of downloads with and without it.

    A zip's dates are in an unknown zone, so two that lie close together tell nothing.
    """
    try:
        then, now = datetime.fromisoformat(old), datetime.fromisoformat(new)
    except ValueError:
        return ""
    is_clearly_later = now - then > times.MOST_AHEAD_OF_UTC
    return (then - times.MOST_AHEAD_OF_UTC).isoformat() if is_clearly_later else ""


def _adds_nothing(rival: Arrival, chosen: Arrival) -> bool:
    """Whether it is blank, or has the same cells, or is the `chosen` one with fewer answers."""
    if not rival.answers or not chosen.answers:
        return not rival.answers
    if rival.answers == chosen.answers:  # deleting or moving a cell may be a correction
        return rival.layout == chosen.layout
    return rival.answers.items() <= chosen.answers.items() and {*rival.added} <= {*chosen.added}


def _is_surely_later(one: Arrival, other: Arrival) -> bool:
    if "corrected" in other.upload.file.lower():  # it may have been uploaded first all the same
        return False
    if one.upload.attachment and other.upload.attachment:
        return int(one.upload.attachment) > int(other.upload.attachment)
    are_copies = all(is_named_for(file.stem, file.upload.file) for file in (one, other))
    return are_copies and _copy_number(one) > _copy_number(other)


def _is_checkpoint(attempt: Arrival) -> bool:
    return "-checkpoint." in attempt.upload.file or is_earlier_save(attempt.upload.file)


def _copy_number(attempt: Arrival) -> int:
    copies = re.findall(r"-(\d{1,3})\b|\((\d{1,3})\)", attempt.upload.file)
    return sum(int(dashed or bracketed) for dashed, bracketed in copies)
