"""What a worker sends back for a point."""

from dataclasses import dataclass
from pathlib import Path

LOST_WORKERS = "each worker that took this point died, perhaps for want of memory"


@dataclass(frozen=True)
class Ran:
    """The run may have failed."""

    result: Path | bytes  # its folder, or that packed
    is_reused: bool = False  # it started from an earlier point's warm-up

    def __sizeof__(self) -> int:
        return self.result.__sizeof__()  # Dask counts what its workers hold


@dataclass(frozen=True)
class Failure:
    """There is no result folder."""

    cause: str


Answer = Ran | Failure
