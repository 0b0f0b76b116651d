"""Serves the members of a group a few at a time, as a provider of updates does."""

from collections import deque
from collections.abc import Sequence

from testbed.mesh.flows.groups.transfer import TransferMember


class Turns:
    def __init__(self, members: Sequence[TransferMember], at_once: int) -> None:
        self._served = {1 + member.number: member for member in members[:at_once]}  # by their turn
        self._waiting = deque(members[at_once:])
        for turn, member in self._served.items():
            member.begin_turn(turn, 0)
        for member in self._waiting:
            member.awaits_turn = True

    @property
    def has_waiting(self) -> bool:
        return bool(self._waiting)

    def hand_on(self, now_ns: int) -> bool:
        """A member that does not answer goes to the end of the line. Returns whether a turn has begun."""
        has_begun = False
        for turn, member in self._served.items():
            if self._waiting and (member.is_done or member.is_stuck(now_ns)):
                self._served[turn] = self._waiting.popleft()
                self._served[turn].begin_turn(turn, now_ns)
                has_begun = True
                if not member.is_done:
                    member.awaits_turn = True
                    self._waiting.append(member)
        return has_begun
