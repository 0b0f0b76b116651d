"""What the losses that nodes carry out themselves have in common."""

from testbed.basics import SECOND
from testbed.scenario.model.event import Claim

BOARD_NOTICE_NS = 2 * SECOND


def memory_claim(node: str, most: int, what: str, for_ns: int | None) -> Claim:
    """A loss is in the node's memory from when a board would be told of it, until a second after its end."""
    held_ns = for_ns and BOARD_NOTICE_NS + for_ns + SECOND
    return Claim((what, node), most, held_ns, f"node {node!r} has memory for {most} {what} in any 3 s")
