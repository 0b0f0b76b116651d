"""The events of a validated scenario: when each happens, and what all others may ask of its action."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import ClassVar

from testbed.basics import MICROSECOND
from testbed.errors import InputError
from testbed.scenario.keys import Keys, key, values
from testbed.scenario.limits import MAX_TIME_NS
from testbed.scenario.model.event_views import Control, Disturbance, Sketch
from testbed.scenario.model.stage import Occurrence, Stage
from testbed.scenario.syntax.units import TIME

LENGTH = values.quantity(TIME, MICROSECOND, MAX_TIME_NS)


class Span(Enum):
    """What `for` and `every` mean to a kind of event."""

    LASTS = auto()  # for `for`, or for ever; it needs `for` to repeat
    TAKES = auto()  # it is done after `for`, or at once, and what it did stays
    INSTANT = auto()  # it takes no `for`
    FINAL = auto()  # it takes neither


class Action(Keys):
    """What an event does. Its fields are its keys. To define one, subclass `EventKind`."""

    span: ClassVar[Span] = Span.LASTS
    control: ClassVar[Control | None] = None  # with one, the live page may inject it
    changes_channel: ClassVar[bool] = False  # so that the link budgets of `check` no longer hold
    suits_probes: ClassVar[bool] = False  # so that a survey of the site keeps it
    comes_last: ClassVar[bool] = False  # of its moment, when it is known who has power; in the list's order
    notice_on_boards_ns: ClassVar[int] = 0  # it is begun this much sooner, because their lines are slow

    def begin(self, stage: Stage, occurrence: Occurrence) -> None:
        """Its effect. This is called a moment before each occurrence starts."""
        raise NotImplementedError

    @property
    def subjects(self) -> Iterable[str]:
        """The nodes that each get a row in the events table. Without any, it gets one row."""
        return ()

    @property
    def detail(self) -> str:
        """A few words for the events table and the page."""
        return ""

    @property
    def own_length_ns(self) -> int | None:
        """How long it takes without a `for`, if that follows from its keys."""
        return None

    @property
    def disturbance(self) -> Disturbance | None:
        return None

    def draw(self, sketch: Sketch, done: float) -> None:
        """On the page's map, while its effect holds. `done` is the share of its `for` that has passed."""

    def draw_after(self, sketch: Sketch, since_ns: int, for_ns: int | None) -> None:
        """In place of `draw`, for an effect that goes by the time since it began."""
        self.draw(sketch, min(1, since_ns / for_ns) if for_ns else 1)


@dataclass(frozen=True)
class Claim:
    """Each occurrence of an event takes one of the `places` of something, from its start for `held_ns`."""

    resource: Hashable
    places: int
    held_ns: int | None  # None: for ever
    refusal: str  # may hold {at}, when there is no room, and {other}, the place of an event in the way


class Timing(Keys, kw_only=True):
    """The keys that every event has."""

    kind = "event"
    example = "{at: 30s, for: 10s, power_off: a}"

    name: str | None = key(
        "name", values.NAME, "Unique; as in `--set events.loss.frame_loss.rate=9%`.", default=None
    )
    at_ns: int = key(
        "at",
        values.TIME,
        "When it starts, from the end of the warm-up. It must be within `duration`, unless the end is open.",
        default=0,
    )
    for_ns: int | None = key(
        "for", LENGTH, "How long it lasts; for ever by default. Not for what takes no time.", default=None
    )
    every_ns: int | None = key(
        "every", LENGTH, "Repeats it. At least `for`, which an event that lasts then needs.", default=None
    )
    until_ns: int | None = key(
        "until", values.TIME, "With `every`: no occurrence starts at or after this time.", default=None
    )

    def starts_ns(self, horizon_ns: int) -> range:
        """When each occurrence starts."""
        return range(
            self.at_ns, min(horizon_ns, self.until_ns or horizon_ns), self.every_ns or horizon_ns or 1
        )


class Event(Timing, kw_only=True):
    action: Action
    place: str = field(default="", compare=False, repr=False)  # where it was written
    claims: tuple[Claim, ...] = field(default=(), compare=False, repr=False)
    has_roles: bool = False  # its action is then on every node that they may fall to

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.place}: {cause}")
