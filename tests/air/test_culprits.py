"""Who was in a frame's way. One run holds each case, on nodes that hear nothing of the other cases."""

import pytest
from support.probes import arrivals, frames, link, survey

pytestmark = pytest.mark.xdist_group("culprits")


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    def meeting(case, between_db):
        one, two, middle = (f"{case}-{name}" for name in ("one", "two", "middle"))
        return [link(one, middle, 70), link(two, middle, 66), link(one, two, between_db)]

    starts = {"hidden-one": "1ms", "hidden-two": "3ms", "near-one": "1ms", "near-two": "3ms"}
    flows = {name: frames(name, f"{name[:-4]}-middle", every="20ms", start=at) for name, at in starts.items()}
    flows |= {
        "ab": frames("a", "b", every="20ms", start="1ms"),
        "ba": frames("b", "a", every="20ms", start="3ms"),
    }
    flows |= {name: frames(name, f"{name}-peer", every="20ms") for name in ("far", "close", "lossy")}
    wifi = {"channel": 13, "power": "15dBm", "load": "100%"}
    return survey(
        tmp_path_factory.mktemp("culprits"),
        duration="200ms",
        nodes={name: {"channel": 24} for name in ("far", "far-peer", "close", "close-peer")},
        links=[
            *meeting("hidden", 85),
            *meeting("near", 60),
            link("a", "b", 60),
            *(link(name, f"{name}-peer", 80) for name in ("far", "close", "lossy")),
        ],
        flows=flows,
        events=[
            {"name": "office", "wifi": wifi | {"path_loss": {"far-peer": "60dB", "far": "100dB"}}},
            {"wifi": wifi | {"path_loss": {"close-peer": "60dB", "close": "60dB"}}},
            {"name": "wall", "frame_loss": {"between": ["lossy", "lossy-peer"], "rate": "50%"}},
        ],
    )


def blamed(result, sender):
    rows = arrivals(result, sender).query("fate != 'delivered'")
    return set(zip(rows["fate"], rows["culprit"], rows["is_hidden"], strict=True))


@pytest.mark.parametrize(("case", "is_hidden"), [("hidden", True), ("near", False)])
def test_colliding_senders_name_each_other_and_the_frame(result, case, is_hidden):
    one, two = f"{case}-one", f"{case}-two"
    for victim, culprit in ((one, two), (two, one)):
        assert blamed(result, victim) == {("collided", culprit, is_hidden)}
        assert list(arrivals(result, victim)["culprit_frame"]) == list(arrivals(result, culprit)["frame"])


def test_a_receiver_that_sends_is_the_culprit_itself(result):
    for victim, culprit in ("ab", "ba"):
        assert blamed(result, victim) == {("collided", culprit, False)}
        assert list(arrivals(result, victim)["culprit_frame"]) == list(arrivals(result, culprit)["frame"])


def test_an_event_goes_by_its_name_or_else_its_kind(result):
    assert blamed(result, "far") == {("interfered", "office", True)}
    assert blamed(result, "close") == {("interfered", "wifi", False)}
    assert blamed(result, "lossy") == {("injected_loss", "wall", None)}
    assert arrivals(result, "far")["culprit_frame"].isna().all()


def test_a_delivered_frame_has_no_culprit(result):
    delivered = arrivals(result).query("fate == 'delivered'")
    assert len(delivered)
    assert delivered[["culprit", "culprit_frame", "is_hidden"]].isna().all(axis=None)


@pytest.mark.parametrize(
    ("flow", "cause", "culprit"),
    [("hidden-one", "retries", "hidden-two"), ("far", "retries", "office"), ("lossy", "injected", "wall")],
)
def test_a_probes_lost_messages_are_its_failed_frames(result, flow, cause, culprit):
    figures, sent = result.summary["flows"][flow], arrivals(result, flow)
    losses, journeys = (result.table(name).query(f"flow == '{flow}'") for name in ("losses", "journeys"))
    assert figures["lost"][cause] == figures["sent"] - figures["delivered"] == len(losses) > 0
    assert list(losses["frame"]) == list(sent.query("fate != 'delivered'")["frame"])
    assert set(zip(losses["node"], losses["culprit"], strict=True)) == {(flow, culprit)}
    assert list(journeys["frame"]) == list(sent["frame"])
    assert list(journeys.query("not has_arrived")["sequence"]) == list(losses["sequence"])
