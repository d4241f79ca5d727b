"""`course upgrade`, from one small invented version of the course to the next."""

import json
import shutil
from pathlib import Path
from zipfile import ZipFile

import nbformat
import pytest
import yaml
from quiz import CONFIG, Quiz, cells
from support import ROOT, table, zipped

from course_lib.publishing.contents import listed, whole_book
from course_lib.teaching import files
from course_lib.teaching.handing_out import init
from course_lib.teaching.upgrading import merging, plan, record, upgrade
from course_lib.teaching.upgrading.record import RECORD, Record, first_release

A, B, C = (f"book/part1/{name}" for name in "abc")
TOC = "format: jb-book\nroot: book/index\nparts:\n  - numbered: 2\n    chapters:\n"


def notebook(text):
    made = [nbformat.v4.new_markdown_cell(text), *cells(written=6.0)]
    return nbformat.writes(nbformat.v4.new_notebook(cells=made))


def version(age, pages, sets):
    texts = {f"{page}.md": f"# {page}\n\n{age}\n" for page in ["book/index", *pages]}
    for name, page in sets.items():
        question = notebook(f"{age} [Read](/course/{page}.html#sec)")
        texts |= {f"{top}/{name}/{name}.ipynb": question for top in ("solutions", "exercises")}
    return texts | {
        "_toc.yml": TOC + "".join(f"      - file: {page}\n" for page in pages),
        "_config.yml": f"title: Ours\nauthor: {age}\ncss: [a, {age}]\n{age}: 1\n",
        "nbgrader_config.py": CONFIG,
        "book/references.bib": f"@book{{both,\n}}\n\n@book{{{age},\n}}\n",
        ".gitignore": f"/{age}/\n",
        f"docs/{age}.md": age,
    }


OLD = version("old", [A, B], {"quiz": A, "ps2": B})
NEW = version("new", [A, B, C], {"quiz": A, "ps2": B, "ps3": C})


def install(monkeypatch, texts):
    contents = {path: text.encode() for path, text in texts.items()}
    for module in (init, upgrade):
        monkeypatch.setattr(module, "package_files", lambda: contents)


@pytest.fixture
def root(tmp_path, monkeypatch):
    """An old course as the working directory, with the new package installed."""
    install(monkeypatch, OLD)
    init.init(tmp_path)
    install(monkeypatch, NEW)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def held(root, but=("upgrade-backups", RECORD)):
    paths = (path.relative_to(root) for path in root.rglob("*") if path.is_file())
    return {
        path.as_posix(): (root / path).read_bytes().decode(errors="replace")
        for path in paths
        if path.parts[0] not in but
    }


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def test_an_untouched_course_becomes_a_new_one_once_and_is_backed_up(root, run):
    assert "ps3" in run("upgrade --dry-run") and held(root) == OLD
    run("upgrade")
    assert held(root) == NEW
    (backup,) = root.glob("upgrade-backups/*.zip")
    saved = {name: ZipFile(backup).read(name).decode() for name in ZipFile(backup).namelist()}
    assert saved.items() >= OLD.items() - NEW.items()
    after = held(root, but=())
    assert "up to date" in run("upgrade --dry-run")
    assert "up to date" in run("upgrade") and held(root, but=()) == after


def test_saving_a_file_again_is_no_edit(root, run):
    for path in (f"{A}.md", "_toc.yml"):
        Path(path).write_bytes(b"\xef\xbb\xbf" + OLD[path].rstrip().replace("\n", "\r\n").encode())
    saved = nbformat.read("solutions/ps2/ps2.ipynb", 4)
    saved.metadata.language_info = {"name": "python", "version": "3.13"}
    saved.cells.append(nbformat.v4.new_code_cell(""))
    for cell in saved.cells:
        cell.id, cell.metadata.tags = f"x{cell.id}", []
        if cell.cell_type == "code":
            cell.execution_count, cell.outputs = 1, [nbformat.v4.new_output("stream", text="1")]
    Path("solutions/ps2/ps2.ipynb").write_text(json.dumps(saved).replace("6.0", "6"))
    run("upgrade")
    assert held(root) == NEW


