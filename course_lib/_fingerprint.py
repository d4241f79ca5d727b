"""Telling whether results that were saved earlier came from this very library."""

import hashlib
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path


def library_fingerprint() -> str:
    """Changes with any file of `course_lib`, and with NumPy, SciPy or Matplotlib."""
    digest = hashlib.sha256(" ".join(map(version, ["numpy", "scipy", "matplotlib"])).encode())
    package = Path(str(files("course_lib")))
    for path in sorted(package.rglob("*")):
        if path.is_file() and not {"__pycache__", "_template"} & {*path.relative_to(package).parts}:
            digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()[:16]
