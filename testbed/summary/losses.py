"""Why a message was lost: each cause, with a plain phrase that follows "lost because"."""

CAUSES = {
    "source_off": "the source had no power, or lost it or restarted while it held the message",
    "source_queue": "the source had no room for it",
    "no_route": "a node knew no way to the target",
    "relay_queue": "a node on the way had no room for it, or had held it too long",
    "retries": "the next node got none of the attempts",
    "channel_busy": "the channel was never clear for sending",
    "reassembly": "its fragments could not be put together",
    "injected": "the scenario's `packet_loss` or `frame_loss` took it",
    "node_off": "a relay or the target lost power or restarted while it held the message",
    "refused": "it reached a node that would not take it",
    "wire": "the wired network dropped it",
    "under_way": "it was still on its way at the end",
    "unknown": "of something that the run did not see",
}
