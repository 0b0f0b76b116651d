"""Time, channels, places and names, as all of the testbed gives them. Times are whole nanoseconds."""

MICROSECOND = 1_000
MILLISECOND = 1_000_000
SECOND = 1_000_000_000
OPEN_END_NS = 2 * 365 * 86_400 * SECOND  # when the nodes think that a run with an open end stops measuring
CHANNELS = tuple(range(11, 27))  # IEEE 802.15.4 at 2.4 GHz
ALL_CHANNELS = 0  # as the channel of a link that is the same on all

Position = tuple[float, float, float]  # in metres

_NAMES_SHOWN = 8


def list_names(names: list[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")
