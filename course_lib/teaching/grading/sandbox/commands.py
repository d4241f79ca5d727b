"""The shell commands that the sandbox carries out itself, as it can start no program."""

import os
import re
import shlex
import shutil
import stat
from contextlib import suppress
from glob import glob
from itertools import groupby
from pathlib import Path

#: Programs that only install or show something.
_HARMLESS = {
    *("apt", "apt-get", "conda", "mamba", "pip", "pip3", "uv"),
    *("cat", "cd", "date", "echo", "head", "ls", "nproc", "nvidia-smi", "pwd", "tail", "true"),
    *("df", "du", "free", "grep", "lscpu", "tree", "uname", "wc", "which", "whoami"),
    *("jupyter", "pandoc"),  # with which a student prints the notebook
}
#: A test that lacks what these fetch fails, and so does the solution.
_DOWNLOADS = ("curl", "gdown", "wget")
#: Each program that is carried out, and the letters of the options that it may have.
_SIMPLE = {"mkdir": "pv", "touch": "", "cp": "afpRrv", "mv": "fv", "rm": "fRrv"}
_DISCARDING = re.compile(r"[12&]?>>? */dev/null|2>&1|\|\| *true\b")


def steps(command: str) -> list[list[str]]:
    """The words of each command in a line that joins some with `;` or `&&`."""
    words = shlex.shlex(_DISCARDING.sub("", command), posix=True, punctuation_chars=True)
    words.whitespace_split = True
    found: list[list[str]] = [[]]
    try:
        for word in words:
            if word in (";", "&&"):
                found.append([])
            else:
                found[-1].append(word)
    except ValueError:  # a quotation is not closed, so the shell would run nothing
        return []
    return list(filter(None, found))


def is_simple(words: list[str]) -> bool:
    """Whether `carry_out` can."""
    return _has_simple_form(words) and not _is_unexpanded(words)


def _has_simple_form(words: list[str]) -> bool:
    if words[0] not in _SIMPLE or _is_compound(words):
        return False
    options = "".join(word[1:] for word in words if word.startswith("-"))
    return words[0] == "mkdir" or set(options) <= set(_SIMPLE[words[0]])


def is_harmless(words: list[str]) -> bool:
    """Whether no test can pass for want of it, unless the test reads its output."""
    if "|" in words:
        stages = groupby(words, lambda word: word == "|")
        return all(is_sign or is_harmless(list(stage)) for is_sign, stage in stages)
    program = words[2] if words[1:2] == ["-m"] and words[2:] else words[0]
    is_listed = program in _HARMLESS or program in _DOWNLOADS or words[1:] == ["--version"]
    return is_listed and not _is_compound(words)


def may_make_files(words: list[str]) -> bool:
    """Whether it is skipped even with its variables filled in, and might have made some."""
    return words[0] in _DOWNLOADS or not (_has_simple_form(words) or is_harmless(words))


def finds_nothing(words: list[str]) -> bool:
    """Whether it is simple, and none of the files that it names exists."""
    return is_simple(words) and not any(map(_matches, words[1:]))


def unzips_nothing(words: list[str]) -> bool:
    """Whether it names an archive that is not here, as the bundle on a hosted notebook is not."""
    if words[0] != "unzip" or _is_compound(words) or _is_unexpanded(words):
        return False
    archive = next((word for word in words[1:] if not word.startswith("-")), "")
    return not (_matches(archive) or _matches(f"{archive}.zip"))


def sizes_of_files(folder: Path) -> list[tuple[str, int]]:
    """What a command would find there. A folder or a link has the size 0."""
    sizes = []
    for path in sorted(folder.rglob("*")):
        with suppress(OSError):
            status = path.lstat()
            size = status.st_size if stat.S_ISREG(status.st_mode) else 0
            sizes.append((str(path.relative_to(folder)), size))
    return sizes


def carry_out(words: list[str], folder: Path) -> None:
    """Nothing outside `folder` is changed, even with no sandbox. A failure raises nothing."""
    program, names = words[0], [word for word in words[1:] if not word.startswith("-")]
    is_recursive = any(word.startswith("-") and set(word) & set("aRr") for word in words)
    paths = [Path(found) for name in names for found in _matches(name) or [_expanded(name)]]
    if program in ("cp", "mv") and paths:
        *sources, last = paths
        if not last.is_dir() and (len(sources) > 1 or names[-1].endswith("/")):
            return
        pairs = [(source, last / source.name if last.is_dir() else last) for source in sources]
    else:
        pairs = [(path, path) for path in paths]
    for source, target in pairs:
        with suppress(OSError):
            changed = [source, target] if program == "mv" else [target]
            if all(folder.resolve() in path.resolve().parents for path in changed):
                _act(program, source, target, is_recursive)


def _act(program: str, source: Path, target: Path, is_recursive: bool) -> None:
    if program == "mkdir":
        target.mkdir(parents=True, exist_ok=True)
    elif program == "touch":
        target.open("a").close()
    elif program == "mv":
        shutil.move(source, target)
    elif program == "rm":
        shutil.rmtree(target) if is_recursive and target.is_dir() else target.unlink()
    elif is_recursive and source.is_dir():
        shutil.copytree(source, target, dirs_exist_ok=True)
    else:
        shutil.copyfile(source, target)


def _expanded(name: str) -> str:
    return os.path.expanduser(name)  # noqa: PTH111, as Path's raises an error for an unknown user


def _matches(name: str) -> list[str]:
    return sorted(glob(_expanded(name)))  # noqa: PTH207


def _is_unexpanded(words: list[str]) -> bool:
    return any(set(word) & set("{}$") for word in words)


def _is_compound(words: list[str]) -> bool:
    return any("`" in word or (word and set(word) <= set("|&<>()")) for word in words)
