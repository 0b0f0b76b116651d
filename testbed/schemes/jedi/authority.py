"""A run's JEDI authority: it makes the grants, provides the sensors, and has the server send revocations."""

from collections.abc import Sequence
from functools import cached_property

from testbed.basics import MILLISECOND, SECOND
from testbed.errors import RunError
from testbed.scenario.model import Flow, Periodic, Scenario
from testbed.schemes.jedi.crypto import KeyStore, revocation_list
from testbed.schemes.jedi.grants import allot_leaves, parent_of
from testbed.schemes.jedi.keys import Jedi, JediSealing
from testbed.schemes.jedi.readers import JediReaders
from testbed.schemes.scheme import Announce, Authority
from testbed.simulation.identity import derive

_TRAVEL_NS = 60 * SECOND  # what a signed reading may take, besides waiting for its batch
_MOST_INTERVALS = 4000


class JediAuthority(Authority[Jedi, JediSealing]):
    def __init__(self, scenario: Scenario, settings: Jedi, announce: Announce) -> None:
        super().__init__(scenario, settings, announce)
        self._rotations = settings.rotations(scenario.clock)
        self._shared_key = derive(scenario.seed, "shared key", size_bytes=16).to_bytes(16)
        self._revoked: list[range] = []
        # A tree makes each sensor's boot longer. Under an open end, a script may revoke at any time.
        may_revoke = scenario.open_end or any(event.action.kind == "revoke" for event in scenario.events)
        self._depth, self._leaves = (
            allot_leaves(settings.grants) if may_revoke and settings.grants else (0, {})
        )

    def sensor_keys(self, sensor: str, flow: Flow, sealing: JediSealing) -> Sequence[bytes]:
        """In the order of nodes/schemes/jedi/node/scheme.c."""
        if sealing.aes_only:
            return [self._shared_key]
        signing_key = b""
        if sealing.sign:
            hour, entropy = self._rotations.first_number, self.entropy("signing key", sensor)
            signing_key = self._master.sensor_signing_key(sealing.uri, hour, entropy)
        revoked = revocation_list(self._revoked, self._depth) if self._revoked else b""
        interval_ms = self._interval_ms(flow).to_bytes(4, "little")
        return [signing_key, sealing.uri.encode(), self._master.params.encoded, revoked, interval_ms]

    def readers(self, sensor: str, sealing: JediSealing) -> JediReaders:
        if sealing.aes_only:
            return JediReaders(self._shared_key, {}, is_signed=False)
        return JediReaders(self._master, self._principals, is_signed=sealing.sign)

    def revoke(self, grant: str, time_ns: int) -> None:
        if grant not in self._leaves:
            raise RunError("revoke: the run began without a revocation or an open end, so it has no tree")
        self._revoked.append(self._leaves[grant])
        news = revocation_list([self._leaves[grant]], self._depth)
        self.announce(time_ns, lambda sealing: b"" if sealing.aes_only else news)

    @cached_property
    def _master(self) -> KeyStore:
        return KeyStore.new_authority(self._depth, self.entropy("authority"))

    @cached_property
    def _principals(self) -> dict[str, list[KeyStore]]:
        grants, rotations = self.settings.grants, self._rotations
        stores: dict[str, KeyStore] = {}
        principals: dict[str, list[KeyStore]] = {grant.to: [] for grant in grants}
        for grant in grants:
            parent = parent_of(grant, grants)
            hours = None
            if grant.until_ns is not None:
                count = (grant.until_ns + rotations.phase_ns) // rotations.period_ns
                hours = range(rotations.first_number, rotations.first_number + count)
            if hours == range(0) or (parent and parent.name not in stores):
                continue  # it ends within the first rotation, so it holds no key
            stores[grant.name] = (stores[parent.name] if parent else self._master).delegate(
                grant.uri,
                hours,
                leaves=self._leaves.get(grant.name),
                entropy=self.entropy("grant", grant.name),
            )
            principals[grant.to].append(stores[grant.name])
        return principals

    def _interval_ms(self, flow: Flow) -> int:
        """Of the hash chain."""
        assert isinstance(flow.traffic, Periodic)
        latency_ns = (flow.traffic.batch - 1) * flow.traffic.every_ns + _TRAVEL_NS
        return min(max(latency_ns, self._rotations.period_ns // _MOST_INTERVALS) // MILLISECOND, 2**32 - 1)
