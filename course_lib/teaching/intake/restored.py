"""Work with no receipt that a later attempt had replaced, and that is in `submitted/` again."""

from collections.abc import Iterator, Mapping, Set

from course_lib.teaching.intake.history import History, PutInByHand, Stamped
from course_lib.teaching.intake.uploads import Doubt
from course_lib.teaching.sets.problem_set import joint_digest


def doubts_about_restored_work(
    history: History, present: Mapping[str, str], accepted: Set[str], has_own_time: bool
) -> Iterator[Doubt]:
    """`present` has the digests by stem. `has_own_time` if timestamp.txt gave the work's time."""
    later = _replacements(history, present)
    if has_own_time:
        later |= _stamped_later(history, set(present.values()))
    later |= {"a download" for each in present.values() if f"by hand {each}" in accepted}
    for attempt in sorted(later):
        yield Doubt(
            f"restored {joint_digest(present)} over {attempt}",
            "An earlier attempt has replaced a later one, as when submitted/ is restored: "
            "collect the later again, or put it back.",
        )


def _replacements(history: History, present: Mapping[str, str]) -> set[str]:
    """The notebooks that came after those `present`. One that gets a new time has come anew."""
    stems: dict[str, str] = {}
    last: dict[str, str] = {}
    for fact in history:
        if isinstance(fact, PutInByHand):
            stems[fact.digest], last[fact.stem] = fact.stem, fact.digest
        elif isinstance(fact, Stamped):
            last |= {stems[digest]: digest for digest in fact.files if digest in stems}
    return {last[stems[each]] for each in present.values() if each in stems} - {*present.values()}


def _stamped_later(history: History, present: Set[str]) -> set[str]:
    """These tell of an earlier attempt even if that was never graded."""
    stamps = history.of(Stamped)
    own = [stamp.time for stamp in stamps if present <= set(stamp.files)]
    later = (stamp for stamp in stamps if own and stamp.time > max(own))
    return {digest for stamp in later for digest in stamp.files} - present
