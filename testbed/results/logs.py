"""Each node's console, a line at a time, stamped with simulated time."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from testbed.basics import SECOND
from testbed.results.ports import LONGEST_LINE_BYTES, Copies, Port
from testbed.results.spool import Spool


class Logs:
    """Lines are held until `save`: a thousand nodes would use up the open files."""

    def __init__(self, folder: Path, names: Iterable[str], claim: Callable[[Path], Path]) -> None:
        """`claim` makes a further file the run's own, under another name if that one is taken."""
        folder.mkdir(exist_ok=True)
        self._claim = claim
        self._spool = Spool(folder)
        self._ports: defaultdict[str, dict[str, Port]] = defaultdict(dict)
        self._copies: defaultdict[str, Copies] = defaultdict(Copies)
        self._kept_in: dict[Port, Path] = {}
        self._paths = {name: folder / f"{name}.log" for name in names}
        self._lines: defaultdict[str, list[str]] = defaultdict(list)
        self._unfinished: dict[str, tuple[int, bytes]] = {}
        for path in self._paths.values():
            path.touch()

    def write(self, name: str, time_ns: int, data: bytes) -> list[str]:
        """Returns the lines that it completes."""
        *lines, rest = (self._unfinished.pop(name, (0, b""))[1] + data).split(b"\n")
        if len(rest) > LONGEST_LINE_BYTES:
            lines.append(rest)
        elif rest:
            self._unfinished[name] = (time_ns, rest)
        texts = [line.rstrip(b"\r").decode(errors="replace") for line in lines]
        for text in texts:
            self._add(name, time_ns, text)
        return texts

    def sift(self, name: str, port_name: str, time_ns: int, data: bytes, *, is_logged: bool) -> bytes:
        """Of what an image sent on one port, the whole lines that are for `write`."""
        if not (port := self._ports[name].get(port_name)):
            port = self._ports[name][port_name] = Port(port_name, is_logged=is_logged)
        lines = port.read(time_ns, data)
        self._open_if_kept(name, port)
        copies = self._copies[name]
        return b"".join(line + b"\n" for line in lines if not copies.is_copy(port_name, time_ns, line))

    def ports_with_text(self, name: str) -> list[str]:
        return [port.name for port in self._ports.get(name, {}).values() if port.has_text]

    def note(self, name: str, time_ns: int, text: str) -> None:
        """For what a node reported in a record, or what was done to it."""
        self._add(name, time_ns, f"[{text}]")

    def read(self, name: str) -> str:
        return self._paths[name].read_text(encoding="utf-8") + "".join(self._lines.get(name, ()))

    def save(self) -> None:
        for name, lines in self._lines.items():
            with self._paths[name].open("a", encoding="utf-8") as file:
                file.writelines(lines)
        self._lines.clear()
        for ports in self._ports.values():
            for port in ports.values():
                for data in port.take_kept(self._spool):
                    with self._kept_in[port].open("ab") as kept:
                        kept.write(data)

    def finish(self) -> None:
        for name, ports in self._ports.items():
            for port in ports.values():
                if (text := port.finish()) and text.strip() != b">":
                    self.write(name, port.latest_ns, text + b"\n")
                self._open_if_kept(name, port)
        for name, (time_ns, rest) in list(self._unfinished.items()):
            if rest.strip() != b">":  # the CLI's prompt
                self.write(name, time_ns, b"\n")
        self.save()

    def _open_if_kept(self, name: str, port: Port) -> None:
        if port.is_kept and port not in self._kept_in:
            path = self._kept_in[port] = self._claim(self._paths[name].with_name(f"{name}.{port.name}.bin"))
            self.note(name, port.latest_ns, f"all bytes of {port.name} are kept in {path.name}")

    def _add(self, name: str, time_ns: int, text: str) -> None:
        self._lines[name].append(f"{time_ns / SECOND:.6f} {text}\n")
