using System.Buffers.Binary;
using Testbed.Hardware;

namespace Testbed.Chips.Nrf52840;

/// <summary>
/// The FICR. Drivers copy the first word of the device ID into the end of their address, so it holds the
/// EUI-64's last four bytes in that order.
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
        0x0A0 => Erased, // DEVICEADDRTYPE: random
        0x100 => 0x52840, // INFO.PART
        0x104 or 0x108 => Erased, // INFO.VARIANT, INFO.PACKAGE: unspecified
        0x10C => 256, // INFO.RAM, in KiB
        0x110 => 1024, // INFO.FLASH
        0x130 or 0x134 => Erased, // where Nordic's start-up code looks for a revision with errata
        >= 0x350 and <= 0x358 => Erased, // PRODTEST: done
        >= 0x404 and <= 0x444 => Erased, // TEMP's calibration, on which no measurement here depends
        _ => base.Read(offset) | Erased,
    };
}
