"""The keys of an event, with the range of each. Rules that span keys are in `events`."""

import re
import unicodedata
from decimal import Decimal
from typing import Annotated, Any

from pydantic import Field, GetPydanticSchema
from pydantic_core import core_schema

from testbed.basics import CHANNELS, MICROSECOND, MILLISECOND
from testbed.scenario.events.model import DailyLoad
from testbed.scenario.limits import MAX_CONSOLE_BYTES, MAX_TIME_NS
from testbed.scenario.schema import fields
from testbed.scenario.schema.fields import Name, Text, as_text, number, quantity, scalar
from testbed.scenario.schema.form import BadKeyError, Form
from testbed.scenario.syntax.units import POWER, SHARE, TIME, read_number


def _any_shape(read: Any, write: Any = lambda value: value) -> GetPydanticSchema:
    """As `scalar`, for a value that may also be a list or a mapping."""
    return GetPydanticSchema(
        lambda _source, _handler: core_schema.no_info_plain_validator_function(
            read, serialization=core_schema.plain_serializer_function_ser_schema(write)
        ),
        lambda _schema, _handler: {},
    )


def _one_or_more(value: object) -> list[str]:
    if value == []:
        raise ValueError("the list is empty")
    return [as_text(part) for part in (value if isinstance(value, list) else [value])]


def _read_channels(value: object) -> tuple[int, ...]:
    channels = set()
    for text in _one_or_more(value):
        if (channel := read_number(text)) not in CHANNELS:
            raise ValueError(f"{text} is not a channel; they go from {CHANNELS[0]} to {CHANNELS[-1]}")
        channels.add(int(channel))
    return tuple(sorted(channels))


def _read_share(text: str) -> float:
    if re.fullmatch(r"0?\.[0-9]{1,9}", text):
        raise ValueError(f"{text} needs a unit; did you mean {float(text) * 100:g}%?")
    if not 0 <= (share := SHARE.read(text)) <= 1:
        raise ValueError(f"{text} is out of range; it must be from 0% to 100%")
    return float(share)


def _write_share(share: float) -> str:
    return f"{Decimal(repr(share)).scaleb(2) + 0}%"  # the sum turns 2E+1 into 20


def _read_load(value: object) -> DailyLoad:
    if not isinstance(value, dict) or not value:
        return ((0, _read_share(as_text(value or None))),)
    load: dict[int, float] = {}
    for key, share in value.items():
        match = re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])(?::([0-5][0-9]))?", key.strip())
        if match is None:
            raise BadKeyError(key, f'expected a time of day from "00:00" to "23:59", not {key!r}')
        hours, minutes, seconds = map(int, match.groups("0"))
        second = 3_600 * hours + 60 * minutes + seconds
        if second in load:
            raise BadKeyError(key, f"the time {key} is given twice")
        try:
            load[second] = _read_share(as_text(share))
        except ValueError as error:
            raise BadKeyError(key, f"{key}: {error}") from None
    return tuple(sorted(load.items()))


def _write_load(load: DailyLoad) -> str | dict[str, str]:
    if len(load) == 1 and load[0][0] == 0:
        return _write_share(load[0][1])
    return {
        f"{second // 3_600:02}:{second // 60 % 60:02}:{second % 60:02}".removesuffix(":00"): _write_share(
            share
        )
        for second, share in load
    }


def _read_console_line(text: str) -> str:
    for character in text:
        if unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp"):
            raise ValueError(f"must be one line with no control characters, but has {character!r}")
    if len(text.encode()) > MAX_CONSOLE_BYTES:
        raise ValueError(f"has {len(text.encode())} bytes, but a line may have {MAX_CONSOLE_BYTES}")
    return text


def _read_between(value: object) -> list[list[str]]:
    if not isinstance(value, list) or len(value) != 2:
        raise ValueError("expected a list of two nodes or groups, such as [a, b]")
    return [_one_or_more(end) for end in value]


