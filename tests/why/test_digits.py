import pytest
from support.made_up import call, make_run

from testbed.summary.run import Expectation


@pytest.mark.parametrize(
    ("value", "bounds", "text"),
    [
        (23.8033, (None, 23.8), "is 23.8033, and should be at most 23.8"),
        (23.8000004, (None, 23.8), "is 23.8000004, and should be at most 23.8"),
        (0.99999996, (1, None), "is 0.99999996, and should be at least 1"),
        (1234567.2, (None, 1234567), "is 1234567.2, and should be at most 1234567"),
        (0.1234567, (0.12345678, 1), "is 0.1234567, and should be at least 0.12345678 and at most 1"),
        (1 / 3, (0.5, None), "is 0.333333, and should be at least 0.5"),
    ],
)
def test_a_value_shows_on_which_side_of_its_bound_it_lies(value, bounds, text):
    assert (
        Expectation(key="x", value=value, min=bounds[0], max=bounds[1], passed=False).describe()
        == f"x {text}"
    )


@pytest.mark.parametrize(
    ("goodput_kbps", "status", "change"), [(94.996, 1, "-5.004%"), (95.004, 0, "-4.996%"), (90, 1, "-10.0%")]
)
def test_so_does_a_change_at_the_gate(tmp_path, goodput_kbps, status, change):
    done = call(
        "compare", "--check", make_run(tmp_path / "old", 100), make_run(tmp_path / "new", goodput_kbps)
    )
    assert done[0] == status
    assert f"({change}), and may drop by 5%" in done[1]
