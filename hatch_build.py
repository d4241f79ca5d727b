"""Packs the book and the problem sets into the wheel, for `course init`."""

import runpy
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PackTheCourse(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":  # which reads them from the checkout
            return
        root = Path(self.root)
        template = runpy.run_path(str(root / "course_lib/teaching/handing_out/template.py"))
        for path in template["course_files"](root):
            packed = f"course_lib/{template['PACKED']}/{path.as_posix()}"
            build_data["force_include"][str(root / path)] = packed
