using Testbed.Hardware;

namespace Testbed.Chips.Cc2538;

/// <summary>The cache mode and the die's description. Flash is written through the ROM.</summary>
public sealed class FlashControl : Peripheral
{
    public const uint ChipId = 0xB964;

    private const uint Control = 0x08, DieConfig0 = 0x14, DieConfig2 = 0x1C;
    private const uint EraseOrWrite = 3, CacheEnabled = 1 << 2;
    private const uint Ram32KiB = 4 << 7, HasUsb = 1 << 3, Revision2 = 2 << 12, HasRadioAndAes = 6;

    public FlashControl(Slot slot) : base(slot)
    {
        Keep(Control);
        this[Control] = CacheEnabled;
    }

    public override uint Read(uint offset) => offset switch
    {
        DieConfig0 => ChipId << 16 | Ram32KiB | Die.FlashBytes / (128 * 1024) << 4 | HasUsb,
        DieConfig2 => Revision2 | HasRadioAndAes,
        _ => base.Read(offset),
    };

    public override void Write(uint offset, uint value)
    {
        if (offset == Control && (value & EraseOrWrite) != 0)
        {
            NoticeUnmodelled(offset);
        }
        base.Write(offset, value & ~EraseOrWrite);
    }
}
