"""The week-by-week page holds the whole course, and sets no work before its reading."""

import re

from support import CHAPTERS, ROOT, SETS


def text(name):
    return (ROOT / f"book/{name}.md").read_text(encoding="utf-8")


def chapters_of_each_set():
    rows = re.findall(r"\| `(ps\d+)` \| chapters? (\d+)(?: \w+ (\d+))? \|", text("index"))
    return {name: set(range(int(first), int(last or first) + 1)) for name, first, last in rows}


def test_no_set_comes_before_its_chapters_and_the_long_term_has_everything():
    labels = [re.search(r"\((ch-[\w-]+)\)=", text(name))[1] for name in CHAPTERS]
    needs, covered = chapters_of_each_set(), []
    for term in text("schedule").split("\n## ")[1:]:
        read, sets = set(), set()
        for week in re.findall(r"(?m)^\| \d.*", term):
            read |= {labels.index(label) + 1 for label in re.findall(r"`(ch-[\w-]+)`", week)}
            for name in re.findall(r"`(ps\d+)`", week):
                assert needs[name] <= read, name
                sets.add(name)
        covered.append((len(read), sets))
    assert covered[0] == (len(CHAPTERS), set(SETS))
