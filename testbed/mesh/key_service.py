"""A run's JEDI authority: it makes the grants, provides the sensors, and has the server send revocations.

Its keys follow from the scenario's seed, so they are for experiments only.
"""

from collections.abc import Sequence
from random import Random

from testbed.basics import MICROSECOND, MILLISECOND, SECOND
from testbed.mesh.flows.member import FlowMember
from testbed.mesh.flows.stats import Window
from testbed.mesh.sealed_stream import SealedStream
from testbed.scenario.events.kinds.revoke import Revoke
from testbed.scenario.jedi import allot_leaves, parent_of
from testbed.scenario.model import Periodic, Scenario, Sealing
from testbed.schemes.jedi.crypto import KeyStore, hour_of, revocation_list
from testbed.simulation.identity import derive
from testbed.wire import console

_PIECE_BYTES = 800
_NOTICE_NS = 2 * SECOND
_TRAVEL_NS = 60 * SECOND  # what a signed reading may take, besides waiting for its batch
_MOST_INTERVALS = 4000


class KeyService:
    def __init__(self, scenario: Scenario, members: Sequence[FlowMember]) -> None:
        self._scenario = scenario
        self._sensors = [(member, member.flow.jedi) for member in members if member.flow.jedi]
        self._revocations = sorted(
            (e.at_ns, e.action.grant) for e in scenario.events if isinstance(e.action, Revoke)
        )
        depth, self._leaves = allot_leaves(scenario.jedi) if self._revocations else (0, {})
        self._authority = KeyStore.new_authority(depth, Random(derive(scenario.seed, "authority")).randbytes)
        self._shared_key = derive(scenario.seed, "shared key", size_bytes=16).to_bytes(16)
        self._first_hour = hour_of(scenario.clock)
        self._phase_ns = scenario.rotation_phase_ns
        principals = self._grant_all()
        for member, sealing in self._sensors:
            if sealing.aes_only:
                member.sealed = SealedStream(self._shared_key, {}, is_signed=False)
            else:
                member.sealed = SealedStream(self._authority, principals, sealing.sign)

    def give_commands(self, now_ns: int) -> None:
        for member, sealing in self._sensors:
            sensor, window = member.source, member.window
            if sensor.has_booted and not sensor.has("keys"):
                self._provide(member, sealing, now_ns)
            if window and sensor.has_booted and not sensor.has("rotations"):
                sensor.give("rotations", self._rotations(member, window, now_ns))
            for at_ns, grant in self._revocations if window and not sealing.aes_only else ():
                if (
                    window
                    and window.start_ns + at_ns <= now_ns + _NOTICE_NS
                    and member.target.has(member.number)
                ):
                    at_us = member.target.console.node_time_us(window.start_ns + at_ns)
                    member.target.give(
                        (member.number, grant), console.SendNote(member.number, at_us, self._list([grant]))
                    )

    def _grant_all(self) -> dict[str, list[KeyStore]]:
        jedi = self._scenario.jedi
        stores: dict[str, KeyStore] = {}
        principals: dict[str, list[KeyStore]] = {grant.to: [] for grant in jedi.grants}
        for grant in jedi.grants:
            parent = parent_of(grant, jedi.grants)
            hours = None
            if grant.until_ns is not None:
                hours = range(
                    self._first_hour, self._first_hour + (grant.until_ns + self._phase_ns) // jedi.rotation_ns
                )
            if hours == range(0) or (parent and parent.name not in stores):
                continue  # it ends within the first rotation, so it holds no key
            stores[grant.name] = (stores[parent.name] if parent else self._authority).delegate(
                grant.uri,
                hours,
                leaves=self._leaves.get(grant.name),
                entropy=Random(derive(self._scenario.seed, "grant", grant.name)).randbytes,
            )
            principals[grant.to].append(stores[grant.name])
        return principals

    def _list(self, grants: Sequence[str]) -> bytes:
        return revocation_list([self._leaves[name] for name in grants], self._authority.params.tree_depth)

    def _provide(self, member: FlowMember, sealing: Sealing, now_ns: int) -> None:
        """What a real sensor would have in its flash, the revocations so far included."""
        parts = [self._shared_key]
        if not sealing.aes_only:
            past = [
                name
                for at_ns, name in self._revocations
                if member.window and member.window.start_ns + at_ns <= now_ns
            ]
            key = b""
            if sealing.sign:
                entropy = Random(derive(self._scenario.seed, "signing key", member.source.name)).randbytes
                key = self._authority.sensor_signing_key(sealing.uri, self._first_hour, entropy)
            traffic = member.flow.traffic
            assert isinstance(traffic, Periodic)
            interval_ns = max(
                (traffic.batch - 1) * traffic.every_ns + _TRAVEL_NS,
                self._scenario.jedi.rotation_ns // _MOST_INTERVALS,
            )
            interval = min(interval_ns // MILLISECOND, 2**32 - 1).to_bytes(4, "little")
            parts = [
                key,
                sealing.uri.encode(),
                self._authority.params.encoded,
                self._list(past) if past else b"",
                interval,
            ]
        data = b"".join(len(part).to_bytes(2, "little") + part for part in parts)
        for offset in range(0, len(data), _PIECE_BYTES):
            member.source.give(
                ("provide", offset), console.Provide(offset, data[offset : offset + _PIECE_BYTES])
            )
        member.source.give(
            "keys", console.LoadKeys(len(data), sealing.overhead_bytes, member.source.boots, b"jedi")
        )

    def _rotations(self, member: FlowMember, window: Window, now_ns: int) -> console.StartRotations:
        rotation_ns, clock = self._scenario.jedi.rotation_ns, member.source.console
        origin_ns = window.start_ns - self._phase_ns
        passed = (max(now_ns, member.start_ns) - origin_ns) // rotation_ns
        assert clock.boot_ns is not None
        assert member.flow.jedi
        return console.StartRotations(
            flow=member.number,
            number=self._first_hour + passed,
            start_us=clock.node_time_us(member.start_ns),
            next_us=clock.node_time_us(origin_ns + (passed + 1) * rotation_ns),
            rotation_us=0 if member.flow.jedi.aes_only else rotation_ns // MICROSECOND,
            clock_offset_ms=max(0, clock.boot_ns // MILLISECOND),
        )
