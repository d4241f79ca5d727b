"""Normalising the names of people, files and columns, to compare them or to store them."""

import re
from unicodedata import normalize


def title_key(title: str) -> str:
    """A column's title or a cell's text, without regard to case or spacing."""
    return " ".join(title.casefold().split())


def search_key(name: str) -> str:
    """A name as someone might type it: its letters and digits, with no case or accents."""
    return re.sub(r"[\W_]", "", normalize("NFKD", name).casefold())


def id_key(text: str) -> str:
    """An id or an e-mail address, without the case, the "#" or the zeros that may come and go."""
    text = text.strip().removeprefix("#").casefold()
    return re.sub(r"^0+(?=[0-9]+$)", "", text)


def label_key(label: str) -> str:
    """The same for a file or a problem, whose numbers stay apart: "ps1 (1)" is not "ps11"."""
    return ".".join(map(search_key, re.split(r"(?<=\d)[\W_]+(?=\d)", label)))


def names_set(title: str, assignment: str) -> bool:
    """Whether a title such as "Problem Set 1: MAP" is that of "ps1". "PS10" and "PS1b" are not."""

    def words(text: str) -> str:
        text = re.sub(r"\b(problem ?set|pset)", "ps", title_key(text))
        found = re.findall(r"[^\W\d_]+|[0-9]+(?:\.[0-9]+)*(?:[a-z]\b)?", text)
        return f" {' '.join(word.lstrip('0') for word in found)} "

    # "Warm-up" is "warmup", but "PS 1 2" is not "ps12".
    pattern = re.sub(r"(?<=[^\W\d_]) ?(?=[^\W\d_])", " ?", words(assignment))
    return bool(re.search(pattern.replace(".", r"\."), words(title)))


def natural_order(name: str) -> tuple[list[str], str]:
    """A key that sorts names as a person would number them: ps2 before ps10."""
    return [
        piece.zfill(20) if piece.isdigit() else piece for piece in re.split("([0-9]+)", name)
    ], name


def same_person(one: str, other: str) -> bool:
    """Zips and spreadsheets mangle accents and punctuation, so only plain letters count."""
    first, second = (re.sub(r"[^a-z0-9]", "", normalize("NFC", x).lower()) for x in (one, other))
    return first == second


def printable(name: str) -> str:
    """A person's name, short, and with no control characters or markup."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f<>\"&]", "", name).strip()[:100]


def folder_name(name: str, number: str) -> str:
    """A student's name and number, such as "Ann-Lee-11", for a folder of their own."""
    return "-".join([*re.findall(r"\w+", name[:40]), number])


def file_name(name: str) -> str:
    """The end of a name that a student chose, in characters that any file system takes."""
    return re.sub(r"[^\w ().-]", "_", name)[-50:]


def path_text(path: bytes) -> str:
    """A path from a download, spelled alike whichever system wrote it."""
    return normalize("NFC", path.decode(errors="replace")).replace("\\", "/")
