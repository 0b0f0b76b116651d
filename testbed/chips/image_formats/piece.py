"""What every format is read into."""

from typing import NamedTuple


class Piece(NamedTuple):
    address: int
    data: bytes
    is_padding: bool = False  # it only aligns the next piece, so it is no part of the image's size

    @property
    def stop(self) -> int:
        return self.address + len(self.data)
