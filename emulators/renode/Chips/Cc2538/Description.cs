using System.Collections.Generic;
using Testbed.Core;
using Testbed.Hardware;

namespace Testbed.Chips.Cc2538;

/// <summary>The CC2538. Interrupts have the numbers of the regular map.</summary>
[Named("cc2538")]
public sealed class Description : ChipDescription
{
    public override CoreModel Core =>
        new("cortex-m3", CpuId: 0x412FC230, PriorityBits: 3) { Interrupts = 148 }; // r2p0

    public override (uint Start, uint SizeBytes) Ram => (0x20000000, 32 * 1024);
    public override IEnumerable<string> Pins => Pads.Names;
    public override IEnumerable<string> SpiBuses => ["spi0", "spi1"];
    public override IEnumerable<string> I2cBuses => ["i2c0"];

    public override IReadOnlyList<Part> Parts =>
    [
        Unmodelled(0x40000000, 0x4011000), // the peripherals and accelerators that have no row below
        Unmodelled(0xE0000000, 0x100000), // debug and trace
        Unmodelled(Flash.Start, 512 * 1024), // only a store comes here, and it changes nothing
        new(0x00280000, [], slot => new Flash(slot), Flash.InformationBytes, Lasts: true),
        new(Rom.Calls, [], slot => new Rom(slot), Rom.CallsBytes, Lasts: true),
        new(0x22000000, [], slot => new BitBand(slot, Ram.Start), 32 * Ram.SizeBytes, Lasts: true),
        new(0x42000000, [], slot => new BitBand(slot, 0x40000000), 0x2000000, Lasts: true),
        new(0x400D2000, [], slot => new SystemControl(slot)),
        new(0x400D5000, [145], slot => new SleepTimer(slot)),
        new(0x400D4000, [], slot => new Pads(slot)),
        new(0x400D9000, [0], slot => new Gpio(slot, port: 0)),
        new(0x400DA000, [1], slot => new Gpio(slot, port: 1)),
        new(0x400DB000, [2], slot => new Gpio(slot, port: 2)),
        new(0x400DC000, [3], slot => new Gpio(slot, port: 3)),
        new(0x400D7000, [14], slot => new Adc(slot)),
        new(0x40088000, [141, 142, 146], slot => new Radio(slot)), // its events, its errors, the MAC timer
        new(0x4000C000, [5], slot => new Uart(slot, port: 0)),
        new(0x4000D000, [6], slot => new Uart(slot, port: 1)),
        new(0x40008000, [7], slot => new Ssi(slot, number: 0)),
        new(0x40009000, [34], slot => new Ssi(slot, number: 1)),
        new(0x40020000, [8], slot => new I2cMaster(slot)),
        new(0x40030000, [19, 20], slot => new Timer(slot, number: 0)),
        new(0x40031000, [21, 22], slot => new Timer(slot, number: 1)),
        new(0x40032000, [23, 24], slot => new Timer(slot, number: 2)),
        new(0x40033000, [35, 36], slot => new Timer(slot, number: 3)),
        new(0x400FF000, [46], slot => new Dma(slot)),
        new(0x4008B000, [143], slot => new Aes(slot)),
        new(0x40089000, [], slot => new Usb(slot)),
        new(0x400D3000, [], slot => new FlashControl(slot)),
        new(0x400D6000, [], slot => new AnalogSettings(slot)),
        new(0x44010000, [], slot => new TestSettings(slot)),
    ];
}
