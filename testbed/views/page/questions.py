"""What the served page may ask about a run beside its state, by name. The answers are JSON."""

from collections.abc import Callable, Mapping
from typing import Annotated, cast

from pydantic import BaseModel, Field, FiniteFloat

from testbed.views.page.digest import Digest
from testbed.views.page.messages import Hop, LostMessage, Map, Message, RadioWindow

_LONGEST_WINDOW_S = 60
_LONGEST_COLLISION_WINDOW_S = 0.5  # in a longer one, a frame is too thin to see
_MOST_LOST_MESSAGES = 500

Query = Mapping[str, str]


class _Times(BaseModel):
    at_s: FiniteFloat = 0
    from_s: FiniteFloat | None = None
    span_s: Annotated[FiniteFloat, Field(gt=0)] = 0.1
    node: str | None = None


class _Message(BaseModel):
    flow: str
    source: str
    target: str
    sequence: Annotated[int, Field(ge=0, lt=2**63)] | None = None
    due_s: FiniteFloat
    at_s: FiniteFloat


def _map(digest: Digest, query: Query) -> Map:
    return digest.map_at(_Times.model_validate(dict(query)).at_s)


def _radios(digest: Digest, query: Query) -> RadioWindow:
    asked = _Times.model_validate(dict(query))
    if asked.from_s is None:
        return digest.first_radios()
    return digest.radios(asked.from_s, asked.from_s + min(asked.span_s, _LONGEST_WINDOW_S), asked.node)


def _collision(digest: Digest, query: Query) -> RadioWindow | None:
    asked = _Times.model_validate(dict(query))
    return digest.next_collision(asked.from_s or 0, min(asked.span_s, _LONGEST_COLLISION_WINDOW_S))


def _lost(digest: Digest, query: Query) -> list[LostMessage]:
    return digest.lost_messages(_MOST_LOST_MESSAGES, query.get("cause"), query.get("node"))


def _hops(digest: Digest, query: Query) -> list[Hop]:
    return digest.hops([cast(Message, _Message.model_validate(dict(query)).model_dump())])[0]


QUESTIONS: dict[str, Callable[[Digest, Query], object]] = {
    "map": _map,
    "radios": _radios,
    "collision": _collision,
    "lost": _lost,
    "hops": _hops,
}
