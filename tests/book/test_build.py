"""What must fail a build, on a small book with the real configuration."""

import shutil

import pytest
from support import ROOT

from course_lib.errors import CourseError
from course_lib.publishing import audit
from course_lib.publishing.build import build_book

HEAD = "---\njupytext: {text_representation: {format_name: myst}}\n" \
    "kernelspec: {name: python3, display_name: Python}\n---\n# Page\n\n"  # fmt: skip


def cell(code, options=""):
    return f"\n```{{code-cell}} ipython3\n{options}{code}\n```\n"


def small_book(root, **pages):
    shutil.copytree(ROOT / "book/_static", root / "book/_static")
    for name in ("_config.yml", "book/references.bib"):
        shutil.copy(ROOT / name, root / name)
    for name, text in pages.items():
        (root / "book" / f"{name}.md").write_text(HEAD + text)
    first, *rest = pages
    chapters = "".join(f"- file: book/{name}\n" for name in rest)
    toc = f"format: jb-book\nroot: book/{first}\n" + (f"chapters:\n{chapters}" if rest else "")
    (root / "_toc.yml").write_text(toc)


def test_a_fault_fails_the_build_every_time(tmp_path):
    small_book(
        tmp_path,
        link="See {ref}`nowhere`.",
        warns=cell("import numpy\nnumpy.log(0)", ":tags: [remove-cell]\n"),
        wrong=cell("from course_lib.checks import agree\nagree('a false claim', 1, 2)"),
        loose="$$\n1 = 2\n$$ (eq-loose)",
    )
    for _ in range(2):
        with pytest.raises(CourseError) as failure:
            build_book(tmp_path)
        for cause in ("nowhere", "divide by zero", "a false claim", "eq-loose has no check"):
            assert cause in str(failure.value)


def test_a_change_to_the_library_reruns_the_pages(tmp_path, monkeypatch):
    library = shutil.copytree(ROOT / "course_lib", tmp_path / "library/course_lib")
    monkeypatch.setenv("PYTHONPATH", str(library.parent))
    root = tmp_path / "course"
    small_book(root, page=cell("import course_lib\nassert course_lib.ridge([1], [2], 1) < 1.5"))
    (root / ".venv").mkdir()
    (root / ".venv/stray.md").write_text(HEAD + cell("raise SystemError"))
    monkeypatch.chdir(root)

    said = []
    build_book(root, said.append)
    build_book(root, said.append)
    assert [line.split()[0] for line in said] == ["Building", "running", "Building", "unchanged"]
    with (library / "linear.py").open("a") as module:
        module.write("\ndef ridge(X, y, penalty):\n    return 2\n")
    with pytest.raises(CourseError, match="AssertionError"):
        build_book(root)


def faults(text):
    return list(audit.faults(audit.as_notebook(HEAD + text)))


def test_editing_a_formula_breaks_its_tie_to_the_check():
    formula = "$$\na + a = 2a\n$$ (eq-double)\n"
    option = faults(formula)[0].partition("the option ")[2]
    check = cell("agree('double', 1 + 1, 2)", f":{option}\n")
    assert faults(formula + check) == []
    assert "has changed" in faults(formula.replace("2a", "3a") + check)[0]
    assert "not an equation" in faults(check)[0]


def test_editing_a_number_breaks_its_tie_to_the_check():
    check = cell('quoted("0.94", 17 / 18)')
    assert faults("It is 0.94." + check) == []
    assert "no longer quotes" in faults("It is 0.945." + check)[0]
