"""Writes an ELF again as vendors ship it."""

import struct
import subprocess

NRF52840_FAMILY = 0xADA52840


def converted(elf, path, *options):
    """Intel HEX or a raw binary, by the suffix of `path`."""
    kind = "binary" if path.suffix == ".bin" else "ihex"
    subprocess.run(["arm-none-eabi-objcopy", "-O", kind, *options, elf, path], check=True)
    return path


def uf2(data, address, family=NRF52840_FAMILY, flags=0x2000):
    chunks = [data[start : start + 256] for start in range(0, len(data), 256)]
    return b"".join(
        struct.pack("<5I", 0x0A324655, 0x9E5D5157, flags, address + 256 * number, len(chunk))
        + struct.pack("<3I476sI", number, len(chunks), family, chunk, 0x0AB16F30)
        for number, chunk in enumerate(chunks)
    )
