"""Lets OTCI, OpenThread's own Python client (tools/otci in its tree), drive a node."""

import re
from collections.abc import Callable
from typing import Any

from testbed.api.starting import Mesh
from testbed.errors import CommandError, SetupError, Timeout


def connect_otci(mesh: Mesh, name: str) -> Any:
    """An `otci.OTCI` for that node, in place of `otci.connect_cli_sim`. Its waits run the whole mesh."""
    try:
        import otci
    except ImportError as error:
        raise SetupError("OTCI is not installed. In OpenThread's tree: pip install ./tools/otci") from error
    return otci.connect_cmd_handler(_Handler(mesh, name, otci.errors.ExpectLineTimeoutError))


class _Handler:
    """OTCI's `OTCommandHandler`. It cannot derive from that class, since OTCI is no dependency."""

    def __init__(self, mesh: Mesh, name: str, timeout_error: Callable[[str], Exception]) -> None:
        self._mesh = mesh
        self._node = mesh.nodes[name]
        self._timeout_error = timeout_error
        self._on_line: Callable[[str], object] | None = None
        self._log_line: re.Pattern[str] | None = None

    def __repr__(self) -> str:
        return self._node.name

    def execute_command(self, cmd: str, timeout: float) -> list[str]:
        self._heard(self._node.read())
        try:
            return self._heard([*self._node.command(cmd, timeout), "Done"])
        except CommandError as error:
            if not error.answer:
                raise
            return self._heard(error.answer)
        except Timeout as error:
            raise self._timeout_error("Done") from error

    def wait(self, duration: float) -> list[str]:
        self._mesh.advance(duration)
        return self._heard(self._node.read())

    def set_line_read_callback(self, callback: Callable[[str], object] | None) -> None:
        self._on_line = callback

    def set_filter(self, log_line: re.Pattern[str]) -> None:
        self._log_line = log_line

    def close(self) -> None:
        """The node goes on until its mesh closes."""

    def shell(self, cmd: str, timeout: float) -> list[str]:
        raise NotImplementedError(f"node {self._node.name} has OpenThread's CLI and no shell for {cmd!r}")

    execute_platform_command = shell

    def _heard(self, lines: list[str]) -> list[str]:
        if self._on_line:
            for line in lines:
                self._on_line(line)
        return [line for line in lines if not (self._log_line and self._log_line.match(line))]
