import gzip

import pytest
from scenario.scenario_files import FILES, load, refusal, write

from testbed.scenario import Scenario, dump_scenario, load_scenario

OTNS = (FILES / "otns.yaml").read_text()
COOJA = (FILES / "cooja.csc").read_text()
CSV = (FILES / "positions.csv").read_text()


def imported(name: str, content: str | bytes, options: str = "") -> Scenario:
    write(name, content)
    scenario = load(f"duration: 1s\ntopology: {f'{{file: {name}, {options}}}' if options else name}")
    assert load(dump_scenario(scenario)) == scenario
    return scenario


def layout(scenario: Scenario) -> dict[str, tuple[object, ...]]:
    return {name: (node.position_m, node.role, node.id) for name, node in scenario.nodes.items()}


def losses_db(scenario: Scenario) -> dict[str, float]:
    return {f"{link.source}>{link.target}": link.path_loss_db for link in scenario.links or ()}


def test_otns() -> None:
    scenario = imported("t.yaml", OTNS)
    assert layout(scenario) == {
        "101": ((1, 0, 0), "router", 101),
        "102": ((31, 0, 0), "end-device", 102),
        "103": ((31, 20, 1.5), "sleepy", 103),
    }
    assert losses_db(scenario) == {"101>102": 70, "102>101": 70, "102>103": 70}
    assert [warning[:24] for warning in scenario.warnings] == [
        "t.yaml:6: the br node 10",
        "t.yaml:17: the wifi node",
        "t.yaml:12: `version` is ",
    ]


def test_otns_without_ranges_leaves_the_links_to_the_model() -> None:
    assert imported("t.yaml", "nodes: [{id: 1, type: fed, pos: [0, 0]}]").links is None


def test_otns_matter_and_external_nodes_are_routers() -> None:
    scenario = load_scenario(FILES / "otns-types-scenario.yaml")
    assert layout(scenario) == {str(n): ((10 * n, 10, 0), "router", n) for n in (1, 2, 3)}
    assert "without Matter" in scenario.warnings[1]


def test_options() -> None:
    scenario = imported("t.yaml", OTNS, "metres_per_unit: 0.5, ranges: ignore")
    assert (scenario.nodes["102"].position_m, scenario.links) == ((155, 0, 0), None)
    write("own.yaml", "nodes: {a: }")
    assert "only for an OTNS" in refusal("duration: 1s\ntopology: {file: own.yaml, ranges: ignore}")


@pytest.mark.parametrize(
    ("name", "content"),
    [("t.csc", COOJA), ("t.CSC.gz", gzip.compress(COOJA.encode()))],
    ids=["plain", "gzip"],
)
def test_cooja(name: str, content: str | bytes) -> None:
    scenario = imported(name, content)
    assert layout(scenario) == {str(n): ((x, -2.5, 0), "router", n) for n, x in [(1, 0), (2, 40), (7, 110)]}
    assert scenario.groups == {"sink": ("1",), "sensor": ("2", "7")}
    assert losses_db(scenario) == {"1>2": 70, "2>1": 70, "2>7": 106, "7>2": 106}
    assert scenario.warnings == ()


def test_cooja_with_motes_inside_their_types() -> None:
    types = "".join(
        f"<motetype><description>{label}</description><mote>"
        f'<interface_config>a.Position<pos x="{n}" y="1.0E-4"/></interface_config>'
        f"<interface_config>a.ContikiMoteID<id>{n}</id></interface_config></mote></motetype>"
        for n, label in enumerate(["Mote Type #1", "Mote Type #1", "Server"])
    )
    scenario = imported("t.csc", f"<simconf><simulation>{types}</simulation></simconf>")
    assert scenario.groups == {"Mote-Type-1": ("0",), "Mote-Type-1-2": ("1",), "type-Server": ("2",)}
    assert layout(scenario)["0"] == ((0, 0.0001, 0), "router", None)


def frame_losses(scenario: Scenario) -> dict[str, float]:
    return {f"{link.source}>{link.target}": link.frame_loss for link in scenario.links}


@pytest.mark.parametrize(
    ("medium", "sent", "lost"),
    [("UDGM", 1, 0.1), ("UDGM", 0.5, 0.55), ("UDGMConstantLoss", 1, 0.4), ("UDGMConstantLoss", 0.5, 0.7)],
)
def test_coojas_success_ratios_at_half_the_range(medium: str, sent: float, lost: float) -> None:
    ratios = f"0.6</success_ratio_rx><success_ratio_tx>{sent}</success_ratio_tx>"
    content = (
        COOJA.replace("UDGM", medium).replace("1.0</success_ratio_rx>", ratios).replace("<x>40", "<x>20")
    )
    scenario = imported("t.csc", content)
    assert frame_losses(scenario) == pytest.approx({"1>2": lost, "2>1": lost})
    assert scenario.warnings[0].startswith("t.csc:8: success_ratio_rx becomes the links' `frame_loss`")
    assert "success_ratio_rx is left out" in imported("t.csc", content, "ranges: ignore").warnings[0]


