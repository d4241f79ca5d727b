from course_lib.teaching.listing import listing


def test_a_long_remark_is_given_once():
    long = "The same for all. " * 6
    items = [("a", long), ("b", "Late."), ("c", long), ("d", "Late.")]
    assert listing("Held", items) == f"\n\nHeld:\n  a; c: {long}\n  b: Late.\n  d: Late."
