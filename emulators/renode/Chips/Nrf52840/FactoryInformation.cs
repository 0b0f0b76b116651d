using System;
using System.Buffers.Binary;
using Testbed.Hardware;

namespace Testbed.Chips.Nrf52840;

/// <summary>
/// The FICR of an nRF52840-QIAA with the build code D0. Drivers copy the first word of the device ID into the
/// end of their address, so it holds the EUI-64's last four bytes in that order.
/// </summary>
public sealed class FactoryInformation(Slot slot) : Peripheral(slot)
{
    private const uint Erased = 0xFFFFFFFF;

    public override uint Read(uint offset) => offset switch
    {
        0x010 => Flash.PageBytes,
        0x014 => Flash.Bytes / Flash.PageBytes,
        0x060 or 0x0A4 => BinaryPrimitives.ReverseEndianness((uint)Die.Eui64), // DEVICEID[0], DEVICEADDR[0]
        0x064 or 0x0A8 => (uint)(Die.Eui64 >> 32), // DEVICEID[1], DEVICEADDR[1]
        >= 0x080 and <= 0x09C => RootKeyWord(offset), // ER and IR
        0x0A0 => Erased, // DEVICEADDRTYPE: random
        0x100 => 0x52840, // INFO.PART
        0x104 => 0x41414430, // INFO.VARIANT: AAD0
        0x108 => 0x2004, // INFO.PACKAGE: QI
        0x10C => 256, // INFO.RAM, in KiB
        0x110 => 1024, // INFO.FLASH
        0x130 => 8, // by which nrf52_erratas.h knows an nRF52840
        0x134 => 3, // and its revision; that this one is D0 is recalled
        >= 0x350 and <= 0x358 => Erased, // PRODTEST: done
        >= 0x404 and <= 0x444 => Uncalibrated(0x404), // TEMP
        >= 0xC00 and <= 0xC1C => Uncalibrated(0xC00), // TRNG90B
        _ => base.Read(offset) | Erased,
    };

    // One notice stands for a whole table.
    private uint Uncalibrated(uint table)
    {
        NoticeHarmless(table);
        return Erased;
    }

    // Random, and for each chip always the same.
    private uint RootKeyWord(uint offset) =>
        (uint)new Random((int)((Die.Eui64 + offset) * 0x9E3779B97F4A7C15 >> 33)).NextInt64();
}
