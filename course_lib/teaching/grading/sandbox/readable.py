"""The files that students' code may read, however it is contained."""

import site
import sys
import sysconfig
from collections.abc import Iterator
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

_ANSWERS_NEED = ("numpy", "scipy", "matplotlib", "IPython")
_SYSTEM_DATA = ("/etc/ld.so.cache", "/etc/mime.types", "/etc/localtime", "/usr/share/zoneinfo")
_OPEN_PARTS = ("__init__.py", "datasets", "plots")


class Readable:
    """Python, its packages and the system's libraries, less `private` and the mathematics."""

    def __init__(self, private: Path) -> None:
        self.package = Path(str(files("course_lib")))
        python = [*map(sysconfig.get_path, ["stdlib", "platstdlib"]), *site.getsitepackages()]
        libraries = [f"{sys.base_prefix}/lib", "/lib", "/lib64", "/usr/lib", "/usr/local/lib"]
        for spec in filter(None, map(find_spec, _ANSWERS_NEED)):  # perhaps on a .pth file's path
            python.append(str(Path(spec.origin or "").parents[1]))
        if site.ENABLE_USER_SITE:
            python.append(site.getusersitepackages())
        self.python = list(filter(Path.is_dir, map(Path, python)))
        self.libraries = list(filter(Path.is_dir, map(Path, libraries)))
        self.data = [*(self.package / part for part in _OPEN_PARTS), *map(Path, _SYSTEM_DATA)]
        self.folders = {folder.resolve() for folder in self.python + self.libraries}
        copies = {
            copy.resolve()
            for folder in self.folders
            for place in ("", "*-packages/", "python3*/*-packages/")
            for copy in folder.glob(f"{place}course_lib")
        }
        self.closed = {private.resolve(), self.package.resolve(), *copies}

    def paths(self) -> set[Path]:
        """Files and folders that cover it all, with nothing closed beneath them."""
        return {path for start in [*self.folders, *self.data] for path in self._open_parts(start)}

    def _open_parts(self, path: Path) -> Iterator[Path]:
        if path in self.closed or not path.exists():
            return
        if any(path in inner.parents for inner in self.closed):
            # What a link leads to is open if it lies somewhere open, and not otherwise.
            for child in (child for child in path.iterdir() if not child.is_symlink()):
                yield from self._open_parts(child)
        else:
            yield path
