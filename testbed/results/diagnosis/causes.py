"""The top cause of a failed expectation, by the family of its figure."""

from collections.abc import Callable
from functools import cached_property, partial

from testbed.results.diagnosis.air import describe_own_retries
from testbed.results.diagnosis.base.records import Records
from testbed.results.diagnosis.base.states import States
from testbed.results.diagnosis.charge import describe_charge
from testbed.results.diagnosis.flow import describe_slower_than, headline
from testbed.results.diagnosis.flow_rows import FlowRows
from testbed.results.diagnosis.lost import by_cause
from testbed.results.diagnosis.mesh import MeshDiagnosis
from testbed.results.diagnosis.node import describe_roles
from testbed.results.diagnosis.throughput import (
    describe_gap,
    describe_goodput,
    describe_resends,
    describe_retries,
    describe_unfinished,
)
from testbed.summary.run import Expectation

_MOST_LOOKUPS = 25  # `*` may reach a thousand members, and each look-up reads the tables
_NATIVE = "ran on the native back end, which knows only the radio's current: run it in Renode"
_ARRIVALS = ("reliability", "delivered", "reached_all")
_RATES = ("goodput_kbps", "delivered_bytes")
_LATENCIES = ("latency_ms", "last_member_ms", "rtt_ms")
_PROGRESS = ("progress", "completed_s")
_RESENDS = ("retransmissions", "segment_loss", "timeouts")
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
                return self._of_flow(
                    expectation, FlowRows(self._records, self._states, flow, member), figure, is_high
                )
            case ["flows", flow, *figure] if flow in summary.flows:
                return self._of_flow(
                    expectation, FlowRows(self._records, self._states, flow), figure, is_high
                )
            case ["nodes", node, "battery_life_days" | "current_ua"] if value is None:
                own = self._records.scenario.nodes.get(node)
                return f"{node} {_NATIVE}" if own and own.backend == "native" else None
            case ["nodes", node, "battery_life_days"] if is_low:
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
            return describe_own_retries(self._records, self._states, node)
        return None

    def _of_flow(
        self, expectation: Expectation, flow: FlowRows, path: list[str], is_high: bool
    ) -> str | None:
        if not (explain := _explainer(expectation, flow, path, is_high)):
            return None
        if self._may_look_up():
            return explain()
        lost = flow.figures.as_dict().get("lost") or {}
        return (
            f"Messages lost, by cause: {by_cause(lost)}"
            if path[0] in (*_ARRIVALS, *_RATES) and flow.missing and lost
            else None
        )

    def _may_look_up(self) -> bool:
        self._lookups += 1
        return self._lookups <= _MOST_LOOKUPS


def _explainer(
    expectation: Expectation, flow: FlowRows, path: list[str], is_high: bool
) -> Callable[[], str | None] | None:
    figure, is_null = path[0], expectation.value is None
    is_behind = (
        is_high
        if figure == "unfinished"
        else figure in _PROGRESS and (is_null or (figure == "progress" and not is_high))
    )
    if (figure in _ARRIVALS and not is_high) or (figure in _LATENCIES and is_null) or is_behind:
        if flow.is_unfinished:
            return partial(describe_unfinished, flow)
        return (lambda: flow.losses.describe_top()) if flow.missing else partial(headline, flow)
    if figure in _RATES and not is_high:
        return partial(describe_goodput, flow)
    if not is_high or expectation.max is None:
        return None
    if figure in ("lost", "queue_drops"):
        cause = path[-1] if figure == "lost" else "source_queue"
        return lambda: flow.losses.where(flow.losses.rows["cause"] == cause).describe_top()
    if figure in _LATENCIES and flow.figures.sent is not None:
        return partial(describe_slower_than, flow, expectation.max)
    if figure == "longest_gap_s":
        return partial(describe_gap, flow)
    if figure in _RESENDS:
        return partial(describe_resends, flow)
    return partial(describe_retries, flow) if figure == "completed_s" else None


def _shortfall(expectation: Expectation) -> float:
    """As a share of the bound."""
    if (value := expectation.value) is None:
        return 1
    bounds = (bound for bound in (expectation.min, expectation.max) if bound is not None)
    return min((abs(value - bound) / (abs(bound) or 1) for bound in bounds), default=0)
