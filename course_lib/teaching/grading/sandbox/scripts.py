"""Running a script as IPython's `%run` does."""

import sys
from getopt import getopt
from pathlib import Path
from types import ModuleType
from typing import Any

_OPTIONS = "deGimnprtb:D:l:N:s:T:"


def run(words: list[str], variables: dict[str, Any]) -> None:
    """`words` follow `%run`. What the script defines joins `variables`, even if it fails."""
    given, (script, *arguments) = getopt(words, _OPTIONS)
    options = dict(given)
    script += "" if Path(script).is_file() or script.endswith(".py") else ".py"
    path = Path(script).absolute()
    code = compile(path.read_bytes(), path, "exec", dont_inherit=True)
    argv, main, folder = sys.argv, sys.modules["__main__"], str(path.parent)
    module = ModuleType(path.stem if "-n" in options else "__main__")
    scope = variables if "-i" in options else vars(module)
    own = {"__name__": module.__name__, "__file__": script}
    before = {name: variables[name] for name in own if name in variables}
    scope.update(own)
    sys.argv = [script, *arguments]
    sys.modules["__main__"] = main if "-i" in options else module
    sys.path.insert(0, folder)
    try:
        exec(code, scope)
    except SystemExit as stop:
        if stop.code and "-e" not in options:
            raise
    finally:
        sys.argv, sys.modules["__main__"] = argv, main
        if folder in sys.path:
            sys.path.remove(folder)
        variables.update({k: v for k, v in scope.items() if not k.startswith("__")}, **before)
