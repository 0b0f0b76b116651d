"""Routes name nodes, though Thread knows only router IDs."""

import pytest

from testbed.mesh.routes.thread_places import ThreadPlaces, ThreadState
from testbed.wire.console import ThreadRole
from testbed.wire.routes import RouterRoute


@pytest.fixture
def tell():
    """A router's news goes in, and the routes of each node that it concerns come out."""
    places = ThreadPlaces({9 << 10: "foreign"}.get)

    def tell(name, router_id, partition=1, neighbours=()):
        routes = b"".join(RouterRoute(each, each, 1).pack() for each in neighbours)
        state = ThreadState(ThreadRole.ROUTER, router_id << 10, partition, None, routes)
        return {node: list(known) for node, _, known in places.take(name, state)}

    return tell


def test_the_same_id_in_two_partitions(tell):
    tell("a", 5, partition=1)
    tell("b", 5, partition=2)
    assert tell("x", 1, partition=1, neighbours=[5]) == {"x": ["a"]}
    assert tell("y", 1, partition=2, neighbours=[5]) == {"y": ["b"]}


def test_an_id_that_is_used_again(tell):
    tell("a", 5)
    assert tell("x", 1, neighbours=[5]) == {"x": ["a"]}
    assert tell("b", 5)["x"] == ["b"]


def test_a_route_to_an_old_id_does_not_reach_a_node_with_a_new_one(tell):
    tell("a", 5)
    tell("x", 1, neighbours=[5])
    assert tell("a", 6)["x"] == []


def test_a_route_waits_for_its_target_to_say_who_it_is(tell):
    assert tell("x", 1, neighbours=[5, 9]) == {"x": ["foreign"]}
    assert tell("a", 5)["x"] == ["a", "foreign"]