def with_edges(*edges: tuple[int, int, str]) -> str:
    text = "".join(
        f"<edge><source>{a}</source><dest><radio>{b}</radio>{c}</dest></edge>" for a, b, c in edges
    )
    return COOJA.replace("UDGM", f"DirectedGraphMedium{text}")


def test_coojas_directed_graph() -> None:
    content = with_edges(
        (1, 7, "<ratio>0.75</ratio><signal>-80.0</signal><delay>0</delay><channel>-1</channel>"),
        (7, 1, "<signal>-100</signal>"),
        (2, 1, ""),
    )
    scenario = imported("t.csc", content)
    assert losses_db(scenario) == {"1>7": 80, "7>1": 97, "2>1": 10}
    assert frame_losses(scenario) == {"1>7": 0.25, "7>1": 0, "2>1": 0}
    assert scenario.warnings == ()


LEFT_OUT = {
    "LogisticLoss is not imported, nor its transmitting_range, interference_range, success_ratio_rx": (
        COOJA.replace("UDGM", "LogisticLoss")
    ),
    "DirectedGraphMedium is not imported": with_edges((1, 2, "<channel>11</channel>")),
    "delay is not imported": with_edges((1, 2, "<delay>500</delay>")),
    "from '1' to '9' has no node": with_edges((1, 9, "")),
    "BaseRSSIConfig is not": COOJA.replace("UDGM", 'UDGM<BaseRSSIConfig Mote="1">-80</BaseRSSIConfig>'),
    "bitrate is not": COOJA.replace("<id>2</id>", "<id>2</id><bitrate>50.0</bitrate>"),
    "deviation is not": COOJA.replace("<id>2</id>", "<id>2</id><deviation>0.99</deviation>"),
    "the disturbers sink": COOJA.replace("SkyMoteType", "DisturberMoteType", 1),
    "movement is not": COOJA.replace("TimeLine", "Mobility"),
    "the script is not run": COOJA.replace("TimeLine", "ScriptRunner"),
}


@pytest.mark.parametrize("text", LEFT_OUT)
def test_cooja_says_what_it_leaves_out(text: str) -> None:
    (warning,) = imported("t.csc", LEFT_OUT[text]).warnings
    assert text in warning


def test_a_scenario_builds_on_an_import() -> None:
    write("t.csc", COOJA)
    scenario = load(
        "duration: 1s\ntopology: t.csc\ngroups: {sensor: {role: sleepy}}\nevents: [{reset: sink}]"
    )
    assert [node.role for node in scenario.nodes.values()] == ["router", "sleepy", "sleepy"]


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        "\ufeffPlan of x and y\r\n\r\n" + CSV.replace("\n", "\r\n,,,,\r\n"),
        CSV.replace(",", ";").replace(".", ",").replace("1250", "1.250"),
        CSV.replace(",", "\t").replace("\n", "\r"),
        CSV.replace(",", "   ").rstrip(),
        CSV.replace(",", ", ").replace("12.5", "1250").replace(" 30", " 3000").replace("x", "X (cm)"),
        'Role,Z,Y [m],"Pos X",Node\n,2.5,0,0,gw\nEnd Device,,-3.25,12.5,hall\n'
        "# a note\nSLEEPY,1,1250.75,30,desk",
    ],
    ids=["plain", "title", "semicolons", "tabs", "spaces", "centimetres", "reordered"],
)
def test_csv_as_it_may_be_saved(content: str) -> None:
    assert layout(imported("t.csv", content)) == {
        "gw": ((0, 0, 2.5), "router", None),
        "hall": ((12.5, -3.25, 0), "end-device", None),
        "desk": ((30, 1250.75, 1), "sleepy", None),
    }


@pytest.mark.parametrize(
    ("header", "metres"),
    [
        ("x_cm,y_cm,z_cm", 0.01),
        ("xCm,yCm,zCm", 0.01),
        ("posXMm,posYMm,posZMm", 0.001),
        ("x in feet,y in feet,z in feet", 0.3048),
        ("x (in),y (in),z (in)", 0.0254),
        ("X [Centimeters],Y [Centimeters],Z [Centimeters]", 0.01),
        ("x,y,z\n(cm),(cm),(cm)", 0.01),
    ],
)
def test_the_unit_of_positions(header: str, metres: float) -> None:
    node = imported("t.csv", f"{header}\n100,200,300\n").nodes["n0"]
    assert node.position_m == pytest.approx((100 * metres, 200 * metres, 300 * metres))


