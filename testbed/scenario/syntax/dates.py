"""Dates and times as loggers and spreadsheets spell them. A text that cannot be read raises ValueError."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache

from testbed.basics import MICROSECOND

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DAY_AND_CLOCK = re.compile(
    r"(?P<day>.*?)[\s,T]*(?<!\d)(?P<hour>\d\d?)(?P<rest>:\d\d(:\d\d([.,]\d+)?)?)"
    r"\s*(?P<half>[ap]m)?\s*(utc|gmt)?\s*(?P<zone>z|[+-]\d\d(:?\d\d)?)?",
    re.IGNORECASE,
)
_DAY_FORMATS = (
    "%Y %m %d",
    "%d %m %Y",
    "%m %d %Y",
    "%d %m %y",
    "%m %d %y",
    *(f"{order} {year}" for order in ("%d %b", "%d %B", "%b %d", "%B %d") for year in ("%Y", "%y")),
)


def read_moment_ns(text: str, *, needs_day: bool = True) -> int:
    """Since 1970. Without a time zone it counts as UTC."""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = _read_spelled(text, needs_day)
    since = moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH
    return since // timedelta(microseconds=1) * MICROSECOND


def _read_spelled(text: str, needs_day: bool) -> datetime:
    if len(text) <= 60 and (match := _DAY_AND_CLOCK.fullmatch(text)):
        days = _days(match["day"]) if match["day"] or needs_day else {_EPOCH.date()}
        if len(days) > 1:
            raise ValueError(f"{text!r} may be {' or '.join(sorted(map(str, days)))}; write the year first")
        hour = int(match["hour"])
        if match["half"]:
            hour = hour % 12 + 12 * (match["half"].casefold() == "pm")
        for day in days:
            with suppress(ValueError):
                return datetime.fromisoformat(f"{day}T{hour:02}{match['rest']}{match['zone'] or ''}".upper())
    raise ValueError(f"expected a date and time such as 2018-01-11 16:32:22, not {text[:40]!r}")


@lru_cache(maxsize=16)
def _days(text: str) -> set[date]:
    """All that the text may mean."""
    days = set()
    for form in _DAY_FORMATS:
        if not ("." in text and form.startswith("%m")):  # with dots, the month never comes first
            with suppress(ValueError):
                days.add(datetime.strptime(re.sub(r"\W+", " ", text), form).date())
    return days