def test_an_edited_chapter_stays_until_ours_is_taken(root, run):
    mine = {f"{A}.md": "mine", f"{A}.md.new": "my notes", f"{C}.md": "my own chapter"}
    for path, text in mine.items():
        Path(path).write_text(text)
    assert f"{A}.md.new2" in run("upgrade")
    offers = {f"{A}.md.new2": NEW[f"{A}.md"], f"{C}.md.new": NEW[f"{C}.md"]}
    assert held(root) == NEW | mine | offers
    Path(f"{C}.md.new").unlink()
    run(f"upgrade --take {A}.md")
    assert held(root)[f"{A}.md"] == NEW[f"{A}.md"] and not Path(f"{C}.md.new").exists()
    assert held(root)[f"{A}.md.new"] == "my notes" and not Path(f"{A}.md.new2").exists()
    assert ZipFile(max(root.glob("upgrade-backups/*.zip"))).read(f"{A}.md") == b"mine"


def test_a_shortened_course_stays_so(root, run):
    edit("_toc.yml", f"- file: {B}", "# gone")
    toc = Path("_toc.yml").read_text()
    Path(f"{B}.md").unlink()
    shutil.rmtree("solutions/ps2")
    for _ in range(2):
        assert "need chapters that you leave out:\n  ps3" in run("upgrade")
        assert held(root)["_toc.yml"] == toc and not Path(f"{B}.md").exists()
        assert [path.name for path in root.glob("solutions/*")] == ["quiz"]
    edit("_toc.yml", "# gone", f"- file: {C}")
    assert "Sets added:\n  ps3" in run("upgrade")


def test_a_renamed_chapter_is_upgraded_under_its_new_name(root, run):
    Path(f"{A}.md").rename("book/week1.md")
    edit("_toc.yml", A, "book/week1")
    run("upgrade")
    assert held(root)["book/week1.md"] == NEW[f"{A}.md"] and not Path(f"{A}.md").exists()


def test_settings_and_references_are_merged(root, run):
    Path("_config.yml").write_text(
        "title: 'Stat 4: Odds' # mine\nauthor: me\ncss: [a, old, mine]\nold: 1\n"
    )
    edit("_toc.yml", f"{B}\n", f"{B}\n      - file: book/mine\n")
    edit("book/references.bib", "{both,", "{Both, note={mended}}\n@book{mine,")
    edit(".gitignore", "/old/", "/old/\n/mine/")
    edit("nbgrader_config.py", "configure(c)", "configure(c)  # mine")
    before = held(root)
    run("upgrade")
    now = held(root)
    config = {"title": "Stat 4: Odds", "author": "me", "css": ["a", "mine", "new"], "new": 1}
    assert yaml.safe_load(now["_config.yml"]) == config and "# mine" in now["_config.yml"]
    assert list(listed(yaml.safe_load(now["_toc.yml"]))) == ["book/index", A, B, C, "book/mine"]
    assert now["book/references.bib"] == before["book/references.bib"] + "\n@book{new,\n}\n"
    assert now[".gitignore"] == "/old/\n/mine/\n/new/\n"
    assert now["nbgrader_config.py"] == before["nbgrader_config.py"]


@pytest.mark.parametrize(
    "path, text",
    [
        ("solutions/ps2/ps2.ipynb", OLD["solutions/ps2/ps2.ipynb"].replace("6.0", "7")),
        ("solutions/ps2/ps2.ipynb", "damaged"),
        ("solutions/ps2/data.csv", "1"),
        ("exercises/ps2/ps2.ipynb", notebook("my answers")),
        ("submitted/7/ps2/ps2.ipynb", "handed in"),
        ("week1.zip", None),
    ],
    ids=["points", "damaged", "added file", "worked in", "submitted", "bundled"],
)
def test_a_set_with_anyones_work_stays_whole(root, run, path, text):
    if text:
        files.write(root / path, text.encode())
    else:
        zipped(root / path, {"course/handouts/2026/ps2/ps2.ipynb": b""})
    before = {path: text for path, text in held(root).items() if "ps2" in path}
    assert "Sets left as they are" in run("upgrade")
    assert held(root).items() >= before.items()
    assert held(root)["solutions/quiz/quiz.ipynb"] == NEW["solutions/quiz/quiz.ipynb"]


def test_a_released_set_is_replaced_only_on_request(root, run):
    with Quiz(root).course.gradebook() as gradebook:
        gradebook.add_assignment("ps2")
    source, released = "solutions/ps2/ps2.ipynb", "exercises/ps2/ps2.ipynb"
    run("upgrade")
    assert held(root)[source] == OLD[source]
    assert "course release" in run("upgrade --take ps2")
    assert (held(root)[source], held(root)[released]) == (NEW[source], OLD[released])


