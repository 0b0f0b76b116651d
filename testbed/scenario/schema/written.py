"""The keys of a scenario file, with the range of each. Rules that span keys are where they are resolved."""

from typing import Annotated, Any, Literal

from pydantic import Field, WrapValidator

from testbed.basics import MICROSECOND, MILLISECOND, SECOND
from testbed.scenario import model
from testbed.scenario.events.forms import EventForm, Share
from testbed.scenario.limits import MAX_MESSAGE_BYTES, MAX_NEIGHBOURS, MAX_TIME_NS
from testbed.scenario.schema import fields
from testbed.scenario.schema.fields import Name, Text, choice, length, number, quantity
from testbed.scenario.schema.firmware import WrittenFirmware
from testbed.scenario.schema.form import Form, or_word
from testbed.scenario.syntax.units import CHARGE, POWER, SIZE, TIME
from testbed.transports import TRANSPORTS


class CcaForm(Form):
    kind = "cca"
    example = "{mode: energy, threshold: -75dBm}"

    mode: Annotated[model.CcaMode, choice("cca mode", model.CcaMode)] | None = None
    threshold_dbm: Annotated[int, quantity(POWER, -92, -20)] | None = Field(None, alias="threshold")


class CurrentsForm(Form):
    kind = "currents"
    example = "{rx: 6.5mA, sleep: 3uA}"

    rx_ua: fields.Current | None = Field(None, alias="rx")
    tx_ua: fields.Current | None = Field(None, alias="tx")
    cpu_ua: fields.Current | None = Field(None, alias="cpu")
    idle_ua: fields.Current | None = Field(None, alias="idle")
    sleep_ua: fields.Current | None = Field(None, alias="sleep")


Air = Annotated[model.Air, choice("air", model.Air)]
Poll = Annotated[int, quantity(TIME, 10 * MILLISECOND, 12 * 3_600 * SECOND, MILLISECOND)]
RetryDelay = Annotated[int, quantity(TIME, 0, SECOND, MICROSECOND)]
Sensitivity = Annotated[float, quantity(POWER, -130, 0, step=None)]
Neighbours = Annotated[tuple[Text, ...], length(0, MAX_NEIGHBOURS, f"at most {MAX_NEIGHBOURS} nodes")]


class NodeForm(Form):
    kind = "node"
    example = "{role: router, position: [0, 0]}"
    sections = ("cca", "currents")

    role: Annotated[model.Role, choice("role", model.Role)] | None = None
    position_m: fields.Position | None = Field(None, alias="position")
    backend: Annotated[model.Backend, choice("backend", model.Backend)] | None = None
    firmware: WrittenFirmware | None = None
    channel: Annotated[int, number(11, 26)] | None = None
    tx_power_dbm: fields.TxPower | None = Field(None, alias="tx_power")
    sensitivity_dbm: Sensitivity | None = Field(None, alias="sensitivity")
    cca: CcaForm | None = None
    retry_delay_ns: RetryDelay | None = Field(None, alias="retry_delay")
    poll_ns: Poll | None = Field(None, alias="poll")
    id: Annotated[int, number(1, 65535)] | None = None
    eui64: fields.Eui64 | None = None
    neighbours: Neighbours | None = None
    max_children: Annotated[int, number(1, 128)] | None = None
    busy_limit_ns: fields.Period | None = Field(None, alias="busy_limit")
    fast_poll_ns: fields.FastPoll | None = Field(None, alias="fast_poll")
    poll_backoff: fields.Switch | None = None
    parent: Text | None = None
    link_retries: Annotated[int, number(0, 255)] | None = None
    indirect_retries: Annotated[int, number(0, 255)] | None = None
    aqm: fields.Switch | None = None
    indirect_first: fields.Switch | None = None
    currents: CurrentsForm | None = None
    extra_current_ua: fields.Current | None = Field(None, alias="extra_current")
    battery_mah: Annotated[float, quantity(CHARGE, 0, 10_000_000, step=None)] | None = Field(
        None, alias="battery"
    )
    self_discharge: Share | None = None
    ready: fields.Pattern | None = None
    boot_commands: Annotated[tuple[Text, ...], length(0, 16, "at most 16 lines")] | None = None
    port: Text | None = None
    air: Air | None = None  # the same as the scenario's key


