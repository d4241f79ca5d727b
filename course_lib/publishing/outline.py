"""What a page's labels stand for, found without building or running it.

`python -m course_lib.publishing.outline` records this for the whole book, since a course may
delete the chapters that it leaves out.
"""

import json
import re
from collections import Counter
from itertools import count
from pathlib import Path
from typing import Any

from course_lib.publishing import contents

_LABELLED = re.compile(
    r"^\((?P<target>\S+)\)=\s*\n(?:#+ (?P<heading>.+))?"
    r"|\$\$ *\((?P<equation>[^)\s]+)\) *$"
    r"|^ +figure:\n(?: +.*\n)*? +name: (?P<figure>\S+)"
    r"|^ *[`:]{3,}\{(?P<directive>exercise|figure|table|math|prf:\w+)\}.*\n"
    r"(?P<options>(?: *:\w.*\n)*)",
    re.MULTILINE,
)
_KINDS = {"figure": "Fig.", "math": "equation"}


def outline(source: str) -> dict[str, Any]:
    """Each label has a kind, and either a heading or its place among those of its kind."""
    labels: dict[str, tuple[str, str | int]] = {}
    counts: Counter[str] = Counter()
    heading = re.search(r"(?m)^# (.+)", source)
    title = heading[1] if heading else ""
    for found in _LABELLED.finditer(source):
        if found["target"]:
            labels[found["target"].lower()] = ("section", found["heading"] or title)
            continue
        option = re.search(r":(?:label|name): *(\S+)", found["options"] or "")
        label = found["equation"] or found["figure"] or (option[1] if option else "")
        name = found["directive"] or ("math" if found["equation"] else "figure")
        kind = _KINDS.get(name, name.removeprefix("prf:").title())
        if label or kind != "equation":
            counts[kind] += 1
        if label:
            labels[label.lower()] = (kind, counts[kind])
    return {"title": title, "labels": labels}


def of_whole_book(root: Path) -> str:
    """The text of outline.json, with a line for each page."""
    toc, numbers = contents.read_toc(root), count(1)
    numbered = list(contents.listed([part for part in toc["parts"] if part.get("numbered")]))
    lines = []
    for page in contents.listed(toc):
        about = {"number": next(numbers) if page in numbered else None}
        about |= outline((root / f"{page}.md").read_text(encoding="utf-8"))
        lines.append(f"{json.dumps(page)}: {json.dumps(about, ensure_ascii=False)}")
    return "{\n" + ",\n".join(lines) + "\n}\n"


if __name__ == "__main__":
    contents.OUTLINE.write_text(of_whole_book(Path.cwd()), encoding="utf-8")
