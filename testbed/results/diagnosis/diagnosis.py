"""The questions that can be put to a run."""

from collections.abc import Sequence
from pathlib import Path

from testbed.errors import InputError
from testbed.results.diagnosis.air import explain_link, worst_links
from testbed.results.diagnosis.base.explanation import Explanation
from testbed.results.diagnosis.base.records import Records
from testbed.results.diagnosis.base.states import States
from testbed.results.diagnosis.base.words import counted, length, moment, percent, some_of
from testbed.results.diagnosis.causes import Causes
from testbed.results.diagnosis.charge import describe_charge
from testbed.results.diagnosis.flow import explain_flow, headline, slowest
from testbed.results.diagnosis.flow_rows import FlowRows
from testbed.results.diagnosis.lost import Losses
from testbed.results.diagnosis.mesh import MeshDiagnosis
from testbed.results.diagnosis.message import explain_message
from testbed.results.diagnosis.node import explain_node
from testbed.results.diagnosis.throughput import describe_goodput
from testbed.results.reading import read_summary
from testbed.scenario.model import SERVER, Scenario
from testbed.scenario.syntax.spelling import unknown
from testbed.summary.digits import written
from testbed.summary.run import Status, Summary

_SHOWN = 3
_BREAKS_SHOWN = 2


class Diagnosis:
    """Each answer is an Explanation. An unknown name raises InputError."""

    def __init__(
        self, folder: Path, summary: Summary | None = None, scenario: Scenario | None = None
    ) -> None:
        self._summary = summary or read_summary(folder)
        self._records = Records(folder, self._summary, scenario)
        self._states = States(self._records)
        self.start_s = self._records.start_s  # of measuring, from power-on

    def ask(
        self, nodes: Sequence[str], flow: str | None, message: int | None, member: str | None
    ) -> Explanation:
        """By the arguments of `testbed why`."""
        if len(nodes) > 2 or (nodes and flow is not None):
            raise InputError("ask about one thing: a node, the link between two nodes, or a flow")
        if flow is not None:
            return self.flow(flow, member) if message is None else self.message(flow, message, member)
        if message is not None or member is not None:
            raise InputError(f"name the flow too, of: {some_of(self._summary.flows or ['none'])}")
        if len(nodes) == 2:
            return self.link(*nodes)
        return self.node(nodes[0]) if nodes else self.findings()

    def findings(self) -> Explanation:
        """The run's few main ones."""
        summary, answer = self._summary, self._caveats()
        if summary.error:
            answer.say(f"The run failed: {summary.error.removesuffix('.')}.")
        for expectation in summary.missed[:_SHOWN]:
            cause = f"; {expectation.cause}" if expectation.cause else "."
            answer.say(f"Failed: {expectation.describe(with_cause=False)}{cause}")
        if len(summary.missed) > _SHOWN:
            answer.say(f"{counted(len(summary.missed) - _SHOWN, 'more expectation')} failed.")
        found = self._lost_anywhere().state(*self._mesh_and_flows())
        told = " ".join(expectation.cause or "" for expectation in summary.missed[:_SHOWN])
        found.sentences = [each for each in found.sentences if each.split("; ", 1)[-1] not in told]
        if not self._records.has("losses") or not summary.flows:
            found.add(worst_links(self._records, self._states, None, 1))
        return answer.add(found) if answer.sentences or found.sentences else answer.say("Nothing stands out.")

    def flow(self, name: str, member: str | None = None) -> Explanation:
        """`member` is one source or target of a group's flow."""
        member = self._member(name, member)
        return self._caveats().add(explain_flow(FlowRows(self._records, self._states, name, member)))

    def message(self, flow: str, sequence: int, member: str | None = None) -> Explanation:
        member = self._member(flow, member)
        if isinstance(sequence, str) or sequence % 1 != 0:  # pandas makes floats of numbers
            raise InputError(f"a message is named by its whole number, and not by {sequence!r}")
        sequence = int(sequence)
        return self._caveats().add(
            explain_message(FlowRows(self._records, self._states, flow, member), sequence)
        )

    def node(self, name: str) -> Explanation:
        self._check_node(name)
        return self._caveats().add(explain_node(self._records, self._states, name))

    def link(self, one: str, other: str) -> Explanation:
        self._check_node(one)
        self._check_node(other)
        if one == other:
            raise InputError(f"a link has two ends: name another node, or {one} alone")
        return self._caveats(is_of_link=True).add(explain_link(self._records, self._states, one, other))

    def add_causes(self) -> None:
        """To the summary's failed expectations."""
        for expectation, cause in Causes(self._records, self._states).of_missed():
            expectation.cause = cause

    @property
    def clock(self) -> str:
        """How the sentences' times count."""
        if not self._records.has_measured:
            return "Times count from power-on, since measuring had not begun."
        start = moment(self.start_s, 3)
        return f"Times count from the start of measuring, which is {start} in the logs and the capture."

    def _caveats(self, *, is_of_link: bool = False) -> Explanation:
        summary, answer = self._summary, Explanation()
        if not summary.is_complete:
            how = {Status.RUNNING: "is still going", Status.FAILED: "failed"}.get(
                summary.status, "was interrupted"
            )
            reach = (
                f"its first {moment(summary.simulated_s)}"
                if summary.simulated_s
                else "only a part of its warm-up"
            )
            answer.say(f"The run {how}, so this covers {reach}.")
        if not self._records.has("losses"):
            lacking = (
                "who was in a frame's way"
                if is_of_link
                else "where a message was lost or waited, how the routes changed, or where the charge went"
            )
            answer.say(
                f"An earlier version wrote this folder, so it cannot tell {lacking}. "
                f"Run its scenario.yaml again for that."
            )
        return answer

    def _lost_anywhere(self) -> Explanation:
        counted_flows = {n: f for n, f in self._summary.flows.items() if f.sent and f.delivered is not None}
        missing = {n: (f.sent or 0) - (f.delivered or 0) for n, f in counted_flows.items()}
        sent, total = sum(f.sent or 0 for f in counted_flows.values()), sum(missing.values())
        if not total:
            return Explanation([f"All {counted(sent, 'message')} arrived."] if sent else [])
        losses = Losses(self._records, self._states, self._records.rows("losses"))
        flows = sorted((name for name in missing if missing[name]), key=lambda name: -missing[name])
        verb = "were lost" if self._summary.is_complete else "were lost or had yet to arrive"
        causes = losses.causes_of(total)
        lead = f"{total:,} of {counted(sent, 'message')} ({percent(total, sent)}) {verb}"
        lead += f", in {some_of(flows)}{causes}."
        places = losses.places(_SHOWN) if len(losses.rows) else ()
        return Explanation(
            [lead, *(f"{losses.describe(place)}." for place in places)], {"losses": losses.rows}
        )

    def _mesh_and_flows(self) -> list[str]:
        summary = self._summary
        parts: list[str | None] = [*MeshDiagnosis(self._records, self._states).breaks()[:_BREAKS_SHOWN]]
        if streams := [n for n, f in summary.flows.items() if f.sent is None and f.goodput_kbps is not None]:
            name = min(streams, key=lambda name: summary.flows[name].goodput_kbps or 0)
            flow = FlowRows(self._records, self._states, name)
            parts += [headline(flow), describe_goodput(flow)]
        tails_ms = {
            n: f.latency_ms.p95 for n, f in summary.flows.items() if f.latency_ms and f.latency_ms.p95
        }
        if tails_ms:
            name = max(tails_ms, key=lambda name: tails_ms[name])
            flow = FlowRows(self._records, self._states, name)
            slow = flow.waits(slowest(flow))
            waits = None if slow.is_plain else next(iter(slow.describe(1)), None)
            lead = f"In flow {name}" + ", the slowest" * (len(tails_ms) > 1)
            lead += f", 95% of the deliveries took {length(tails_ms[name])} or less"
            parts.append(f"{lead}; for the longest ones, {waits}" if waits else lead)
        lives = {
            name: node.battery_life_days for name, node in summary.nodes.items() if node.battery_life_days
        }
        if lives:
            name = min(lives, key=lambda name: lives[name])
            parts += [
                f"The first battery to run out is that of {name}, after {written(lives[name], 3)} days",
                describe_charge(summary, name),
            ]
        return [part for part in parts if part]

    def _member(self, flow: str, member: str | None) -> str | None:
        """None for the end that all of the flow's messages have."""
        if flow not in self._summary.flows:
            raise InputError(unknown("flow", flow, self._summary.flows))
        members = self._summary.flows[flow].members or {}
        if member is None or member in members:
            return member
        ends = dict.fromkeys(end for pair in self._records.scenario.flows[flow].ends.values() for end in pair)
        if member not in ends:
            raise InputError(f"flow {flow}: {unknown('member', member, members or ends)}")
        return None

    def _check_node(self, name: str) -> None:
        if name in self._summary.nodes:
            return
        if name in self._summary.flows:
            raise InputError(
                f"{name} is a flow and not a node: ask with --flow {name}, or in Python flow={name!r}"
            )
        if name == SERVER:
            raise InputError(
                "the server is no node of the mesh: ask about one of its flows, or a border router"
            )
        raise InputError(unknown("node", name, self._summary.nodes))
