"""Reads XML into elements that know their lines. With no DOCTYPE there are no entities to expand."""

import math
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from testbed.errors import InputError
from testbed.scenario.limits import MAX_IMPORT_BYTES, MAX_XML_ELEMENTS
from testbed.scenario.syntax.text_file import read_bytes, short_name
from testbed.scenario.syntax.units import read_number

_CUT_SHORT = (expat.errors.XML_ERROR_NO_ELEMENTS, expat.errors.XML_ERROR_UNCLOSED_TOKEN)


@dataclass(frozen=True)
class Document:
    name: str
    root: Element
    lines: dict[Element, int]

    def error(self, element: Element, cause: str) -> InputError:
        return InputError(f"{self.name}:{self.lines[element]}: {cause}")

    def number(self, element: Element, low: float = -math.inf, high: float = math.inf) -> float:
        """The element's own text."""
        value = self.number_in(element, element.tag, element.text)
        if not low <= value <= high:
            raise self.error(
                element, f"{element.tag}: {value:g} is out of range; it must be from {low} to {high}"
            )
        return value

    def number_in(self, element: Element, what: str, text: str | None) -> float:
        try:
            return float(read_number(text or ""))
        except ValueError as error:
            raise self.error(element, f"{what}: {error}") from None


def class_name(element: Element) -> str:
    """The Java class that the element's text names, without its package, which Cooja renamed in 2013."""
    return (element.text or "").strip().rpartition(".")[2]


def read_xml(path: Path) -> Document:
    parser, builder = expat.ParserCreate(), TreeBuilder()
    lines: dict[Element, int] = {}

    def error(cause: str) -> InputError:
        return InputError(f"{short_name(path)}:{parser.CurrentLineNumber}: {cause}")

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(lines) == MAX_XML_ELEMENTS:
            raise error(f"more than the limit of {MAX_XML_ELEMENTS:,} XML elements")
        lines[builder.start(tag, attributes)] = parser.CurrentLineNumber

    def refuse_doctype(*_: object) -> None:
        raise error("a DOCTYPE is not read, as it can define entities; remove it")

    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    parser.StartDoctypeDeclHandler = refuse_doctype
    try:
        parser.Parse(read_bytes(path, MAX_IMPORT_BYTES), True)
    except expat.ExpatError as failure:
        cause = expat.errors.messages[failure.code]
        raise error("the file is cut short" if cause in _CUT_SHORT else f"not valid XML: {cause}") from None
    except (LookupError, ValueError) as failure:  # an encoding that expat does not have
        raise error(f"{failure}; save it as UTF-8") from None
    return Document(short_name(path), builder.close(), lines)
