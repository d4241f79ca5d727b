"""Digests that change when a file is edited, and not when it is only saved again."""

import json
from codecs import BOM_UTF8
from contextlib import suppress
from typing import Any

from course_lib.teaching import files

#: What editors note in a notebook's metadata, and in a cell's, without being asked.
_NOTED_BY_EDITORS = (
    *("kernelspec", "language_info", "widgets", "vscode", "colab", "pycharm", "id", "outputId"),
    *("collapsed", "scrolled", "jupyter", "execution", "ExecuteTime", "trusted", "editable"),
)


def digest(path: str, content: bytes) -> str:
    """Line ends make no difference to it, and nor do a notebook's outputs or its layout as JSON."""
    if b"\0" in content:
        return files.digest(content)
    text = content.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n").rstrip()
    if path.endswith(".ipynb"):
        with suppress(ValueError, LookupError, TypeError, AttributeError):  # it may be damaged
            # A browser saves 6.0 as 6.
            text = json.dumps(
                _as_written(json.loads(text, parse_int=float)), sort_keys=True
            ).encode()
    return files.digest(text)


def _as_written(notebook: dict[str, Any]) -> list[Any]:
    written: list[Any] = [_metadata(notebook)]
    for cell in notebook["cells"]:
        source, metadata = "".join(cell["source"]).replace("\r\n", "\n").rstrip(), _metadata(cell)
        if source or metadata:  # running the last cell adds an empty one
            written.append([cell["cell_type"], source, metadata, cell.get("attachments") or {}])
    return written


def _metadata(owner: dict[str, Any]) -> dict[str, Any]:
    return {
        key: value
        for key, value in owner.get("metadata", {}).items()
        if key not in _NOTED_BY_EDITORS and value not in ([], {}, {"slide_type": ""})
    }
