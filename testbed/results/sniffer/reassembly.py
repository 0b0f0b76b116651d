"""Tells when a node has got all the fragments of a packet."""

from testbed.results.sniffer.lowpan import Piece


class Reassembly:
    def __init__(self) -> None:
        self._begun: dict[tuple[str, bytes], tuple[Piece, int]] = {}  # each with how much has come

    def add(self, sender: str, piece: Piece) -> Piece | None:
        """The packet's first piece, if it is whole now. Fragments come in order."""
        key, first = (sender, piece.datagram), piece
        if not piece.start:
            if key not in self._begun or self._begun[key][1] != piece.offset:
                return None
            first, _ = self._begun.pop(key)
        if piece.end >= piece.size_bytes:
            return first
        self._begun[key] = (first, piece.end)
        return None
