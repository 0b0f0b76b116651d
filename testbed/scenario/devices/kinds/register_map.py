"""`register_map`: a device on I²C or SPI that its user describes."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Literal

from testbed.chips.terminals import Terminals
from testbed.scenario.devices.kind import BUS, CURRENT, LEVEL, PIN, Device, Level, Mistake, Need, in_hex
from testbed.scenario.devices.signals import Input, Signal, signal
from testbed.scenario.keys import Keys, Value, key, section, values
from testbed.scenario.keys.shapes import below, by_name
from testbed.scenario.keys.values import NAME, SWITCH, choice, integer
from testbed.scenario.syntax.named_files import is_read
from testbed.scenario.syntax.spelling import unknown
from testbed.scenario.syntax.table import words
from testbed.scenario.syntax.tree import Item, merge
from testbed.scenario.syntax.yaml_reader import read_file
from testbed.scenario.traces.readings import Quantity

ByteOrder = Literal["big", "little"]
Addressing = Literal["bytes", "registers"]

_MOST = 10**12
_MOST_REGISTERS = 1024
_WORD = in_hex(0, 2**32 - 1)
_BIT = integer(0, 15)
_NUMBER = values.real(-_MOST, _MOST)


def _quantity(name: str) -> Quantity:
    return Quantity(name, re.escape("".join(words(name))), -_MOST, _MOST)


def _mask(bit: int | None) -> int:
    return 0 if bit is None else 1 << bit


class MappedRegister(Keys):
    kind = "register"
    title = "Device register"
    example = "{at: 0x0F, reset: 0x33, read_only: true}"

    at: int | None = key("at", in_hex(0, 0xFFFF), "Its address, which it needs.", default=None)
    width_bits: int = key("width", integer(8, 32, 8), "Its size in bits: 8, 16, 24 or 32.", default=8)
    reset: int = key("reset", _WORD, "Its value when the power comes.", default=0)
    read_only: bool = key("read_only", SWITCH, "Whether it ignores what is written.", default=False)
    self_clearing: int = key(
        "self_clearing", _WORD, "The bits that read as 0 again once they are written.", default=0
    )
    scale: float = key("scale", _NUMBER, "What one count of it is worth, in its input's unit.", default=1.0)
    offset: float = key("offset", _NUMBER, "The input at which it counts 0.", default=0.0)
    signed: bool = key("signed", SWITCH, "Whether the count is in two's complement.", default=False)
    shift_bits: int = key("shift", integer(0, 31), "How many bits the count is moved to the left.", default=0)
    current_ua: float = key(
        "current", CURRENT, "What the device draws more while one of `current_bits` is set.", default=0.0
    )
    current_bits: int = key("current_bits", _WORD, "The bits that turn `current` on.", default=2**32 - 1)

    def mistakes(self) -> Iterator[Mistake]:
        if self.at is None:
            yield Mistake(("at",), "is required")
        for name, value in (("reset", self.reset), ("self_clearing", self.self_clearing)):
            if value >> self.width_bits:
                yield Mistake((name,), f"{value:#x} does not fit into its `width` of {self.width_bits} bits")
        if self.shift_bits >= self.width_bits:
            yield Mistake(("shift",), f"must be less than its `width` of {self.width_bits} bits")
        if not self.scale:
            yield Mistake(("scale",), "must not be 0")

    def settings(self) -> dict[str, object]:
        return {
            "at": self.at,
            "bytes": self.width_bits // 8,
            "reset": self.reset,
            "is_read_only": self.read_only,
            "self_clearing": self.self_clearing,
            "is_signed": self.signed,
            "scale": self.scale,
            "offset": self.offset,
            "shift": self.shift_bits,
            "current_ua": self.current_ua,
            "current_bits": self.current_bits,
        }


class RegisterMap(Device):
    kind = "register_map"
    example = "{bus: i2c0, address: 0x48, registers: {id: {at: 0x0F, reset: 0x33}}}"
    meaning = "A device on I²C or SPI that [you describe](devices.md#a-device-of-your-own)."

    file: Path | None = key(
        "file", values.FILE, "A YAML file with any of these keys. Those written here win.", default=None
    )
    bus: str | None = key("bus", BUS, "Its I²C or SPI bus, which it needs.", default=None)
    address: int | None = key("address", in_hex(0x01, 0x7F), "On I²C, its address of 7 bits.", default=None)
    select: str | None = key("select", PIN, "On SPI, its chip select, which is active low.", default=None)
    registers: Mapping[str, MappedRegister] = key(
        "registers", by_name(NAME, section(MappedRegister)), "Its registers.", default_factory=dict
    )
    signals: Mapping[str, Signal] = key(
        "inputs",
        by_name(NAME, signal(_quantity("the input"))),
        "What the registers of these names measure.",
        default_factory=dict,
    )
    byte_order: ByteOrder = key(
        "byte_order", choice("byte order", ByteOrder), "Which end of a register comes first.", default="big"
    )
    addressing: Addressing = key(
        "addressing",
        choice("addressing", Addressing),
        "Whether each byte has an address, or each register only one.",
        default="bytes",
    )
    address_bits: int = key(
        "address_width",
        integer(8, 16, 8),
        "The bits in which a register's address is sent: 8 or 16.",
        default=8,
    )
    auto_increment: bool = key(
        "auto_increment", SWITCH, "Whether a transfer goes on to the next address.", default=True
    )
    increment_bit: int | None = key(
        "increment_bit",
        _BIT,
        "A bit of the address that decides this instead, for each transfer.",
        default=None,
    )
    read_bit: int | None = key(
        "read_bit",
        _BIT,
        "On SPI, the bit of the address that is set to read; by default its highest.",
        default=None,
    )
    write_bit: int | None = key("write_bit", _BIT, "In its place, a bit that is set to write.", default=None)
    dummy_bytes: int = key(
        "dummy_bytes", integer(0, 8), "On SPI, the bytes between the address and what is read.", default=0
    )
    interrupt: str | None = key(
        "interrupt",
        PIN,
        "A pin that is active from each new value of an input until the firmware reads an input.",
        default=None,
    )
    active: Level = key("active", LEVEL, "The active level of `interrupt`.", default="low")
    current_ua: float = key("current", CURRENT, "What it draws all the time.", default=0.0)

    @classmethod
    def value(cls) -> "Value[RegisterMap]":
        """It is written back with all that its file holds, so a stored result opens without the file."""

        def read(item: Item, context: str) -> "RegisterMap":
            if not (named := item.at("file")).empty and is_read(item):
                described = read_file(values.FILE.read(named, below(context, "file")), str(named.value))
                item = merge(described.without("file"), item)
            return cls.read(item, context)

        return replace(section(cls), read=read)

    def needs(self) -> Iterator[Need]:
        assert self.bus
        if self._is_on_spi and self.select:
            yield from (Need("bus", "SPI bus", self.bus), Need("select", "pin", self.select))
        else:
            yield Need("bus", "I2C bus", self.bus, self.address)
        if self.interrupt:
            yield Need("interrupt", "pin", self.interrupt)

    def settings(self, terminals: Terminals) -> Mapping[str, object]:
        return {
            "bus": self.bus,
            **({"select": self.select} if self._is_on_spi else {"address": self.address}),
            "interrupt": self.interrupt,
            "active_high": self.active == "high",
            "current_ua": self.current_ua,
            "registers": [{"name": name, **each.settings()} for name, each in self.registers.items()],
            "format": {
                "address_bytes": self.address_bits // 8,
                "addresses_bytes": self.addressing == "bytes",
                "is_little_endian": self.byte_order == "little",
                "increments": self.auto_increment,
                "dummy_bytes": self.dummy_bytes,
                **{f"{name}_flag": _mask(bit) for name, bit in self._flag_bits.items()},
            },
        }

    @property
    def inputs(self) -> Mapping[str, Input]:
        return {name: Input(_quantity(name), self.signals.get(name)) for name in self.registers}

    @property
    def outputs(self) -> Mapping[str, float]:
        return {name: register.reset for name, register in self.registers.items()}

    def mistakes(self) -> Iterator[Mistake]:
        if not self.bus:
            yield Mistake(("bus",), "is required")
        if self._is_on_spi and not self.select:
            yield Mistake(("select",), "is required on an SPI bus")
        if not self._is_on_spi and self.address is None:
            yield Mistake(("address",), "is required on an I2C bus")
        if self.read_bit is not None and self.write_bit is not None:
            yield Mistake(("write_bit",), "takes the place of `read_bit`; keep one")
        bits = [bit for bit in self._flag_bits.values() if bit is not None]
        for name, bit in self._flag_bits.items():
            if bit is not None and (bit >= self.address_bits or bits.count(bit) > 1):
                cause = f"must be a bit from 0 to {self.address_bits - 1} that has no other use"
                yield Mistake((f"{name}_bit",), cause)
        if not 0 < len(self.registers) <= _MOST_REGISTERS:
            yield Mistake(("registers",), f"needs 1 to {_MOST_REGISTERS:,}, as in {{id: {{at: 0x0F}}}}")
        for name in self.signals:
            if name not in self.registers:
                yield Mistake(("inputs", name), unknown("register", name, self.registers))
        for name, register in self.registers.items():
            yield from (Mistake(("registers", name, *path), cause) for path, cause in register.mistakes())
        yield from self._clashes(sum(map(_mask, bits)))

    def _clashes(self, flags: int) -> Iterator[Mistake]:
        owners: dict[int, str] = {}
        for name, register in self.registers.items():
            first, place = register.at or 0, ("registers", name, "at")
            for address in range(
                first, first + (register.width_bits // 8 if self.addressing == "bytes" else 1)
            ):
                if address >> self.address_bits:
                    yield Mistake(place, f"{address:#x} does not fit into its `address_width`")
                if (owner := owners.setdefault(address & ~flags, name)) != name:
                    is_inside = address > first or self.registers[owner].at != first
                    advice = "; if each register has one address, set `addressing: registers`" * is_inside
                    yield Mistake(place, f"{address:#x} is also that of {owner!r}{advice}")

    @property
    def _is_on_spi(self) -> bool:
        return "spi" in (self.bus or "")

    @property
    def _flag_bits(self) -> dict[str, int | None]:
        bits = {"increment": self.increment_bit}
        if not self._is_on_spi:
            return bits
        if self.write_bit is not None:
            return bits | {"write": self.write_bit}
        return bits | {"read": self.address_bits - 1 if self.read_bit is None else self.read_bit}
