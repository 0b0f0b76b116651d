"""What an image sends on its UARTs and RTT channels: whole lines of text for the log, and the rest as is."""

import re
import zlib
from collections import deque
from collections.abc import Iterator

from testbed.basics import SECOND
from testbed.results.spool import Spool, Spooled

LONGEST_LINE_BYTES = 4096

_NO_TEXT = re.compile("[\0-\x06\x0e-\x1a\x1c-\x1f\x7f\ufffd]")
_RTT_TERMINAL = re.compile(rb"\xff[0-9A-F]")  # selects one of the viewer's windows
_TEXT_PER_FLAW = 8  # beyond a line's first; with less it is binary
_SHORTEST_TEXT = 4  # fewer characters beside binary bytes are more of those
_SUREST_TEXT = 8  # so many characters in a row seldom come by chance
_COPY_WITHIN_NS = 2 * SECOND  # a UART may lag that far behind RTT
_RECENT_LINES = 256
_MOST_FRESH_BYTES = 1 << 16


class Port:
    """Any byte may show that it carries a binary log, so all are held until that is known."""

    def __init__(self, name: str, *, is_logged: bool) -> None:
        self.name = name
        self.is_logged = is_logged
        self.is_kept = not is_logged or (name.startswith("rtt") and name != "rtt0")
        self.has_text = False
        self.latest_ns = 0
        self._spooled: deque[Spooled] = deque()
        self._fresh = bytearray()
        self._unfinished = b""
        self._is_in_binary = False

    def read(self, time_ns: int, data: bytes) -> list[bytes]:
        """The lines of text that it completes."""
        self.latest_ns = time_ns
        self._fresh += data
        *lines, self._unfinished = (self._unfinished + data).split(b"\n")
        if len(self._unfinished) > LONGEST_LINE_BYTES:
            lines.append(self._unfinished)
            self._unfinished = b""
        return [text for line in lines if (text := self._text_of(line)) is not None]

    def finish(self) -> bytes | None:
        """The text that no line end has followed."""
        rest, self._unfinished = self._unfinished, b""
        return self._text_of(rest) if rest else None

    def take_kept(self, spool: Spool) -> Iterator[bytes]:
        """What its file still lacks."""
        if self.is_kept:
            while self._spooled:
                yield zlib.decompress(spool.get(self._spooled.popleft()))
            if self._fresh:
                yield bytes(self._fresh)
                self._fresh.clear()
        elif len(self._fresh) > _MOST_FRESH_BYTES:
            self._spooled.append(spool.put(zlib.compress(self._fresh, 1)))
            self._fresh.clear()

    def _text_of(self, line: bytes) -> bytes | None:
        if not self.is_logged:
            return None
        if self.name == "rtt0" and not self._is_in_binary:
            line = _RTT_TERMINAL.sub(b"", line)
        text = line.decode(errors="replace")
        self.is_kept |= bool(_NO_TEXT.search(text))
        pieces = _NO_TEXT.split(text if self._is_in_binary else text.strip("\0"))
        flaws, last = len(pieces) - 1, pieces[-1]
        is_short = len(text) < _SHORTEST_TEXT
        if flaws and (self._is_in_binary or is_short or (flaws - 1) * _TEXT_PER_FLAW > len(text)):
            self._is_in_binary = len(last) < _SUREST_TEXT or not last.isascii()
            if self._is_in_binary:
                return None
            pieces = [last]  # text has followed the binary bytes
        elif self._is_in_binary:
            self._is_in_binary = not text
            if is_short:
                return None
        self.has_text = True
        return "\ufffd".join(pieces).encode()


class Copies:
    """Tells a line that one node has just sent on another port too, as Zephyr's log does."""

    def __init__(self) -> None:
        self._recent: deque[tuple[int, bytes, set[str]]] = deque(maxlen=_RECENT_LINES)
        self._ports: set[str] = set()

    def is_copy(self, port: str, time_ns: int, line: bytes) -> bool:
        line = line.rstrip()
        self._ports.add(port)
        for sent_ns, sent, ports in self._recent if len(self._ports) > 1 else ():
            if sent == line and port not in ports and time_ns - sent_ns <= _COPY_WITHIN_NS:
                ports.add(port)
                return True
        self._recent.append((time_ns, line, {port}))
        return False
