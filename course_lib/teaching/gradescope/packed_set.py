"""All that the autograder knows of a set. It has no model answers, gradebook or configuration."""

import json
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from nbformat import NotebookNode, from_dict

from course_lib.teaching.gradebook.marks import Waiver
from course_lib.teaching.grading.edition import Edition
from course_lib.teaching.grading.sandbox.process import Limits
from course_lib.teaching.sets.recognising import Recogniser

#: Where it lies in the zip, and where the set's other files do.
DESCRIPTION, FILES = "set.json", "files"


@dataclass(frozen=True)
class PackedSet:
    name: str
    forms: dict[str, NotebookNode]  # by stem, with answers cleared and hidden tests kept
    editions: dict[str, list[Edition]]  # by stem, the present one first
    shared: list[str]
    for_tests: list[str]
    waivers: dict[str, Waiver]  # by `cell_key`
    secret: str
    limits: Limits
    usual_memory_mb: int  # what `course grade` allows, which may be more than `limits` does

    @property
    def stems(self) -> list[str]:
        return list(self.forms)

    @cached_property
    def recogniser(self) -> Recogniser:
        return Recogniser(self.forms)

    def as_json(self) -> bytes:
        return json.dumps(asdict(self)).encode()

    @classmethod
    def read(cls, path: Path) -> Self:
        fields = json.loads(path.read_bytes())
        fields["forms"] = {stem: from_dict(form) for stem, form in fields["forms"].items()}
        fields["editions"] = {
            stem: [Edition(**edition) for edition in editions]
            for stem, editions in fields["editions"].items()
        }
        fields["waivers"] = {key: Waiver(name) for key, name in fields["waivers"].items()}
        fields["limits"] = Limits(**fields["limits"])
        return cls(**fields)
