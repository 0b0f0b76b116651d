"""Tells an ELF from its first bytes, without the library that reads one, which is slow to load."""


def is_elf(start: bytes) -> bool:
    return start.startswith(b"\x7fELF")
