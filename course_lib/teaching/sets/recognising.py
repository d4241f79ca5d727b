"""Telling which of a set's notebooks a student's file is: by its name, and by its cells."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from unicodedata import normalize

from nbformat import NotebookNode

from course_lib.errors import CourseError
from course_lib.teaching import files, notebooks
from course_lib.teaching.grading.handed_in import cells_within_limits
from course_lib.teaching.grading.matching import Matching
from course_lib.teaching.names import label_key

_COPY_NUMBER = r"[ _-]+\d{1,3}| ?\(\d{1,3}\)"


def is_named_for(stem: str, filename: str) -> bool:
    """Whether this is the notebook's own file name, but for a number that marks a copy."""
    stem, filename = normalize("NFC", stem), normalize("NFC", filename)
    return bool(re.fullmatch(rf"(?i){re.escape(stem)}({_COPY_NUMBER})*\.ipynb", filename))


class Recogniser:
    """For the set whose blank notebooks, by stem, are `forms`."""

    def __init__(self, forms: Mapping[str, NotebookNode]) -> None:
        self._forms = forms
        traits = {stem: _traits(form.cells) for stem, form in forms.items()}
        counts = Counter(trait for each in traits.values() for trait in each)
        # Grade ids and headers may recur, so only what no other notebook has can tell them apart.
        self._telling = {stem: {t for t in each if counts[t] == 1} for stem, each in traits.items()}
        self._scores: dict[str, dict[str, int]] = {}

    def stem_of(self, filename: str, content: bytes) -> str | None:
        """The name decides, unless the cells are plainly another notebook's."""
        if (key := files.digest(content)) not in self._scores:
            self._scores[key] = self._score(content)
        scores, named = self._scores[key], self._named(filename)
        best = max(scores.values(), default=0)
        if named and 2 * scores.get(named, 0) >= best:
            return named
        fitting = [stem for stem, score in scores.items() if score == best]
        return fitting[0] if best and len(fitting) == 1 else None

    def stems_in(self, cells: list[NotebookNode]) -> set[str]:
        """The notebooks of which these have a labelled cell, or else most of what is telling."""
        traits = _traits(cells)
        return {
            stem
            for stem, telling in self._telling.items()
            if 2 * len(traits & telling) > len(telling)
            or any(trait.startswith("grade id ") for trait in traits & telling)
        }

    def _named(self, filename: str) -> str | None:
        if fitting := [stem for stem in self._forms if is_named_for(stem, filename)]:
            return max(fitting, key=lambda stem: (len(stem), filename.startswith(stem)))
        # An LMS may change spaces, accents and punctuation.
        alike = [s for s in self._forms if label_key(f"{s}.ipynb") == label_key(filename)]
        return alike[0] if len(alike) == 1 else None

    def _score(self, content: bytes) -> dict[str, int]:
        """For each notebook that this could be graded as, how many telling traits it has."""
        try:
            cells = cells_within_limits(notebooks.parse_notebook(content, "it"))
        except CourseError:
            return {}
        traits = _traits(cells)
        return {
            stem: len(traits & self._telling[stem])
            for stem, form in self._forms.items()
            if Matching(form, cells).is_of_this_set()
        }


def _traits(cells: Iterable[NotebookNode]) -> set[str]:
    traits = set()
    for cell in cells:
        traits |= {f"grade id {notebooks.grade_id(cell)}", f"id {cell.get('id')}"}
        traits.add(f"text {' '.join(notebooks.visible(cell.source).split())}")
        traits.update(re.findall(r"(?m)^(?:def|class) \w+", cell.source))
    return traits - {"grade id None", "id None", "text "}
