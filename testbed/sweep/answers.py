"""What a worker sends back for a point."""

from dataclasses import dataclass
from typing import NewType

# Plain bytes, so that Dask knows their size. The run inside may have failed.
PackedResult = NewType("PackedResult", bytes)


@dataclass(frozen=True)
class Failure:
    """There is no result folder."""

    cause: str


Answer = PackedResult | Failure
