"""Imports a Cooja simulation's motes and links. Its sources, commands and scripts are never run."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element

from testbed.scenario.importers.cooja_media import add_links
from testbed.scenario.importers.imported import Imported, ImportOptions, id_key
from testbed.scenario.importers.xml_tree import Document, class_name, read_xml
from testbed.scenario.syntax.spelling import unknown

# The plugins that act on a simulation. The others only show it.
_PLUGINS = {
    "Mobility": "the motes' movement is not imported; `move` events can stand for it",
    "ScriptRunner": "the script is not run",
}
_USUAL_SETTINGS = {"bitrate": 250, "deviation": 1}  # of a mote's radio, in kb/s, and of its clock


def import_cooja(path: Path, options: ImportOptions) -> Imported:
    imported = Imported(path, options)
    document = read_xml(path)
    root = document.root
    simulation = root if root.tag == "simulation" else root.find("simulation")
    if simulation is None:
        raise document.error(root, "expected a Cooja file, with <simulation> inside <simconf>")
    _add_motes(imported, document, simulation)
    medium = simulation.find("radiomedium")
    if medium is not None and imported.names:
        add_links(imported, document, medium)
    for tag, usual in _USUAL_SETTINGS.items():
        settings = simulation.iterfind(f".//interface_config/{tag}")
        if unusual := [setting for setting in settings if document.number(setting) != usual]:
            imported.warn(document.lines[unusual[0]], f"{tag} is not imported; here it is {usual} for all")
    for plugin in root.findall("plugin"):
        if text := _PLUGINS.get(class_name(plugin)):
            imported.warn(document.lines[plugin], text)
    return imported


def _add_motes(imported: Imported, document: Document, simulation: Element) -> None:
    """Newer files nest a mote in its type; older ones name the type by its identifier."""
    groups: dict[str, str] = {}
    motes = []
    taken: set[str] = set()
    for index, mote_type in enumerate(simulation.findall("motetype"), 1):
        identifier = mote_type.findtext("identifier", "").strip()
        group = _group_name(identifier or mote_type.findtext("description", ""), index, taken)
        groups[identifier] = group
        motes += [(mote, group) for mote in mote_type.findall("mote")]
        if class_name(mote_type) == "DisturberMoteType":
            text = f"the disturbers {group} become plain nodes; use `power_off` and `jam` events for them"
            imported.warn(document.lines[mote_type], text)
    groups.pop("", None)
    for mote in simulation.findall("mote"):
        identifier = mote.findtext("motetype_identifier", "").strip()
        if identifier and identifier not in groups:
            raise document.error(mote, unknown("mote type", identifier, groups))
        motes.append((mote, groups.get(identifier, "")))
    for mote, group in motes:
        mote_id = _id(document, mote)
        imported.add_node(
            document.lines[mote], str(mote_id), _position(document, mote), id_key(mote_id), group
        )


def _id(document: Document, mote: Element) -> int:
    element = _interface(document, mote, "MoteID", "ID")
    text = element.findtext("id", "").strip()
    if not re.fullmatch(r"[0-9]{1,10}", text):
        raise document.error(element, f"id: expected a whole number, not {text[:40]!r}")
    return int(text)


def _position(document: Document, mote: Element) -> list[float]:
    element = _interface(document, mote, "Position", "Position")
    pos = element.find("pos")
    texts = {child.tag: child.text or "" for child in element} if pos is None else pos.attrib
    return [document.number_in(element, axis, ({"z": "0"} | texts).get(axis)) for axis in "xyz"]


def _interface(document: Document, mote: Element, what: str, class_ending: str) -> Element:
    for element in mote.findall("interface_config"):
        if class_name(element).endswith(class_ending):
            return element
    raise document.error(mote, f"the mote has no <interface_config> for its {what}")


def _group_name(label: str, index: int, taken: set[str]) -> str:
    """A valid name that no mote and no earlier type has. Adds it to `taken`."""
    name = re.sub(r"[^A-Za-z0-9_]+", "-", label).strip("-")[:56]
    if not name or name.isdigit() or name.casefold() == "server":
        name = f"type-{name or index}"
    while name.casefold() in taken:
        name += f"-{index}"
    taken.add(name.casefold())
    return name