@pytest.fixture
def first(root, monkeypatch):
    """The old course as the first release would have left it, with no record."""
    given = Record.of({path: text.encode() for path, text in OLD.items()})
    given.version = first_release().version
    for module in (plan, record):
        monkeypatch.setattr(module, "first_release", lambda: given)
    (root / RECORD).unlink()
    return root


def test_an_unused_course_of_the_first_release_gets_every_new_set(first, run):
    run("upgrade")
    assert held(first) == NEW


@pytest.mark.parametrize("sign", ["_build/html/index.html", "submitted/7/quiz/quiz.ipynb"])
def test_a_set_that_the_first_release_may_have_bundled_stays_until_taken(first, run, sign):
    ps2 = [f"{top}/ps2/ps2.ipynb" for top in ("solutions", "exercises")]
    files.write(first / sign, b"")
    report = run("upgrade")
    assert "course upgrade --take ps2" in report and "Sets added:\n  ps3" in report
    shutil.rmtree(Path(sign).parts[0])
    run("upgrade")
    assert [held(first)[path] for path in ps2] == [OLD[path] for path in ps2]
    run("upgrade --take ps2 quiz")
    assert held(first) == NEW


def test_a_term_of_the_first_release_exports_the_same_marks(root, run):
    ZipFile(ROOT / "tests/teaching/gradebook/format_1.zip").extractall(root)
    before, gradebook = held(root), Path("gradebook.db").read_bytes()
    assert "submissions or marks" in run("upgrade --take quiz", 2)
    assert held(root) == before
    assert "submissions or marks:\n  quiz" in run("upgrade")
    assert held(root).items() >= {item for item in before.items() if "quiz" in item[0]}
    run("export quiz --output now.csv")
    now, then = (table(root / name) for name in ("now.csv", "exported-quiz.csv"))
    assert [row["total"] for row in now] == [row["total"] for row in then]
    (backup,) = root.glob("upgrade-backups/*.zip")
    header = 100  # bytes, in which SQLite counts its writes
    assert ZipFile(backup).read("gradebook.db")[header:] == gradebook[header:]


@pytest.mark.parametrize("survives", range(0, 16, 3))
def test_another_run_finishes_an_interrupted_one(root, run, monkeypatch, survives):
    edit("_config.yml", "Ours", "Mine")
    written, write = [], files.write

    def write_a_few(path, content):
        if len(written) == survives:
            raise KeyboardInterrupt
        written.append(write(path, content))

    with monkeypatch.context() as patch:
        patch.setattr(files, "write", write_a_few)
        run("upgrade", 130)
    run("upgrade")
    assert held(root) == NEW | {"_config.yml": NEW["_config.yml"].replace("Ours", "Mine")}


@pytest.mark.parametrize(
    "path, text, options, complaint",
    [
        (RECORD, '{"version": "99.0"}', "", "install the newer one"),
        (RECORD, "<<<<<<<", "", "is damaged"),
        ("_config.yml", "title: a: b", "", "_config.yml cannot be read"),
        ("notes.txt", "", "--take notes.txt", "no set or file"),
    ],
)
def test_a_refusal_changes_nothing(root, run, path, text, options, complaint):
    Path(path).write_text(text)
    before = held(root, but=())
    assert complaint in run(f"upgrade {options}", 2) and held(root, but=()) == before


def test_a_clone_is_left_to_git(root, run):
    for path in ("course_lib/__init__.py", "pyproject.toml", "submitted/7/ps2/ps2.ipynb"):
        files.write(root / path, b"")
    before = held(root, but=())
    assert "git checkout ORIG_HEAD -- solutions/ps2 exercises/ps2" in run("upgrade")
    assert held(root, but=()) == before


@pytest.mark.parametrize("path", ["_toc.yml", "_config.yml"])
def test_the_first_releases_settings_with_a_comment_become_the_present_ones(path):
    given, ours = first_release().texts[path], (ROOT / path).read_bytes()
    merged = merging.merge(path, given, f"# mine\n{given}".encode(), ours)
    assert yaml.safe_load(merged) == yaml.safe_load(ours) and merged.startswith(b"# mine")
    assert merging.merge(path, given, merged, ours) == merged


def test_the_book_still_has_all_that_the_first_releases_sets_link_to():
    for link in Path(__file__).with_name("links-of-0.1.0.txt").read_text().split():
        page, _, label = link.partition("#")
        labels = whole_book()[f"book/{page.removesuffix('.html')}"]["labels"]
        assert not label or label in labels, link