Share = Annotated[float, scalar(_read_share, _write_share)]
Names = Annotated[Any, _any_shape(_one_or_more)]  # nodes and groups: one, or a list
Channels = Annotated[tuple[int, ...], _any_shape(_read_channels)]
Load = Annotated[DailyLoad, _any_shape(_read_load, _write_load)]
Length = Annotated[int, quantity(TIME, MICROSECOND, MAX_TIME_NS)]
WifiBurst = Annotated[int, quantity(TIME, 100 * MICROSECOND, 10 * MILLISECOND)]


class PairsForm(Form):
    between: Annotated[Any, _any_shape(_read_between)] = None
    sources: Names = Field(None, alias="from")
    targets: Names = Field(None, alias="to")
    node: Names = None


class FrameLossForm(PairsForm):
    kind = "frame_loss"
    example = "{between: [a, b], rate: 20%}"

    rate: Share
    burst_frames: Annotated[float, number(1, 1_000_000, step=None)] | None = Field(None, alias="burst")


class PacketLossForm(Form):
    kind = "packet_loss"
    example = "{node: gw, rate: 15%}"

    nodes: Names = Field(alias="node")
    rate: Share


class AttenuateForm(PairsForm):
    kind = "attenuate"
    example = "{between: [a, b], by: 15dB}"

    by_db: fields.Loss = Field(alias="by")


class MoveForm(Form):
    kind = "move"
    example = "{node: a, to: [40, 0]}"

    node: Text
    to_m: fields.Position = Field(alias="to")


class ConsoleForm(Form):
    kind = "console"
    example = "{node: a, send: router table}"

    nodes: Names = Field(alias="node")
    text: Annotated[str, scalar(_read_console_line)] = Field(alias="send")


class PathLossForm(Form):
    """One value of an interferer's `path_loss`."""

    kind = "path_loss"

    path_loss: fields.Loss


class InterfererForm(Form):
    position_m: fields.Position | None = Field(None, alias="position")
    path_loss: Any = None  # its keys are the user's names, so it is read when they are resolved
    power_dbm: Annotated[float, quantity(POWER, -150, 60, step=None)] | None = Field(None, alias="power")


class WifiForm(InterfererForm):
    kind = "wifi"
    example = "{position: [5, 5], channel: 6, load: 30%}"

    channel: Annotated[int, number(1, 14)]
    load: Load
    burst_ns: WifiBurst | None = Field(None, alias="burst")


class BluetoothForm(InterfererForm):
    kind = "bluetooth"
    example = "{position: [5, 5], load: 30%}"

    load: Load | None = None


class ChannelsForm(Form):
    channels: Channels | None = None
    channel: Channels | None = None


class JamForm(ChannelsForm, InterfererForm):
    kind = "jam"
    example = "{position: [5, 5], channels: [25, 26]}"


class NoiseForm(ChannelsForm):
    kind = "noise"
    example = "{trace: noise.txt}"

    trace: Text
    sample_ns: Length | None = Field(None, alias="sample")
    nodes: Names = None


class EventForm(Form):
    kind = "event"
    example = "{at: 30s, for: 10s, power_off: a}"

    name: Name | None = None
    at_ns: fields.Time = Field(0, alias="at")
    for_ns: Length | None = Field(None, alias="for")
    every_ns: Length | None = Field(None, alias="every")
    until_ns: fields.Time | None = Field(None, alias="until")

    frame_loss: FrameLossForm | None = None
    packet_loss: PacketLossForm | None = None
    attenuate: AttenuateForm | None = None
    power_off: Names = None
    reset: Names = None
    revoke: Text | None = None
    move: MoveForm | None = None
    console: ConsoleForm | None = None
    wifi: WifiForm | None = None
    bluetooth: BluetoothForm | None = None
    jam: JamForm | None = None
    noise: NoiseForm | None = None
