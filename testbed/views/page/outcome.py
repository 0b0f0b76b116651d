"""What the first screen says: what was run, and how it came out."""

from collections import Counter
from typing import Any

from testbed.scenario.model import Scenario
from testbed.summary.charge import describe_part
from testbed.summary.flows import MemberFigures
from testbed.summary.run import Status, Summary
from testbed.views.page.messages import Heading

_BACKENDS = {"native": "native", "renode": "in Renode", "board": "on boards"}
_MOST_MEMBERS = 1_000
_MEMBER_FIGURES = {"goodput_kbps", "sent", "delivered", "reliability", "latency_ms", "hops"}


def facts(scenario: Scenario) -> list[str]:
    """The nodes and their back ends, and the channel."""
    nodes = scenario.nodes.values()
    backends = Counter(_BACKENDS[node.backend] for node in nodes).most_common()
    where = ", ".join(f"{count:,} {words}" if len(backends) > 1 else words for words, count in backends)
    channels = sorted({node.channel for node in nodes})
    networks = f" in {len(scenario.networks)} networks" * (len(scenario.networks) > 1)
    return [
        f"{len(nodes):,} node{'s' * (len(nodes) != 1)}{networks}: {where}",
        f"channel{'s' * (len(channels) > 1)} {', '.join(map(str, channels))}: {_medium(scenario)}",
    ]


def _medium(scenario: Scenario) -> str:
    if scenario.air == "real":
        return "real air"
    propagation = scenario.propagation
    loss = f"{propagation.model} path loss" if scenario.links is None else "the scenario's links"
    words = ["links from a trace" if scenario.trace else loss]
    if propagation.shadowing_db:
        words.append(f"{propagation.shadowing_db:g} dB shadowing")
    return ", ".join(
        [*words, "no fading" if propagation.fading == "none" else f"{propagation.fading} fading"]
    )


def heading(summary: Summary) -> Heading:
    count = len(summary.expectations)
    if not summary.is_complete:
        words = "the run failed" if summary.status == Status.FAILED else summary.status.value
        return {"kind": "unfinished", "words": f"{words}, expectations not judged" if count else words}
    noun = "expectation" if count == 1 else "expectations"
    if summary.missed:
        return {"kind": "missed", "words": f"{len(summary.missed)} of {count} {noun} failed"}
    return {"kind": "met", "words": f"completed, {count} {noun} passed" if count else "completed"}


def _worst_first(member: MemberFigures) -> tuple[float, float]:
    if member.reliability is None:
        return 1, member.goodput_kbps or 0
    return member.reliability, -((member.latency_ms and member.latency_ms.p95) or 0)


def shown_figures(summary: Summary) -> dict[str, Any]:
    """The summary with the words that go with it. A report gets passed around, so it has no network's key."""
    left_out: Any = dict.fromkeys(("network_key", "networks", "later_network_keys"), True)
    left_out["flows"] = {"__all__": {"members"}}
    shown = summary.model_dump(mode="json", exclude=left_out, exclude_none=True)
    for row, each in zip(shown["expectations"], summary.expectations, strict=True):
        row |= {"value_text": each.value_text, "bounds_text": each.bounds_text}
        if summary.is_complete and not each.passed:
            row["words"] = each.describe(with_cause=False)
    members = [
        (flow, *each) for flow, figures in summary.flows.items() for each in (figures.members or {}).items()
    ]
    members.sort(key=lambda each: _worst_first(each[2]))
    shown["member_count"] = len(members)
    shown["members"] = [
        {
            "flow": flow,
            "name": name,
            **figures.model_dump(mode="json", include=_MEMBER_FIGURES, exclude_none=True),
        }
        for flow, name, figures in members[:_MOST_MEMBERS]
    ]
    parts = dict.fromkeys(part for node in summary.nodes.values() for part in node.charge_uc or ())
    shown["parts"] = {part: describe_part(part) for part in parts}
    return shown
