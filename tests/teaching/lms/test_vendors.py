import re

import pytest
from support import ROOT

from course_lib.errors import CourseError
from course_lib.teaching.lms.canvas import Canvas
from course_lib.teaching.lms.moodle import Moodle
from course_lib.teaching.lms.vendors import VENDORS, vendor_of_download


@pytest.mark.parametrize(
    ("path", "student", "file", "late"),
    [
        ("lovelaceada_1001_77_ps1.ipynb", "1001", "ps1.ipynb", False),
        ("lovelaceada_LATE_1001_77_ps1-2.ipynb", "1001", "ps1-2.ipynb", True),
        ("van_der_berg zoë_0042_77_my_ps1 (1).ipynb", "0042", "my_ps1 (1).ipynb", False),
        ("plateann_7_8_20261234_5_ps1.ipynb", "7", "20261234_5_ps1.ipynb", False),
        ("12345_7_8_LATE_ps1.ipynb", "7", "LATE_ps1.ipynb", False),
        ("eve_7_8_Ada_9_assignsubmission_file_x", "7", "Ada_9_assignsubmission_file_x", False),
        ("term_2027_01_work/王小明_7_8_ps1.ipynb", "7", "ps1.ipynb", False),
        ("Zoë O'Neil_501_assignsubmission_file/ps1.ipynb", "Zoë-O-Neil-501", "ps1.ipynb", False),
        (
            "Ann Lee_502_assignsubmission_file_/a/x_1_2_y.ipynb",
            "Ann-Lee-502",
            "x_1_2_y.ipynb",
            False,
        ),
        ("all/Ann Lee_503_assignsubmission_file_ps1.ipynb", "Ann-Lee-503", "ps1.ipynb", False),
        ("user_1_504_assignsubmission_file_a_1_2_b", "user_1-504", "a_1_2_b", False),
        (".._505_assignsubmission_file/ps1.ipynb", "505", "ps1.ipynb", False),
    ],
)
def test_whose_file_it_is(path, student, file, late):
    vendor = Moodle() if "Ada_9" not in path and "assignsubmission" in path else Canvas()
    other = "al_1_assignsubmission_file/a.ipynb" if vendor.name == "Moodle" else "al_1_2_a.ipynb"
    assert vendor_of_download([path.split("/"), other.split("/")]).name == vendor.name
    upload = vendor.identify(path.split("/"))
    assert (vendor.student_id(upload), upload.file, upload.late) == (student, file, late)
    back = vendor.identify([vendor.returned_name(upload, "page.html")])
    assert (back.id, back.attachment, back.file) == (upload.id, upload.attachment, "page.html")


@pytest.mark.parametrize(
    ("path", "why"),
    [
        ("ps1.ipynb", "does not say whose"),
        ("LATE_anon_12345_77_ps1.ipynb", "anonymous"),
    ],
)
def test_a_name_that_tells_nothing(path, why):
    with pytest.raises(CourseError, match=why):
        vendor_of_download([path.split("/")]).identify(path.split("/"))


@pytest.mark.parametrize(
    ("paths", "cause"),
    [
        (["PS_1_20231234_attempt_2027-01-20-23-41-07_ps1.ipynb"], "looks like Blackboard's"),
        (["hw_2_3_alee_attempt_2027-01-20-23-41-07_ps1.ipynb"], "looks like Blackboard's"),
        (["397063-2557369 - Ann Lee - 20 janv. 2027 23 h 41/a_1_2_b.ipynb"], "has no time like"),
        (["submission_1234/ps1.ipynb", "submission_99/ps1.ipynb"], "does not say whose"),
        (["ann_2027_01_20_ps1.ipynb"], "does not say whose"),
        (["ann_1_5_ps1.ipynb", "bo_1_6_ps1.ipynb"], "would both have the id 1"),
        (["ann/ps_1_2_final.ipynb", "bo/ps_1_2_final.ipynb"], "is there 2 times"),
        (["ann/ps1.ipynb", "bo/ps1.ipynb", "cy/ps_1_2_final.ipynb"], "most of its notebooks"),
        (["ann_1_5_ps1.ipynb", "Bo_7_assignsubmission_file/ps1.ipynb"], "mixes layouts"),
    ],
)
def test_an_unknown_layout_is_refused_with_the_cause(paths, cause):
    with pytest.raises(CourseError, match=cause):
        vendor_of_download([path.split("/") for path in paths])


def test_no_vendor_is_named_outside_lms():
    named = re.compile("|".join(rf"\b{vendor.name}" for vendor in VENDORS))
    sources = [path for path in (ROOT / "course_lib").rglob("*.py") if path.parent.name != "lms"]
    assert sources and [path for path in sources if named.search(path.read_text("utf-8"))] == []
