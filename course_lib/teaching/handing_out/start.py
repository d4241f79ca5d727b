"""Set this folder up, and open JupyterLab on the problem sets.

    python3 start.py              open JupyterLab
    python3 start.py check ps1    run a set's visible checks from the top

It needs nothing but Python, and never changes a notebook that you have worked in.
"""

from __future__ import annotations

import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

_FOR_INSTRUCTORS = ("menu", "assignment-list", "formgrader", "course-list", "create-assignment")


def hand_out(home: Path) -> None:
    """Copy each new set to exercises/. A changed set replaces only a copy that is untouched."""
    edition = (home / "handouts" / "latest.txt").read_text().strip()
    for handout in sorted((home / "handouts" / edition).glob("*/*.ipynb")):
        blank = handout.read_bytes()
        mine = home / "exercises" / handout.parent.name / handout.name
        record = mine.with_name(".handout")
        given = record.read_text() if record.exists() else None
        mine.parent.mkdir(parents=True, exist_ok=True)
        if not mine.exists() or _digest(mine.read_bytes()) == given != _digest(blank):
            mine.write_bytes(blank)
            print(f"New: {mine.relative_to(home)}")
        elif given not in (None, _digest(blank)):
            beside = mine.with_name(f"{mine.stem}-corrected-{edition}.ipynb")
            if not beside.exists():
                beside.write_bytes(blank)
            print(
                f"{mine.stem} has been corrected. Your notebook is as you left it, and the new "
                f"one is {beside.relative_to(home)}"
            )
        record.write_text(_digest(blank))


def install(home: Path) -> Path:
    """The Python of this folder's environment, which is made or updated if need be."""
    venv = home / ".venv"
    python = venv / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    lists = (home / name for name in ("pyproject.toml", "constraints.txt"))
    wanted = _digest(os.fsencode(home) + b"".join(path.read_bytes() for path in lists))
    done = venv / "installed"
    if python.exists() and done.exists() and done.read_text() == wanted:
        return python
    print("Installing into .venv. The first time, this takes a few minutes.", flush=True)
    pip = ["-m", "pip", "install", "--disable-pip-version-check", "--progress-bar", "off"]
    if subprocess.call([sys.executable, "-m", "venv", venv]):
        sys.exit("Python could not make .venv. On Debian or Ubuntu, install python3-venv first.")
    if subprocess.call([python, *pip, "-r", "requirements.txt", "-e", "."], cwd=home):
        sys.exit("The installation failed, as shown above. Check the network, and run this again.")
    hidden = {f"@jupyter/nbgrader:{part}": True for part in _FOR_INSTRUCTORS}
    settings = venv / "etc" / "jupyter" / "labconfig" / "page_config.json"
    settings.parent.mkdir(parents=True, exist_ok=True)
    settings.write_text(json.dumps({"disabledExtensions": hidden}))
    done.write_text(wanted)
    return python


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def main(arguments: list[str]) -> int:
    if arguments[:1] in (["-h"], ["--help"]):
        print(__doc__)
        return 0
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"This is Python {sys.version.split()[0]}, and 3.11 or newer is needed.")
    home = Path(__file__).resolve().parent
    if not (home / "handouts" / "latest.txt").exists():
        sys.exit("Unzip the whole bundle first, and run the start.py in the folder that it makes.")
    hand_out(home)
    if not arguments or arguments[0].startswith("-"):
        arguments = ["lab", *arguments]
    arguments = [str(Path(a).resolve()) if a.endswith(".ipynb") else a for a in arguments]
    command = [str(install(home)), "-m", "course_lib.cli", *arguments]
    sys.stdout.flush()
    if os.name == "nt":  # where exec would hand the terminal back at once
        return subprocess.call(command, cwd=home)
    os.chdir(home)
    os.execv(command[0], command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
