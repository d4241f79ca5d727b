"""Keep the lecture map's column of problems true when a course drops or moves some."""

import json
import re
from contextlib import suppress
from pathlib import Path

PAGE = "book/lecture-map"
_PROBLEMS = re.compile(r"(?m)(?<=\| )\d+\.\d+(?:, \d+\.\d+)*(?= \|\s*$)")


def problem_numbers(root: Path) -> dict[str, str]:
    """Such as {"4.3": "4.2"}, if the heading "Problem 3" now comes second in ps4."""
    numbers: dict[str, str] = {}
    for path in sorted(root.glob("solutions/ps*/ps*.ipynb")):
        with suppress(ValueError, KeyError, TypeError):  # `release` says what is wrong with it
            cells = json.loads(path.read_bytes())["cells"]
            found = (re.match(r"\s*## Problem (\d+)\b", "".join(cell["source"])) for cell in cells)
            name = path.stem.removeprefix("ps")
            for place, heading in enumerate(filter(None, found), start=1):
                numbers.setdefault(f"{name}.{heading[1]}", f"{name}.{place}")
    return numbers


def renumbered(source: str, root: Path) -> str:
    numbers = problem_numbers(root)
    return _PROBLEMS.sub(
        lambda found: ", ".join(numbers[old] for old in found[0].split(", ") if old in numbers),
        source,
    )
