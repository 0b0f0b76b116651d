"""Derives the nRF52840's cycles per instruction: python -m benchmarks.cycles

It counts every block of code that both ends of a saturated TCP transfer run, and weighs each instruction
as the Cortex-M4 Technical Reference Manual does (ARM DDI 0439D, 3.3), with no wait states. The wait for the
ECB peripheral is left out, since the peripheral decides how long that takes.
"""

import os
import re
import struct
import subprocess
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from testbed.basics import SECOND
from testbed.batch import run_scenario
from testbed.errors import RunError
from testbed.scenario import scenario_from_mapping
from testbed.simulation.images import flash_content
from testbed.toolchain import builds

# Table 3-1 gives ranges, and these are their middles.
REFILL_CYCLES = 2  # 1 to 3
DIVISION_CYCLES = 7  # 2 to 12
EXCEPTION_CYCLES = 12 + 10  # 3.9.1, to enter and to return

_DURATION_S = 10
_VECTORS = 16 + 48
_SCENARIO = {
    "duration": f"{_DURATION_S}s",
    "nodes": {"a": {}, "b": {}},
    "links": [{"between": ["a", "b"], "path_loss": "70dB"}],
    "flows": {"upload": {"from": "a", "to": "b", "protocol": "tcp", "traffic": "bulk"}},
}
_LISTING_LINE = re.compile(r"^ *([0-9a-f]+):\t([0-9a-f ]+)\t(\S+)\t?([^@;\n]*)", re.MULTILINE)


class Instruction(NamedTuple):
    size_bytes: int
    mnemonic: str
    operands: str

    @property
    def kind(self) -> str:
        for kind, pattern in (
            ("multiple", r"ldm|stm|push|pop|ldrd|strd"),
            ("load", r"ldr|tb[bh]"),
            ("store", r"str"),
            ("division", r"[su]div"),
            ("if-then", r"it"),
        ):
            if re.match(pattern, self.mnemonic):
                return kind
        return "other"

    @property
    def address_operands(self) -> list[str]:
        return re.findall(r"#?-?\w+", self.operands.partition("[")[2])


class Block(NamedTuple):
    start: int
    instructions: int
    next_start: int


@dataclass
class CycleCount:
    counts: Counter[str] = field(default_factory=Counter)
    cycles: Counter[str] = field(default_factory=Counter)
    refills: int = 0
    exceptions: int = 0

    def cycles_per_instruction(self, refill_cycles: int = REFILL_CYCLES) -> float:
        changes_of_flow = self.refills * refill_cycles + self.exceptions * EXCEPTION_CYCLES
        return (self.cycles.total() + changes_of_flow) / self.counts.total()


def disassemble(image: Path) -> dict[int, Instruction]:
    command = ["arm-none-eabi-objdump", "--disassemble", "--disassemble-zeroes", str(image)]
    listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return {
        int(address, 16): Instruction(len(code.replace(" ", "")) // 2, mnemonic, operands)
        for address, code, mnemonic, operands in _LISTING_LINE.findall(listing)
    }


def cycles_of(instruction: Instruction, previous: Instruction | None) -> int:
    """Without the refill after a branch. An instruction in an IT block counts as executed."""
    match instruction.kind:
        case "multiple":
            _, is_list, registers = instruction.operands.partition("{")
            return 1 + (registers.count(",") + 1 if is_list else 2)
        case "store" if all(offset.startswith("#") for offset in instruction.address_operands[1:]):
            return 1  # 3.3.2: with an immediate offset, the write buffer takes it
        case "load" | "store":
            return 1 if previous and _is_pipelined(instruction, previous) else 2
        case "division":
            return DIVISION_CYCLES
        case "if-then":
            return 0 if previous and previous.size_bytes == 2 else 1  # table 3-1, note d
    return 1


def _is_pipelined(instruction: Instruction, previous: Instruction) -> bool:
    """3.3.2: behind a load whose result is no part of its address, unless it loads the PC."""
    return (
        previous.kind == "load"
        and previous.operands.partition(",")[0] not in instruction.address_operands
        and not instruction.operands.startswith(("pc", "["))
    )


def weigh(
    blocks: Mapping[Block, int], code: Mapping[int, Instruction], handlers: Collection[int]
) -> CycleCount:
    counted = CycleCount()
    for block, count in blocks.items():
        address, previous = block.start, None
        for _ in range(block.instructions):
            instruction = code[address]
            counted.counts[instruction.kind] += count
            counted.cycles[instruction.kind] += count * cycles_of(instruction, previous)
            address, previous = address + instruction.size_bytes, instruction
        if block.next_start in handlers:
            counted.exceptions += count
        elif block.next_start != address:
            counted.refills += count
    return counted


def _is_pause(block: Block, code: Mapping[int, Instruction]) -> bool:
    """Mostly NOPs, which take two bytes each."""
    addresses = range(block.start, block.start + 2 * block.instructions, 2)
    return 2 * sum(at in code and code[at].mnemonic == "nop" for at in addresses) > block.instructions


def profile_transfer() -> Counter[Block]:
    with tempfile.TemporaryDirectory() as scratch:
        profile = Path(scratch, "blocks.txt")
        with patch.dict(os.environ, TESTBED_BLOCK_PROFILE=str(profile)):
            summary = run_scenario(scenario_from_mapping(_SCENARIO), Path(scratch, "out"))
        if not summary.is_complete:
            raise RunError(summary.error or summary.status)
        blocks: Counter[Block] = Counter()
        for line in profile.read_text().splitlines():
            time_ns, start, instructions, next_start, count = map(int, line.split())
            if 0 < time_ns / SECOND - (summary.warmup_s or 0) <= _DURATION_S:
                blocks[Block(start, instructions, next_start)] += count
        return blocks


def describe(counted: CycleCount) -> Iterator[str]:
    total = counted.counts.total()
    yield f"{total:,} instructions in {_DURATION_S} s of a one-hop TCP transfer"
    for kind, count in counted.counts.most_common():
        yield f"  {kind:<16}{count / total:7.2%}  {counted.cycles[kind] / count:5.2f} cycles each"
    yield f"  {'taken branches':<16}{counted.refills / total:7.2%}  {REFILL_CYCLES:5.2f} more"
    yield f"  {'exceptions':<16}{counted.exceptions / total:7.2%}  {EXCEPTION_CYCLES:5.2f} more"
    mean, least, most = (counted.cycles_per_instruction(refill) for refill in (REFILL_CYCLES, 1, 3))
    yield f"{mean:.3f} cycles per instruction ({least:.2f} to {most:.2f} for refills of 1 to 3 cycles)"


def main() -> None:
    image = builds.firmware()
    vectors = struct.unpack_from(f"<{_VECTORS}I", flash_content(image))
    handlers = {vector & ~1 for vector in vectors[2:]}
    code = disassemble(image)
    work = {block: count for block, count in profile_transfer().items() if not _is_pause(block, code)}
    print("\n".join(describe(weigh(work, code, handlers))))


if __name__ == "__main__":
    main()
