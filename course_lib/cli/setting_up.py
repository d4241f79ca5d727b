"""Commands that lay out a course, build its book and open it."""

from pathlib import Path

from course_lib.cli.parsing import Arguments, Commands, between, this_course


def add_to(commands: Commands) -> None:
    add = commands.add(_init, "my-course").add_argument
    add("folder", metavar="DIR", type=Path, help="made if it does not exist")
    add = commands.add(_upgrade).add_argument
    add("--dry-run", action="store_true", help="say what would change, and change nothing")
    about = "replace these files or sets by the package's, though you edited or released them"
    add("--take", metavar="NAME", nargs="+", action="extend", default=[], help=about)
    from course_lib.teaching.lms.simulated import DEFAULT, SIMULATED

    add = commands.add(_demo).add_argument
    add("--lms", choices=SIMULATED, type=str.lower, default=DEFAULT, help="the LMS to simulate")
    build = commands.add(_build)
    build.add_argument("--pdf", action="store_true", help="also print it to _build/book.pdf")
    reseed = commands.add(_reseed, "optimisation --seeds 20")
    add = reseed.add_argument
    add("chapters", metavar="CHAPTER", nargs="*", help="a path, or a file's name; default: all")
    add("--seeds", metavar="N", type=between(1, 1000), default=8, help="how many; default: 8")
    add("--first", metavar="SEED", type=between(0, 10**9), default=1, help="0 is the book's own")
    add("--numbers", action="store_true", help="also list the values of each computed number")
    for sub in (build, reseed):
        about = "how many pages to run at once; default: one to a core"
        sub.add_argument("--jobs", metavar="N", type=between(1, 256), help=about)
    commands.add(_lab).set_defaults(takes_other_options=True)


def _init(arguments: Arguments) -> int:
    """Lay out a whole course in a folder. It overwrites nothing."""
    from course_lib.teaching.handing_out.init import init

    print(f"Wrote {len(init(arguments.folder))} files to {arguments.folder}.")
    print("In that folder, try `course demo`, and read docs/running-a-term.md.")
    return 0


def _upgrade(arguments: Arguments) -> int:
    """Bring the course up to the installed package. Edits, released sets and marks stay."""
    from course_lib.teaching.upgrading.upgrade import upgrade

    print(upgrade(this_course(), arguments.take, dry_run=arguments.dry_run))
    return 0


def _demo(arguments: Arguments) -> int:
    """Build the book, and take a simulated class through every set in a scratch course."""
    from course_lib.publishing.build import build_book
    from course_lib.teaching.demo.term import run_class

    course = this_course()
    made = {"the book": build_book(course.root), **run_class(course, lms=arguments.lms)}
    print("\nOpen these:")
    for what, path in made.items():
        print(f"  {what:<18} {path.as_uri()}")
    print(f"  {'the problem sets':<18} course lab (in a clone: make lab)")
    return 0


def _build(arguments: Arguments) -> int:
    """Build the book into _build/html. Any warning fails it."""
    from course_lib.publishing.build import build_book
    from course_lib.publishing.pdf import build_pdf

    build = build_pdf if arguments.pdf else build_book
    print(f"The book is at {build(this_course().root, jobs=arguments.jobs).as_uri()}")
    return 0


def _reseed(arguments: Arguments) -> int:
    """Rerun chapters with other seeds, to find fragile claims. Exits with 1 if one fails."""
    root = this_course().root
    from course_lib.publishing.reseed import reseed

    seeds = range(arguments.first, arguments.first + arguments.seeds)
    options = dict(jobs=arguments.jobs, show_numbers=arguments.numbers)
    return 0 if reseed(root, arguments.chapters, seeds, **options) else 1


def _lab(arguments: Arguments) -> int:
    """Open JupyterLab, with formgrader, on the problem sets. Other options go to JupyterLab."""
    from course_lib.teaching.handing_out.lab import open_lab

    open_lab(arguments.others)
    return 0
