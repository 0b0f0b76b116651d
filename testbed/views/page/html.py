"""The page's HTML, for the server and for report.html."""

import base64
import gzip
from collections.abc import Sequence
from functools import cache
from importlib.metadata import distribution, version
from pathlib import Path

import jinja2

from testbed.toolchain.cache import cached, digest_files
from testbed.views.page.messages import Snapshot

STATIC = Path(__file__).with_name("static")
SCRIPTS = tuple(
    f"{folder}{name}.js"
    for folder, names in {
        "base/": ("common", "plots", "tables"),
        "lists/": ("figures", "charge", "events", "losses", "verdict"),
        "drawings/": ("charts", "radios", "arrows", "routes", "way", "map"),
        "": ("moments", "page"),
    }.items()
    for name in names
)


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
        scripts=[_text(script) for script in (*SCRIPTS, "report.js")],
        snapshot=snapshot,
        plotly=_packed_plotly(),
    )
    return list(pieces)


@cache
def _template() -> jinja2.Template:
    """It takes far longer to compile than to fill in, so it is kept compiled."""
    templates = jinja2.Environment(loader=jinja2.FileSystemLoader(STATIC), autoescape=True)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}

    def compile_into(folder: Path) -> None:
        templates.compile_templates(folder, ["html", "css"], zip=None, ignore_errors=False)

    compiled = cached("page", [digest_files(STATIC), version("jinja2")], compile_into)
    templates.loader = jinja2.ModuleLoader(compiled)
    return templates.get_template("page.html", globals={"style": _text("page.css")})


def _text(name: str) -> str:
    """Of a file that is no template, and so need not be compiled."""
    return (STATIC / name).read_text(encoding="utf-8")


@cache
def _packed_plotly() -> str:
    """Half the size, in each of a sweep's hundreds of folders. It is kept, since packing it is slow."""

    def pack(folder: Path) -> None:
        packed = gzip.compress(plotly_script().read_bytes(), compresslevel=6, mtime=0)
        (folder / "plotly.txt").write_bytes(base64.b64encode(packed))

    return (cached("packed-plotly", [version("plotly")], pack) / "plotly.txt").read_text(encoding="ascii")