class GroupForm(NodeForm):
    example = "{nodes: [a, b], role: sleepy}"

    nodes: tuple[Text, ...]


ModelName = Literal[model.PropagationModel, "rayleigh", "nakagami"]
Fading = Annotated[model.Fading, choice("fading", model.Fading)]
Building = Annotated[model.Building, choice("building", model.Building)]
Room = Annotated[tuple[fields.Extent, ...], length(2, 2, "a width and a depth in metres, such as [5, 5]")]
NakagamiM = Annotated[float, number(0.5, 1000, step=None)]


class PropagationForm(Form):
    kind = "propagation"
    example = "{model: log-distance, exponent: 3}"

    model: Annotated[str, choice("propagation model", ModelName)] | None = None
    exponent: Annotated[float, number(0, 10, step=None)] | None = None
    reference_loss_db: fields.Loss | None = Field(None, alias="reference_loss")
    shadowing_db: fields.Loss | None = Field(None, alias="shadowing")
    fading: Fading | None = None
    nakagami_m: NakagamiM | None = Field(None, alias="m")
    building: Building | None = None
    room_m: Room | None = Field(None, alias="room")
    floor_height_m: fields.Extent | None = Field(None, alias="floor_height")
    wall_loss_db: fields.Loss | None = Field(None, alias="wall_loss")


class LinkForm(Form):
    kind = "link"
    example = "{between: [a, b], path_loss: 70dB}"

    between: Annotated[tuple[Text, ...], length(2, 2, "two nodes, such as [a, b]")] | None = None
    source: Text | None = Field(None, alias="from")
    target: Text | None = Field(None, alias="to")
    path_loss_db: fields.Loss = Field(alias="path_loss")
    frame_loss: Share | None = None
    name: Name | None = None


class TraceForm(Form):
    kind = "links"

    trace: Text


def _list_or_trace(links: object, read_list: Any) -> Any:
    if not isinstance(links, dict):
        return read_list(links)
    if links.keys() & LinkForm.written_keys():
        raise ValueError("expected a list; start each link with `- `")
    return TraceForm.model_validate(links)


Links = Annotated[
    list[LinkForm], WrapValidator(_list_or_trace, json_schema_input_type=list[LinkForm] | TraceForm)
]


Messages = Annotated[int, number(1, 20_000)]
Window = Annotated[int, quantity(SIZE, 128, 65_535)]


class PeriodicForm(Form):
    kind = "traffic"
    example = "{every: 1s, size: 16B}"

    every_ns: fields.Period | None = Field(None, alias="every")
    size_bytes: Annotated[int, quantity(SIZE, 4, MAX_MESSAGE_BYTES)] | None = Field(None, alias="size")
    jitter_ns: fields.FirmwareTime | None = Field(None, alias="jitter")
    arrivals: Annotated[model.Arrivals, choice("kind of arrivals", model.Arrivals)] | None = None
    batch: Messages | None = None
    burst: Messages | None = None
    reply_bytes: Annotated[int, quantity(SIZE, 0, MAX_MESSAGE_BYTES)] | None = Field(None, alias="reply")


class SealingForm(Form):
    kind = "jedi"
    example = "{uri: site/room3/temp, sign: true}"

    uri: Text
    sign: fields.Switch | None = None
    aes_only: fields.Switch | None = None


class GrantForm(Form):
    kind = "grant"
    example = "{to: alice, uri: site/*}"

    name: Name | None = None
    granter: Name | None = Field(None, alias="from")
    to: Name
    uri: Text
    until_ns: fields.Time | None = Field(None, alias="until")


