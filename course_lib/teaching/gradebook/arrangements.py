"""What accommodations and partnerships come to, in words for the instructor."""

from collections.abc import Iterator

from nbgrader.api import Gradebook

from course_lib.teaching import times
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.accommodations import Match, read_accommodations
from course_lib.teaching.gradebook.class_list import ClassList
from course_lib.teaching.gradebook.own_deadlines import OwnDeadlines
from course_lib.teaching.gradebook.partners import Team, read_partners
from course_lib.teaching.gradebook.people import students_of
from course_lib.teaching.gradebook.shared_work import SharedWork
from course_lib.teaching.listing import listing

Lines = list[tuple[str, str]]


class Arrangements:
    """Those of the set `name`. Reading them changes nothing."""

    def __init__(self, course: Course, gradebook: Gradebook, name: str) -> None:
        self._name, self._own = name, OwnDeadlines(course, gradebook, name)
        self._shared = SharedWork(course, gradebook, name)
        self._due = Course.due_date(gradebook, name)

    def accommodations(self) -> Lines:
        return [(m.accommodation.who, self._outcome(m)) for m in self._own.accommodations.matches]

    def teams(self) -> Lines:
        return [(" and ".join(team.entered), self._sharing(team)) for team in self._own.teams.all]

    def doubts(self) -> Lines:
        """What fits nobody, or may fit several."""
        own = self._own
        lines = [
            (m.accommodation.kind, self._outcome(m)) for m in own.accommodations.matches if m.doubt
        ]
        for team in own.teams.all:
            if team.doubt:
                lines.append(("a partner", f"{team.doubt}."))
            lines += [("a partner", doubt) for doubt in self._unmatched(team)]
        return lines

    def authors(self) -> dict[str, str]:
        """Whose work counts, for each student who has a partner's mark."""
        counting = ((team, self._shared.counting(team).author) for team in self._own.teams.all)
        return {
            member.student: author
            for team, author in counting
            for member in team.members
            if author and member.student != author
        }

    def _outcome(self, match: Match) -> str:
        member = match.member
        if match.may_be:
            advice = self._own.accommodations.advice(match)
            return f"{match.doubt}, so a late mark that may be theirs is held. {advice}"
        if match.doubt:
            return f"{match.doubt}."
        if not member or not member.is_present:
            return "nothing was collected from them."
        if not self._due:
            return f"{member.label}; {self._name} has no due date."
        deadline = self._own.of(member.student, self._due)
        is_longer = deadline > self._own.under(match.accommodation, self._due)
        why = ", by an extension or a partner's deadline" if is_longer else ""
        return f"{member.label} has until {times.show(deadline)}{why}."

    def _sharing(self, team: Team) -> str:
        counting = self._shared.counting(team)
        authors = [member.label for member in team.members if member.student == counting.author]
        said = f"the work of {authors[0]} counts." if authors else counting.held
        return " ".join([said or "nothing was collected from them.", *self._unmatched(team)])

    def _unmatched(self, team: Team) -> Iterator[str]:
        holding = [each for each in self._own.unmatched.all if each.team is team]
        for each in holding:
            advice = self._own.unmatched.advice(each)
            yield f"{each.doubt}, so each mark that they may share is held. {advice}"
        said = {each.doubt for each in holding}
        for member in team.members:
            doubt = self._own.in_set.doubt(member.person.name, [member])
            if doubt and doubt not in said:
                yield f"{doubt}."


def collected_sets(course: Course, gradebook: Gradebook) -> list[str]:
    return [name for name in course.sets() if students_of(course, gradebook, name)]


def list_accommodations(course: Course, gradebook: Gradebook) -> str:
    everyone = ClassList(course, gradebook)
    if not (entered := read_accommodations(gradebook, everyone)):
        return "There are no accommodations."
    lines = [(_identified(everyone, each.who), each.length) for each in entered]
    text = listing("Accommodations, for every set", lines)
    for name in collected_sets(course, gradebook):
        text += listing(f"In {name}", Arrangements(course, gradebook, name).accommodations())
    return text.strip()


def list_partners(course: Course, gradebook: Gradebook) -> str:
    lines = []
    for name in ["", *course.sets()]:
        in_set = ClassList(course, gradebook, name)
        for team in read_partners(gradebook, name):
            who = " and ".join(_identified(in_set, each) for each in team)
            lines.append((name or "the term", who if len(team) > 1 else f"{who}, alone"))
    text = listing("Partners", lines) or "There are no partners."
    for name in collected_sets(course, gradebook):
        text += listing(f"In {name}", Arrangements(course, gradebook, name).teams())
    return text.strip()


def _identified(in_set: ClassList, who: str) -> str:
    """What was typed, and whom it means if that says more."""
    member, *others = in_set.find(who, for_this_set=True)
    if others or not member.is_known:
        return f"{who} [{'fits several' if others else 'fits nobody so far'}]"
    return who if member.person.name in ("", who) else f"{who} [{member.person.name}]"
