"""The page's HTML, for the server and for report.html."""

import base64
import gzip
from collections.abc import Sequence
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

import jinja2

from testbed.scenario.events.catalog import event_kinds
from testbed.scenario.model import Scenario
from testbed.scenario.model.event import Span
from testbed.views.page.messages import Snapshot

STATIC = Path(__file__).with_name("static")
SCRIPTS = ("common.js", "charts.js", "map.js", "radios.js", "tables.js", "moments.js", "page.js")


def plotly_script() -> Path:
    """Found without importing plotly, of which only this file is used."""
    return Path(str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js")))


def served_page(
    name: str,
    token: str,
    scenario: Scenario,
    own_scripts: Sequence[str] = ("controls.js", "served.js"),
    **form: object,
) -> str:
    scripts = (*SCRIPTS, *own_scripts)
    form = form or _injection_form(scenario)
    return _template().render(name=name, token=token, scripts=scripts, snapshot=None, **form)


def _injection_form(scenario: Scenario) -> dict[str, object]:
    """The menu of events, and each input with the kinds that show it. Kinds share the inputs of one name."""
    kinds = event_kinds(scenario.plugins)
    controls = {key: kind.control for key, kind in kinds.items() if kind.control}
    inputs: dict[str, tuple[str, list[str]]] = {}
    for key, control in controls.items():
        for name, offered in control.inputs.items():
            inputs.setdefault(name, (offered, []))[1].append(key)
    return {
        "controls": controls,
        "inputs": inputs,
        "on_links": [key for key, control in controls.items() if control.aim == "links"],
        "lasting": [key for key in controls if kinds[key].span in (Span.LASTS, Span.TAKES)],
    }


def standalone_page(name: str, snapshot: Snapshot) -> list[str]:
    """In pieces, since one of them is megabytes long and need not be copied."""
    pieces = _template().generate(
        name=name,
        heading=snapshot["state"]["heading"],
        scripts=(*SCRIPTS, "report.js"),
        snapshot=snapshot,
        plotly=_packed_plotly(),
    )
    return list(pieces)


@cache
def _template() -> jinja2.Template:
    """It takes far longer to compile, with the scripts that it includes, than to fill in."""
    templates = jinja2.Environment(loader=jinja2.FileSystemLoader(STATIC), autoescape=True)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return templates.get_template("page.html")


@cache
def _packed_plotly() -> str:
    """Half the size, in each of a sweep's hundreds of folders."""
    return base64.b64encode(gzip.compress(plotly_script().read_bytes(), compresslevel=2, mtime=0)).decode()
