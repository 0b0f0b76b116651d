"""Why a message was lost: each cause, with a plain phrase that follows "lost because"."""

from typing import TYPE_CHECKING, Annotated, Any

from pydantic import create_model

from testbed.summary.section import Measure, Section

CAUSES = {
    "source_off": "the source had no power, or lost it or restarted while it held the message",
    "source_queue": "the source had no room for it",
    "no_route": "a node knew no way to the target",
    "relay_queue": "a node on the way had no room for it, or had held it too long",
    "retries": "the next node got none of the attempts",
    "channel_busy": "the channel was too busy for sending",
    "reassembly": "its fragments could not be put together",
    "injected": "the scenario's `packet_loss` or `frame_loss` took it",
    "node_off": "a relay or the target had no power, or restarted, when it had the message",
    "refused": "it reached a node that would not take it",
    "wire": "the wired network dropped it",
    "under_way": "it was still on its way at the end",
    "unknown": "of something that the run did not see",
}

_FIELDS: dict[str, Any] = {
    cause: (Annotated[int | None, Measure(f"Lost because {phrase}")], None)
    for cause, phrase in CAUSES.items()
}
if TYPE_CHECKING:
    Lost = Section
else:
    Lost = create_model("Lost", __base__=Section, __module__=__name__, **_FIELDS)
