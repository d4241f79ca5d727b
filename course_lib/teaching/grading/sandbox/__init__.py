"""Running a student's code in a process of its own.

`session`, `callbacks`, `guarded`, `materials`, `process`, `watch` and `scratch` run on the trusted
side, which also fills the `jail`. The other modules run on the student's side, which must never
import nbgrader or the library's mathematics.
"""
