"""The top cause of a failed expectation, by the family of its figure."""

from functools import cached_property

from testbed.results.diagnosis.air import worst_links
from testbed.results.diagnosis.charge import describe_charge
from testbed.results.diagnosis.flow import FlowDiagnosis
from testbed.results.diagnosis.lost import by_cause
from testbed.results.diagnosis.mesh import MeshDiagnosis
from testbed.results.diagnosis.node import describe_roles
from testbed.results.diagnosis.records import Records
from testbed.results.diagnosis.states import States
from testbed.summary.flows import MemberFigures
from testbed.summary.run import Expectation

_MOST_LOOKUPS = 25  # `*` may reach a thousand members, and each look-up reads the tables
_ARRIVALS = ("reliability", "delivered", "reached_all")
_RATES = ("goodput_kbps", "delivered_bytes")
_LATENCIES = ("latency_ms", "last_member_ms", "rtt_ms")
_CURRENTS = ("current_ua", "charge_uc")
_RADIO_USE = ("radio_current_ua", "radio_duty_cycle")


class Causes:
    """A figure that is better than its bound has no cause, such as a latency under its `min`."""

    def __init__(self, records: Records, states: States) -> None:
        self._records = records
        self._states = states
        self._lookups = 0

    def of_missed(self) -> list[tuple[Expectation, str | None]]:
        """The furthest from its bound first, and a group's members last."""
        missed = [each for each in self._records.summary.missed if each.cause is None]
        missed.sort(key=lambda each: (".members." in each.key, -_shortfall(each)))
        return [(each, (cause := self._cause(each)) and f"{cause}.") for each in missed]

    @cached_property
    def _mesh(self) -> MeshDiagnosis:
        return MeshDiagnosis(self._records, self._states)

    def _cause(self, expectation: Expectation) -> str | None:
        summary, value = self._records.summary, expectation.value
        is_low = value is None or (expectation.min is not None and value < expectation.min)
        is_high = value is not None and not is_low
        match expectation.key.split("."):
            case ["flows", flow, "members", member, *figure] if flow in summary.flows:
                return self._of_flow(expectation, flow, member, figure, is_high)
            case ["flows", flow, *figure] if flow in summary.flows:
                return self._of_flow(expectation, flow, None, figure, is_high)
            case ["nodes", node, "battery_life_days"] if is_low and value is not None:
                return describe_charge(summary, node)
            case ["nodes", node, figure, *_] if is_high:
                return self._of_node(node, figure)
            case ["mesh", "most_partitions"] if is_high:
                return self._mesh.split()
            case ["mesh", "leaderless_s"] if is_high:
                return self._mesh.leaderless()
            case ["mesh", "heal_s"] if is_high or value is None:
                return next(iter(self._mesh.breaks()), None)
        return None

    def _of_node(self, node: str, figure: str) -> str | None:
        if figure in (*_CURRENTS, *_RADIO_USE):
            return describe_charge(self._records.summary, node, of_radio_work=figure in _RADIO_USE)
        if figure in ("role_changes", "parent_changes") and self._may_look_up():
            return describe_roles(self._records, self._states, node)
        if figure == "link_retries" and self._may_look_up():
            links = worst_links(self._records, self._states, node, 1)
            return links.sentences[0].removesuffix(".") if links["links"]["failed"].any() else None
        return None

    def _of_flow(
        self, expectation: Expectation, name: str, member: str | None, path: list[str], is_high: bool
    ) -> str | None:
        flow, figure = FlowDiagnosis(self._records, self._states, name, member), path[0]
        lacks_latency = figure in _LATENCIES and expectation.value is None
        if (figure in _ARRIVALS and not is_high) or lacks_latency:
            if not flow.missing:
                return flow.headline() if figure in _ARRIVALS else None
            return flow.top_loss() if self._may_look_up() else _counted_causes(flow.figures)
        if figure in ("lost", "queue_drops") and is_high:
            cause = "source_queue" if figure == "queue_drops" else path[-1]
            return flow.top_loss(cause) if self._may_look_up() else None
        if figure in _RATES and not is_high:
            return flow.goodput() if self._may_look_up() else _counted_causes(flow.figures)
        if figure == "rtt_ms" and flow.figures.sent is None and is_high and self._may_look_up():
            return next(iter(flow.stream()), None)
        if figure in _LATENCIES and is_high and expectation.max is not None and self._may_look_up():
            return flow.slower_than(expectation.max)
        if figure == "longest_gap_s" and is_high and self._may_look_up():
            return flow.gap()
        is_behind = (
            is_high if figure == "unfinished" else figure in ("progress", "completed_s") and not is_high
        )
        if is_behind and (flow.figures.unfinished or flow.missing) and self._may_look_up():
            return flow.unfinished()
        if (
            figure in ("retransmissions", "segment_loss", "timeouts", "completed_s")
            and is_high
            and self._may_look_up()
        ):
            return next(iter(flow.stream()), None)
        return None

    def _may_look_up(self) -> bool:
        self._lookups += 1
        return self._lookups <= _MOST_LOOKUPS


def _counted_causes(figures: MemberFigures) -> str | None:
    lost = figures.as_dict().get("lost") or {}
    return f"Messages lost: {by_cause(lost)}" if any(lost.values()) else None


def _shortfall(expectation: Expectation) -> float:
    """As a share of the bound."""
    if (value := expectation.value) is None:
        return 1
    bounds = (bound for bound in (expectation.min, expectation.max) if bound is not None)
    return min((abs(value - bound) / (abs(bound) or 1) for bound in bounds), default=0)
