"""The parts of a node's `charge_uc`, each with a plain phrase that follows "went to"."""

from collections.abc import Iterable

FLOW_PREFIX = "flow_"

PARTS = {
    "sleep": "what the chip draws even asleep",
    "listening": "listening with nothing coming for it",
    "polls": "polling its parent, or answering its children's polls",
    "csl": "its CSL windows",
    "retries": "sending frames again",
    "forwarding": "passing on the packets of others",
    "upkeep": "the mesh's upkeep",
    "cryptography": "cryptography",
    "other_frames": "frames that are not known to serve a flow or the mesh",
    "core": "the core and peripherals, at work of unknown purpose",
    "console": "its serial console",
    "devices": "its devices and `extra_current`",
}


def part_names(flows: Iterable[str]) -> list[str]:
    """Of a node that is an end of those flows."""
    return [*PARTS, *(FLOW_PREFIX + flow for flow in flows)]


def describe_part(part: str) -> str:
    return f"flow {part.removeprefix(FLOW_PREFIX)}" if part.startswith(FLOW_PREFIX) else PARTS.get(part, part)
