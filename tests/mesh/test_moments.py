"""Messages count time as a scenario's events do."""

import pytest
from support.meshes import PAIR

import testbed
from testbed.basics import MILLISECOND, SECOND
from testbed.summary.moments import describe_moment


@pytest.mark.parametrize(
    ("time_ns", "start_ns", "for_logs", "words"),
    [
        (17_500 * MILLISECOND, 15 * SECOND, False, "at 2.500 s"),
        (17_500 * MILLISECOND, 15 * SECOND, True, "at 2.500 s (17.500000 s in the logs and the capture)"),
        (15 * SECOND, 15 * SECOND, False, "at 0.000 s"),
        (SECOND, 0, True, "at 1.000 s"),
        (14 * SECOND, 15 * SECOND, False, "in the warm-up, 14.000 s after power-on"),
        (100_000, None, True, "in the warm-up, 0.000100 s after power-on"),
    ],
)
def test_a_moment_counts_from_the_start_of_measuring(time_ns, start_ns, for_logs, words):
    assert describe_moment(time_ns, start_ns, for_logs=for_logs) == words


def test_a_timeout_and_a_warning_give_the_time_of_the_scenario():
    with testbed.start(PAIR | {"events": [{"at": "1s", "dataset": {"channel": 15}}]}) as mesh:
        with pytest.raises(testbed.Timeout) as timeout:
            mesh.nodes["a"].wait_for("never", timeout="2s")
        assert str(timeout.value).startswith(f"at 2.000 s ({mesh.warmup_s + 2:.6f} s in the logs")
    assert "the `dataset` event at 1.000 s had not taken effect" in mesh.result.summary["warnings"][0]
