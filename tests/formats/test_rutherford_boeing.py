import pytest

from formats.samples import arcs


@pytest.mark.parametrize(
    ("layout", "values"),
    [
        ("(3E10.2)", "  0.15E 01 -0.25E 02  0.50E-01"),
        ("(3D9.2)", " 0.15D 01-0.25D 02 0.50D- 1"),
        ("(3E8.2)", "0.15E  1-.25E+ 20.50E-01"),
        ("(2E10.2)", "  0.15E 01 -0.25E 02\n  0.05E 00"),
    ],
)
def test_an_exponent_may_have_blanks(load, layout, values):
    content = f"Title\n3 1 1 1\nRUA 2 2 3 0\n(3I2) (3I2) {layout}\n 1 3 4\n 1 2 1\n{values}\n"
    assert arcs(load(content).graph) == [(1, 1, 1.5), (1, 2, 0.05), (2, 1, -25)]


def test_bytes_that_are_no_text_among_the_values(refusal):
    head = b"Title\0\1\n3 1 1 1\nRUA 2 2 3 0\n(3I2) (3I2) (3E10.2)\n 1 3 4\n 1 2 1\n"
    assert "line 7" in refusal(head + b"1.5 2.5 3" + b"\xff" * 50 + b"\n")
