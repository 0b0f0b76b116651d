"""The revocation tree. A grant owns a range of its leaves."""

from collections.abc import Iterator
from typing import NamedTuple

from testbed.schemes.jedi.crypto.errors import JediError

MAX_TREE_DEPTH = 16


class Subtree(NamedTuple):
    """The leaves whose numbers start with the `depth` bits of `prefix`."""

    depth: int = 0
    prefix: int = 0

    def contains(self, other: "Subtree") -> bool:
        return self.depth <= other.depth and other.prefix >> (other.depth - self.depth) == self.prefix

    def ancestors(self) -> list["Subtree"]:
        return [Subtree(depth, self.prefix >> (self.depth - depth)) for depth in range(self.depth)]

    def leaves(self, tree_depth: int) -> range:
        height = tree_depth - self.depth
        return range(self.prefix << height, (self.prefix + 1) << height)

    def fits(self, tree_depth: int) -> bool:
        return 0 <= self.depth <= tree_depth and 0 <= self.prefix < 1 << self.depth


WHOLE_TREE = Subtree()


def format_leaves(leaves: range) -> str:
    return f"{leaves.start}-{leaves.stop - 1}"


def check_leaves(leaves: range, tree_depth: int) -> None:
    if leaves.step != 1 or not 0 <= leaves.start < leaves.stop <= 1 << tree_depth:
        whole = format_leaves(WHOLE_TREE.leaves(tree_depth))
        raise JediError(f"{format_leaves(leaves)} is no range of the revocation tree's leaves, {whole}")


def cover(leaves: range, tree_depth: int, top: Subtree = WHOLE_TREE) -> Iterator[Subtree]:
    """The fewest subtrees that make up exactly these leaves."""
    below = top.leaves(tree_depth)
    if leaves.start <= below.start and below.stop <= leaves.stop:
        yield top
    elif leaves.start < below.stop and below.start < leaves.stop:
        for turn in (0, 1):
            yield from cover(leaves, tree_depth, Subtree(top.depth + 1, 2 * top.prefix + turn))
