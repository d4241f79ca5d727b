"""Commands that prepare to grade on another system."""

from pathlib import Path

from course_lib.cli.parsing import Arguments, Commands, between, this_course


def add_to(commands: Commands) -> None:
    commands.add(_container)

    add = commands.add_on_a_set(_gradescope, "--output autograder.zip").add_argument
    add("--output", metavar="ZIP", type=Path, required=True, help="the file to write")
    add(
        "--memory",
        metavar="MB",
        type=between(768, 100_000),
        default=768,
        help="what you give the autograder in Gradescope's settings (default: 768)",
    )


def _container(arguments: Arguments) -> int:
    """Write a Docker recipe, to grade in a sandbox on a Mac or on Windows."""
    from course_lib.teaching.handing_out.container import write_container

    course = this_course()
    folder = write_container(course).relative_to(course.root).as_posix()
    print(
        f"Wrote {folder}. From the course's root, build it once:\n"
        f"  docker build -t course {folder}\n"
        "Then run grade, feedback and explain in it, as in:\n"
        '  docker run --rm --network none -v "${PWD}:/course" course grade ps1'
    )
    return 0


def _gradescope(arguments: Arguments) -> int:
    """Write an autograder for Gradescope, with the same marks, hints and sandbox."""
    from course_lib.teaching.gradescope.packing import write_autograder

    write_autograder(this_course(), arguments.set, arguments.output, arguments.memory)
    return 0
