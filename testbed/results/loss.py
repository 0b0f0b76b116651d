"""Where and why a message ended."""

from typing import NamedTuple


class Loss(NamedTuple):
    """A row of `losses`, without its message."""

    time_ns: int
    node: str
    cause: str
    detail: str | None = None
    is_reply: bool = False
    next_node: str | None = None
    attempts: int | None = None
    frame: int | None = None
    fate: str | None = None
    culprit: str | None = None
    is_hidden: bool | None = None
