"""The cause and the words for each reason that the air gives."""

from testbed.wire.journeys import Reason

# At a message's source, these take the place of the others.
AT_SOURCE = {"relay_queue": "source_queue", "node_off": "source_off"}

REASONS = {
    Reason.UNDER_WAY: ("under_way", "it had got this far"),
    Reason.WAITS_AT_SOURCE: ("under_way", "it waited in the source's queue"),
    Reason.UNSEEN: ("unknown", "it was last seen here"),
    Reason.CROWDED_OUT: ("source_queue", "it gave way to a newer message"),
    Reason.NO_BUFFERS: ("relay_queue", "no message buffer was free"),
    Reason.EVICTED: ("relay_queue", "its buffers were taken for another packet"),
    Reason.QUEUE_FULL: ("relay_queue", "the stack's queue was full"),
    Reason.QUEUED_TOO_LONG: ("relay_queue", "queue management dropped it for its age"),
    Reason.NO_ROUTE: ("no_route", "the node had no route, or was detached"),
    Reason.NO_ADDRESS: ("no_route", "the node had no address to send from"),
    Reason.QUERY_FAILED: ("no_route", "nobody answered the address query"),
    Reason.NO_WAY_OUT: ("no_route", "the node knew no border router for that address"),
    Reason.NOT_PASSED_ON: ("no_route", "the node was no router, or the hop limit was used up"),
    Reason.HOP_LIMIT: ("no_route", "its hops were used up"),
    Reason.CHILD_GONE: ("no_route", "the child that it waited for was removed"),
    Reason.THREAD_STOPPED: ("no_route", "Thread was stopped while the node held it"),
    Reason.OUT_OF_REACH: ("no_route", "no copy of the multicast was sent within the member's reach"),
    Reason.NO_ACK: ("retries", "no attempt was acknowledged"),
    Reason.NEXT_OFF: ("retries", "the next node was off"),
    Reason.ACKS_LOST: ("retries", "a fragment arrived but its ACKs did not, so the rest was not sent"),
    Reason.BROADCAST_MISSED: ("retries", "the broadcasts of a multicast were missed"),
    Reason.CHANNEL_BUSY: ("channel_busy", "most of its tries found the channel busy"),
    Reason.FRAGMENT_LATE: ("reassembly", "the next fragment did not come in time"),
    Reason.FRAGMENT_ASTRAY: ("reassembly", "a fragment came out of turn"),
    Reason.PACKET_LOSS: ("injected", "packet_loss"),
    Reason.FRAME_LOSS: ("injected", "frame_loss"),
    Reason.POWER_LOST: ("node_off", "the node lost power or restarted while it held it"),
    Reason.WAS_OFF: ("node_off", "the node was off or starting"),
    Reason.NOT_A_NEIGHBOUR: ("refused", "the node did not know the sender as a neighbour"),
    Reason.INSECURE: ("refused", "the frame failed the security check"),
    Reason.MALFORMED: ("refused", "the node could not read the frame"),
    Reason.NOT_TAKEN: ("refused", "the node got it, but its stack did not take it"),
    Reason.NO_SOCKET: ("refused", "no socket was open for it"),
    Reason.NO_SESSION: ("refused", "there was no DTLS session to send it in"),
    Reason.IGNORED: ("refused", "it arrived, but the application did not take it"),
    Reason.NO_WIRED_ROUTE: ("wire", "no border router offered a route to its target"),
}
