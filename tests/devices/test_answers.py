"""Which change of an LED answers which press."""

import pytest

from testbed.mesh.nodes.answers import pair


@pytest.mark.parametrize(
    ("changes", "delays"),
    [
        pytest.param([101, 202, 303], [1, 2, 3], id="toggles"),
        pytest.param([101, 303], [1, 3], id="a lost press shifts nothing"),
        pytest.param([350, 351, 352], [250, 151, 52], id="a sleepy lamp answers all at once"),
        pytest.param([101, 121, 303, 323], [1, 3], id="lit while pressed, with one lost"),
        pytest.param([50, 60, 70, 350, 351], [150, 51], id="changes before the first press"),
        pytest.param([101, 1301], [1], id="too late"),
        pytest.param([], [], id="dark"),
    ],
)
def test_presses_at_100_200_and_300(changes, delays):
    assert [answer - press for press, answer in pair([100, 200, 300], changes, 1000)] == delays
