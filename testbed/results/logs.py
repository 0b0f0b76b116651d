"""Each node's console, a line at a time, stamped with simulated time."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from testbed.basics import SECOND

_LONGEST_LINE_BYTES = 4096


class Logs:
    """Lines are held until `save`: a thousand nodes would use up the open files."""

    def __init__(self, folder: Path, names: Iterable[str]) -> None:
        folder.mkdir(exist_ok=True)
        self._paths = {name: folder / f"{name}.log" for name in names}
        self._lines: defaultdict[str, list[str]] = defaultdict(list)
        self._unfinished: dict[str, tuple[int, bytes]] = {}
        for path in self._paths.values():
            path.touch()

    def write(self, name: str, time_ns: int, data: bytes) -> list[str]:
        """Returns the lines that it completes."""
        *lines, rest = (self._unfinished.pop(name, (0, b""))[1] + data).split(b"\n")
        if len(rest) > _LONGEST_LINE_BYTES:
            lines.append(rest)
        elif rest:
            self._unfinished[name] = (time_ns, rest)
        texts = [line.rstrip(b"\r").decode(errors="replace") for line in lines]
        for text in texts:
            self._add(name, time_ns, text)
        return texts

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

    def finish(self) -> None:
        for name, (time_ns, rest) in list(self._unfinished.items()):
            if rest.strip() != b">":  # the CLI's prompt
                self.write(name, time_ns, b"\n")
        self.save()

    def _add(self, name: str, time_ns: int, text: str) -> None:
        self._lines[name].append(f"{time_ns / SECOND:.6f} {text}\n")
