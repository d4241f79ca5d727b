"""Finding the headings in Markdown. A comment in a fenced block of code is none."""

import re

_HEADING = re.compile(r"(?m)^ {0,3}(?P<line>(?P<hashes>#+) .*)")
_FENCED_CODE = re.compile(
    r"""(?msx)
    ^[ \t]* (?:[-*+][ ]+ | \d+[.)][ ]+)?  # it may open an item of a list
    (?P<fence> `{3,}(?=[^`\n]*$) | ~{3,})
    .*? (?: ^[ \t]* (?P=fence) [`~]* [ \t\r]*$ | \Z)
    """
)


def headings(text: str) -> list[re.Match[str]]:
    """Each has its `line`, and the `hashes` with which that begins."""
    fenced = [range(*block.span()) for block in _FENCED_CODE.finditer(text)]
    found = _HEADING.finditer(text)
    return [each for each in found if not any(each.start() in block for block in fenced)]
