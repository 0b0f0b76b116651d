"""The numbers that a scenario's summary.json will hold, and the key paths that reach them."""

from dataclasses import dataclass, field

from testbed.scenario.model import Scenario
from testbed.scenario.syntax.origins import KeyPath
from testbed.scenario.syntax.spelling import unknown

RUN_FIGURES = (
    "format",
    "seed",
    "simulated_s",
    "wall_s",
    "warmup_s",
    "warmup_wall_s",
    "startup_s",
    "fairness",
)
FLOW_FIGURES = (
    "goodput_kbps",
    "delivered_bytes",
    "sent",
    "delivered",
    "reliability",
    "hops",
    "retransmissions",
    "segment_loss",
    "rtt_ms",
    "longest_gap_s",
    "timeouts",
    "fast_retransmissions",
    "queue_drops",
    "reconnections",
    "fairness",
)
LATENCY_FIGURES = ("median", "p25", "p75", "p95")
NODE_FIGURES = (
    "radio_duty_cycle",
    "cpu_duty_cycle",
    "current_ua",
    "battery_life_days",
    "joined_s",
    "radio_current_ua",
    "link_retries",
    "queue_drops",
    "role_changes",
    "parent_changes",
    "flash_bytes",
    "peak_ram_bytes",
)
SEALED_FIGURES = ("rotations", "ciphertexts", "key_bytes")
READER_FIGURES = ("decrypted", "refused", "authentic", "last_decrypted_s")
SHARES = ("reliability", "segment_loss", "radio_duty_cycle", "cpu_duty_cycle")


@dataclass(frozen=True)
class Figures:
    """One level of the summary. A level with no `kind` is a number."""

    kind: str = ""  # what messages call its keys
    below: "dict[str, Figures]" = field(default_factory=dict)

    def expand(self, pattern: KeyPath, above: KeyPath = ()) -> list[KeyPath]:
        """The numbers that a pattern reaches. Raises ValueError, with the cause, if there are none."""
        if not pattern:
            if self.kind:
                example = ".".join((*above, next(iter(self.below), "NAME")))
                raise ValueError(
                    f"{'.'.join(above)} is not a number; go on with a {self.kind}, as in {example}"
                )
            return [above]
        if not self.kind:
            raise ValueError(f"{'.'.join(above)} is a number, and has no {pattern[0]!r} below it")
        key, rest = pattern[0], pattern[1:]
        if key in self.below:
            return self.below[key].expand(rest, (*above, key))
        if key == "members":
            raise ValueError("only a flow whose `from` or `to` is a group has members")
        if key != "*":
            raise ValueError(unknown(self.kind, key, self.below))
        found = []
        causes = []
        # If any level has the next key, the others' complaints about it would hide the real mistake.
        levels = {name: level for name, level in self.below.items() if rest and rest[0] in level.below}
        for name, level in (levels or self.below).items():
            try:
                found += level.expand(rest, (*above, name))
            except ValueError as error:
                causes.append(str(error))
        if not found:
            raise ValueError(causes[0] if causes else f"* matches nothing: there is no {self.kind}")
        return found


def _numbers(names: tuple[str, ...], **levels: Figures) -> Figures:
    return Figures("figure", dict.fromkeys(names, Figures()) | levels)


def summary_figures(scenario: Scenario) -> Figures:
    reader = _numbers(READER_FIGURES)
    readers = Figures("principal", {grant.to: reader for grant in scenario.jedi.grants})
    plain = _numbers(FLOW_FIGURES, latency_ms=_numbers(LATENCY_FIGURES))
    sealed = _numbers(SEALED_FIGURES, **plain.below, readers=readers)
    flows = {}
    for name, flow in scenario.flows.items():
        flows[name] = single = sealed if flow.jedi else plain
        if flow.has_members:
            flows[name] = _numbers(
                (), **single.below, members=Figures("member", dict.fromkeys(flow.ends, single))
            )
    nodes = dict.fromkeys(scenario.nodes, _numbers(NODE_FIGURES))
    return _numbers(
        RUN_FIGURES,
        lag_ms=_numbers(("mean", "max")),
        flows=Figures("flow", flows),
        nodes=Figures("node", nodes),
    )
