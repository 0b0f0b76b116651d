"""The name of each register of a chip, from its vendor's SVD file and from Arm's header for its core."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

from testbed.toolchain import packages
from testbed.toolchain.cache import cached
from testbed.toolchain.crates import unpacked

# ARMv7-M Architecture Reference Manual, B3.2 and C1.1, by the names of CMSIS's structures.
_CORE_BLOCKS = {
    "ITM": 0xE0000000,
    "DWT": 0xE0001000,
    "SCnSCB": 0xE000E000,
    "SysTick": 0xE000E010,
    "NVIC": 0xE000E100,
    "SCB": 0xE000ED00,
    "MPU": 0xE000ED90,
    "CoreDebug": 0xE000EDF0,
    "FPU": 0xE000EF30,
    "TPI": 0xE0040000,
}
_STRUCTURE = re.compile(r"^typedef struct$(.*?)^\}\s+(\w+)_Type;", re.MULTILINE | re.DOTALL)
_MEMBER = re.compile(
    r"(?:uint(?P<bits>\d+)_t|\})\s+(?P<name>[A-Z]\w*)\s*(?:\[(?P<count>\d+)U\])?;.*Offset: (?P<offset>0x\w+)"
)
_FILE = "names.json"


@cache
def register_names(chip: str) -> Mapping[int, str]:
    """As "RADIO.TXPOWER". Peripherals that share an address give "COMP.ENABLE or LPCOMP.ENABLE"."""
    crate = packages.REGISTER_DESCRIPTIONS[chip]

    def write(folder: Path) -> None:
        names = defaultdict(list)
        for address, name in (*_of_peripherals(unpacked(crate) / crate.folders[0]), *_of_core()):
            names[address].append(name)
        (folder / _FILE).write_text(json.dumps({at: " or ".join(each) for at, each in names.items()}))

    folder = cached("register-names", [crate, packages.NRF_HEADERS, Path(__file__).read_text()], write)
    return {int(address): name for address, name in json.loads((folder / _FILE).read_text()).items()}


def _of_peripherals(svd: Path) -> Iterator[tuple[int, str]]:
    from cmsis_svd.model import SVDRegisterCluster  # only the first run on a machine needs them
    from cmsis_svd.parser import SVDParser

    for peripheral in SVDParser.for_xml_file(str(svd)).get_device().get_peripherals():
        # The parser joins a group to its member with "_". Nordic writes SEQ[0].PTR and PSEL.OUT[0].
        groups = [each.name for each in peripheral.registers or () if isinstance(each, SVDRegisterCluster)]
        joint = re.compile("(" + "|".join([r"\]", *(f"^{name}" for name in groups)]) + ")_")
        for register in peripheral.get_registers():
            if register.name and register.name != "UNUSED":  # Nordic's filler for a bare interrupt
                name = joint.sub(r"\1.", register.name)
                yield (
                    (peripheral.base_address or 0) + (register.address_offset or 0),
                    f"{peripheral.name}.{name}",
                )


def _of_core() -> Iterator[tuple[int, str]]:
    """The Cortex-M3's registers are among the M4's."""
    header = packages.nrf_headers() / "arm/CMSIS_5/CMSIS/Core/Include/core_cm4.h"
    for members, block in _STRUCTURE.findall(header.read_text()):
        for member in _MEMBER.finditer(members):
            start, name = _CORE_BLOCKS[block] + int(member["offset"], 16), f"{block}.{member['name']}"
            if not member["count"]:
                yield start, name
                continue
            size_bytes = int(member["bits"] or 32) // 8
            for offset in range(0, int(member["count"]) * size_bytes, 4):
                yield start + offset, f"{name}[{offset // size_bytes}]"