@pytest.mark.parametrize(
    "row",
    [
        "Total,42.5,1247.5,3.5,",
        "TOTAL:,,,,3",
        "Grand Total",
        "Floor 1 total,42.5,1247.5,,",
        "Average,14.2,415.8,1.2,",
        "Grand_Total,42.5,1247.5,3.5,",
        "StDev,15.1,722.5,1.3,",
        "Summe,42.5,1247.5,3.5,",
        "Max,30,1250.75,2.5,",
        "count,3,3,2,",
    ],
)
def test_a_spreadsheets_own_row_is_no_node(row: str) -> None:
    scenario = imported("t.csv", f"{CSV}{row}\n")
    assert list(scenario.nodes) == ["gw", "hall", "desk"]
    assert scenario.warnings == (f"t.csv:5: the row {row.split(',')[0]!r} sums up others, and is no node",)


def test_totals_are_told_from_nodes() -> None:
    content = "x,y,name\n0,0,summit\n9,1,total-power\n4,4,max\n13,5,Total\n"
    assert list(imported("t.csv", content).nodes) == ["summit", "total-power", "max"]
    content = "site,name,x,y\nMedian strip,lamp1,0,0\nKerb,lamp2,5,1\nTotal,2,5,1\n"
    assert list(imported("t.csv", content).nodes) == ["lamp1", "lamp2"]


def test_csv_names_by_id_or_by_row() -> None:
    assert layout(imported("t.csv", "id,x,y\n4,1,2\n")) == {"4": ((1, 2, 0), "router", 4)}
    scenario = imported("t.csv", "x,y,room\n1,2,a\n3,4,b\n")
    assert list(scenario.nodes) == ["n0", "n1"]
    assert scenario.warnings == ("t.csv:1: these columns are not used: room",)


DENSE = "network: {radio-range: 9}\nnodes:\n" + "".join(
    f"- {{id: {n}, type: fed, pos: [0, 0]}}\n" for n in range(330)
)
BAD = {
    "t.yaml:17: nodes.3.pos: is required": OTNS[: OTNS.rindex("      pos")],
    "t.yaml:19: not valid YAML": OTNS[:-4],
    "t.yaml:10: nodes.1.type: unknown OTNS node type 'ruoter'; did": OTNS.replace("med", "ruoter"),
    "t.yaml:9: the node '101' is already at t.yaml:6": OTNS.replace("id: 2", "id: 1"),
    "t.yaml:1: the file has no nodes": OTNS[: OTNS.index("nodes")],
    "t.yaml:1: the ranges make more than the limit of 50,000": DENSE,
    "t.csc:23: the file is cut short": COOJA[: COOJA.index("</x>")],
    "t.csc:2: a DOCTYPE": COOJA.replace("<simconf>", '<!DOCTYPE s [<!ENTITY a "b">]><simconf>'),
    "t.csc:1: unknown encoding": COOJA.replace("UTF-8", "UTF-9"),
    "t.csc:1: expected a Cooja file": "<svg/>",
    "t.csc:20: unknown mote type 'sink'; did you mean 'sinks'?": COOJA.replace("sink", "sinks", 1),
    "t.csc:20: the mote has no <interface_config> for its MoteID": COOJA.replace("MspMoteID", "Clock"),
    "t.csc:21: y: expected a plain number": COOJA.replace("-2.5", "NaN"),
    "t.csc:8: success_ratio_rx: 80 is out of range": COOJA.replace(">1.0<", ">80<"),
    "t.csv:1: expected a header": "a,0,0\n",
    "t.csv:1: the header has no column 'y'; is 'yy'": CSV.replace(",y,", ",yy,"),
    "t.csv:1: the columns 'x' and 'X' both": CSV.replace(",z,", ",X,"),
    "t.csv:4: the row is cut short": CSV[: CSV.index("0.75")],
    "t.csv:3: the row has 6 cells": CSV.replace("12.5", "12,5"),
    "t.csv:3: x: expected a number": CSV.replace("12.5", ""),
    "t.csv:2: x: '1,250' is ambiguous": 'x,y\n"1,250",0\n',
    "t.csv:2: y: '1.250' is ambiguous": "x;y\n0,5;1.250\n",
    "t.csv:2: x: '[px]' is no unit of length": "x,y\n[px],[px]\n1,2\n",
    "t.csv:3: x: expected a number, not '#REF!'": "x,y\n0,0\n#REF!,2\n",
    "t.csv:3: name: has no value": CSV.replace("hall", ""),
    "t.csv:3: nodes: the name 'main hall'": CSV.replace("hall", "main hall"),
    "t.csv:4: nodes.desk.role: unknown role 'slepy'; did": CSV.replace("sleepy", "slepy"),
    "t.csv:5002: more than the limit of 5,000 nodes": "x,y\n" + "0,0\n" * 6000,
}


@pytest.mark.parametrize("message", BAD)
def test_refusal_names_the_line_and_the_cause(message: str) -> None:
    name = message.partition(":")[0]
    write(name, BAD[message])
    assert refusal(f"duration: 1s\ntopology: {name}").startswith(message)
