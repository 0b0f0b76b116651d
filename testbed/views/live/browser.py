"""Hands the page to the user."""

import atexit
import html
import os
import sys
import tempfile
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

import click


def announce(url: str) -> None:
    click.echo(f"The page is at {url}", err=True)
    # Without a display, Python would start a text browser in this terminal.
    if sys.stderr.isatty() and (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        threading.Thread(target=webbrowser.open, args=[_private_link(url).as_uri()], daemon=True).start()


def serve_until_interrupted() -> None:
    with suppress(KeyboardInterrupt):
        click.echo("Ctrl-C closes the page.", err=True)
        threading.Event().wait()


def _private_link(url: str) -> Path:
    """Every user can read a browser's command line, so the token goes in a file that only this one can."""
    descriptor, name = tempfile.mkstemp(prefix="testbed-", suffix=".html")
    atexit.register(Path(name).unlink, missing_ok=True)
    with os.fdopen(descriptor, "w", encoding="utf-8") as file:
        file.write(f'<!doctype html>\n<meta http-equiv="refresh" content="0; url={html.escape(url)}">\n')
    return Path(name)
