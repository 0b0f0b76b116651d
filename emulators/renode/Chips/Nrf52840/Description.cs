using System.Collections.Generic;
using System.Linq;
using Testbed.Core;
using Testbed.Hardware;

namespace Testbed.Chips.Nrf52840;

/// <summary>The nRF52840 (product specification, "Memory" and "Instantiation").</summary>
[Named("nrf52840")]
public sealed class Description : ChipDescription
{
    public override CoreModel Core => new("cortex-m4f", CpuId: 0x410FC241, PriorityBits: 3); // r0p1
    public override (uint Start, uint SizeBytes) Ram => (0x20000000, 256 * 1024);

    public override IEnumerable<string> Pins => Enumerable.Range(0, Gpio.Pins).Select(Gpio.NameOf);
    public override IEnumerable<string> SpiBuses => ["spi0", "spi1", "spi2", "spi3"];
    public override IEnumerable<string> I2cBuses => ["i2c0", "i2c1"];

    public override IReadOnlyList<Part> Parts =>
    [
        new(0x40000000, [], slot => new MissingPeripherals(slot), 0x30000),
        Unmodelled(0xE0000000, 0x100000), // debug and trace
        new(0xF0000000, [], slot => new RomTable(slot), Lasts: true),
        new(0x00000000, [], slot => new Flash(slot), Flash.Bytes, Lasts: true),
        new(0x10000000, [], slot => new FactoryInformation(slot), Lasts: true),
        new(0x10001000, [], slot => new UserInformation(slot), Lasts: true),
        new(0x4001F000, [], slot => new Ppi(slot)),
        new(0x40027000, [], slot => new Usbd(slot)),
        new(0x4001E000, [], slot => new Nvmc(slot)),
        new(0x40000000, [0], slot => new Clock(slot)),
        new(0x40001000, [1], slot => new Radio(slot)),
        new(0x40006000, [6], slot => new Gpiote(slot)),
        new(0x50000000, [], slot => new Gpio(slot)),
        new(0x40002000, [2], slot => new Uarte(slot, port: 0)),
        new(0x40028000, [40], slot => new Uarte(slot, port: 1)),
        new(0x40003000, [3], slot => new SerialMaster(slot, "spi0", "i2c0")),
        new(0x40004000, [4], slot => new SerialMaster(slot, "spi1", "i2c1")),
        new(0x40023000, [35], slot => new SerialMaster(slot, "spi2", null)),
        new(0x4002F000, [47], slot => new SerialMaster(slot, "spi3", null, isFast: true)),
        new(0x40007000, [7], slot => new Saadc(slot)),
        new(0x4001C000, [28], slot => new Pwm(slot)),
        new(0x40021000, [33], slot => new Pwm(slot)),
        new(0x40022000, [34], slot => new Pwm(slot)),
        new(0x4002D000, [45], slot => new Pwm(slot)),
        new(0x12000000, [], slot => new ExternalFlash(slot), NorFlash.Bytes, Lasts: true),
        new(0x40029000, [41], slot => new Qspi(slot)),
        new(0x40008000, [8], slot => new Timer(slot, compares: 4)),
        new(0x40009000, [9], slot => new Timer(slot, compares: 4)),
        new(0x4000A000, [10], slot => new Timer(slot, compares: 4)),
        new(0x4001A000, [26], slot => new Timer(slot, compares: 6)),
        new(0x4001B000, [27], slot => new Timer(slot, compares: 6)),
        new(0x4000B000, [11], slot => new Rtc(slot, compares: 3)),
        new(0x40011000, [17], slot => new Rtc(slot, compares: 4)),
        new(0x40024000, [36], slot => new Rtc(slot, compares: 4)),
        new(0x4000C000, [12], slot => new Thermometer(slot)),
        new(0x4000D000, [13], slot => new Rng(slot)),
        new(0x4000E000, [14], slot => new Ecb(slot)),
        new(0x4000F000, [15], slot => new CcmAndAar(slot)),
        new(0x5002A000, [], slot => new CryptoCellSwitch(slot)),
        new(0x5002B000, [42], slot => new CryptoCell(slot)),
        new(0x40010000, [16], slot => new Watchdog(slot)),
        new(0x40014000, [20], slot => new EventGenerator(slot)),
        new(0x40015000, [21], slot => new EventGenerator(slot)),
        new(0x40016000, [22], slot => new EventGenerator(slot)),
        new(0x40017000, [23], slot => new EventGenerator(slot)),
        new(0x40018000, [24], slot => new EventGenerator(slot)),
        new(0x40019000, [25], slot => new EventGenerator(slot)),
    ];
}
