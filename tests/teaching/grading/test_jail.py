"""The containment for where there is no Landlock, tried on files that these tests set up."""

import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
from support import ROOT

from course_lib.teaching.grading.sandbox import contain, jail
from course_lib.teaching.grading.sandbox.materials import Materials
from course_lib.teaching.grading.sandbox.scratch import Scratch

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or bool(jail.unavailable()), reason="a jail needs root, on Linux"
)


def test_the_same_things_are_out_of_reach_without_landlock(tmp_path):
    command = [sys.executable, "tests/without_landlock.py", sys.executable, "-m", "pytest"]
    command += ["tests/teaching/grading/test_sandbox.py", f"--basetemp={tmp_path / 'tests'}"]
    command += ["-k", "out_of_reach or no_network or leaves_nothing", "-p", "no:cacheprovider"]
    (temporary := tmp_path / "temporary").mkdir()
    (tmp_path / "tests").mkdir()
    environment = os.environ | {"TMPDIR": str(temporary)}
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0 and "3 passed" in done.stdout, done.stdout + done.stderr
    assert list(temporary.iterdir()) == []


def test_with_neither_landlock_nor_root_there_is_no_sandbox(monkeypatch):
    monkeypatch.setattr(contain, "has_landlock", lambda: False)
    assert contain.unavailable.__wrapped__() is None
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    assert "not offer Landlock, and you are not root" in contain.unavailable.__wrapped__()


@pytest.fixture
def small(tmp_path):
    """A jail for a few packages, among which lies a course that anyone may read and write."""
    packages = tmp_path / "packages"
    for name, mode in [("usual.py", 0o644), ("lax.py", 0o666), ("course/secret", 0o666)]:
        (packages / name).parent.mkdir(exist_ok=True)
        (packages / name).write_text(name)
        (packages / name).chmod(mode)
    (packages / "link").symlink_to(packages / "course/secret")
    (packages / "libsecret.so").symlink_to(packages / "course/secret")
    readable = SimpleNamespace(python=[packages], libraries=[packages], data=[], package=packages)
    readable.closed = {packages / "course"}
    return jail.temporary_jail(readable), packages


def test_the_jail_has_nothing_of_the_course_and_nothing_to_write_to(small):
    made, packages = small
    files = [path for path in made.root.rglob("*") if path.is_file() and not path.is_symlink()]
    assert sorted(path.read_text() for path in files) == ["lax.py", "usual.py"]
    assert [path.stat().st_mode & 0o007 for path in files] == [0o004, 0o004]
    assert (packages / "lax.py").stat().st_mode & 0o777 == 0o666


def test_each_student_owns_their_copy_of_the_sets_files(small):
    made, packages = small
    first, second = (Scratch(999, Materials(packages, ("course/secret",)), made) for _ in range(2))
    owners = []
    for scratch in (first, second):
        scratch.provide()
        (owner,) = {path.stat().st_uid for path in [scratch.path, *scratch.path.rglob("*")]}
        owners.append(owner)
        scratch.remove()
        assert not scratch.path.exists()
    assert len({0, *owners}) == 3
