"""Layouts that the course cannot read. They are known only so that a refusal can name them."""

import re

from course_lib.teaching.lms.interface import Layout


class _Unsupported(Layout):
    def __init__(self, name: str, pattern: str) -> None:
        self.name, self._pattern = name, re.compile(pattern)

    def fits(self, parts: list[str]) -> bool:
        return any(self._pattern.search(part) for part in parts)


UNSUPPORTED = (
    # PS 1_alee_attempt_2027-01-20-23-41-07_ps1.ipynb
    _Unsupported("Blackboard", r"_attempt_[0-9]{4}(-[0-9]{2}){5}"),
)