class JediForm(Form):
    kind = "jedi"
    example = "{rotation: 1h, grants: []}"

    rotation_ns: Annotated[int, quantity(TIME, 10 * SECOND, 86_400 * SECOND, SECOND)] | None = Field(
        None, alias="rotation"
    )
    grants: Annotated[list[GrantForm], length(0, 256, "at most 256 grants")] = Field(default_factory=list)


class FlowForm(Form):
    kind = "flow"
    example = "{from: a, to: b, protocol: tcp}"

    source_name: Text | None = Field(None, alias="from")
    target: Text | None = Field(None, alias="to")
    protocol: Annotated[str, choice("protocol", TRANSPORTS)] | None = None
    traffic: Annotated[PeriodicForm, or_word("traffic", Literal["bulk"], PeriodicForm)] | None = None
    start_ns: fields.Time | None = Field(None, alias="start")
    stop_ns: fields.Time | None = Field(None, alias="stop")
    added_ns: fields.Time | None = Field(None, alias="added")
    window_bytes: Window | None = Field(None, alias="window")
    send_window_bytes: Window | None = Field(None, alias="send_window")
    receive_window_bytes: Window | None = Field(None, alias="receive_window")
    segment_bytes: Annotated[int, quantity(SIZE, 16, 1200)] | None = Field(None, alias="segment")
    block_bytes: Annotated[int, quantity(SIZE, 16, 1024)] | None = Field(None, alias="block")
    queue: Messages | None = None
    jedi: SealingForm | None = None
    connection: Annotated[model.Connection, choice("connection", model.Connection)] | None = None
    sent: fields.Pattern | None = None
    received: fields.Pattern | None = None
    answered: fields.Pattern | None = None
    size_bytes: Annotated[int, quantity(SIZE, 1, MAX_MESSAGE_BYTES)] | None = Field(None, alias="size")


class ServerForm(Form):
    kind = "server"
    example = "{rtt: 12ms}"

    server_rtt_ns: Annotated[int, quantity(TIME, 0, 60 * SECOND, MICROSECOND)] | None = Field(
        None, alias="rtt"
    )


class BoundsForm(Form):
    kind = "expectation"
    example = "{min: 0.99}"

    min: fields.Bound | None = None
    max: fields.Bound | None = None
    max_drop: Share | None = None
    max_rise: Share | None = None


SampleEvery = Annotated[int, quantity(TIME, 10 * MILLISECOND, MAX_TIME_NS)]


class ScenarioForm(Form):
    kind = "scenario"
    sections = (
        "topology",
        "defaults",
        "nodes",
        "groups",
        "propagation",
        "links",
        "server",
        "jedi",
        "flow_defaults",
        "flows",
        "events",
        "expect",
        "sweep",
    )

    duration_ns: fields.Time = Field(alias="duration")
    open_end: fields.Switch | None = None
    warmup_ns: fields.Warmup = Field(None, alias="warmup")
    drain_ns: fields.Time | None = Field(None, alias="drain")
    clock: fields.Clock | None = None
    seed: fields.Seed | None = None
    join: Annotated[model.Join, choice("way to join", model.Join)] | None = None
    air: Air | None = None
    sample_every_ns: SampleEvery | None = Field(None, alias="sample_every")
    topology: Any = None  # expanded before the rest is validated
    sweep: Any = None  # for `testbed sweep`; a single run leaves it aside
    defaults: NodeForm | None = None
    nodes: dict[Name, NodeForm] = Field(default_factory=dict)
    groups: dict[Name, GroupForm] = Field(default_factory=dict)
    propagation: PropagationForm | None = None
    links: Links | None = None
    server: ServerForm | None = None
    jedi: JediForm | None = None
    flow_defaults: FlowForm | None = None
    flows: dict[Name, FlowForm] = Field(default_factory=dict)
    events: list[EventForm] = Field(default_factory=list)
    expect: dict[str, BoundsForm] = Field(default_factory=dict)
