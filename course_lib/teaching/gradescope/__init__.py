"""An autograder for Gradescope: `packing` writes the zip, and `grading` runs from inside it."""
