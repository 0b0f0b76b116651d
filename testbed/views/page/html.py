"""The page's HTML, for the server and for report.html."""

import base64
import gzip
from collections.abc import Sequence
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

import jinja2

from testbed.views.page.messages import Snapshot

STATIC = Path(__file__).with_name("static")
SCRIPTS = ("common.js", "charts.js", "map.js", "radios.js", "tables.js", "moments.js", "page.js")


def plotly_script() -> Path:
    """Found without importing plotly, of which only this file is used."""
    return Path(str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js")))


def served_page(name: str, token: str, own_scripts: Sequence[str], **form: object) -> str:
    return _template().render(name=name, token=token, scripts=(*SCRIPTS, *own_scripts), snapshot=None, **form)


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
