using System;
using Testbed.Core;
using Testbed.Hardware;

namespace Testbed.Chips.Cc2538;

/// <summary>The flash controller, and the die's description. The core waits while the flash works.</summary>
public sealed class FlashControl : Peripheral
{
    public const uint ChipId = 0xB964;

    private const uint Control = 0x08, Address = 0x0C, Data = 0x10, DieConfig0 = 0x14, DieConfig2 = 0x1C;
    private const uint Erases = 1, Writes = 2, CacheMode = 3 << 2, Cached = 1 << 2, Prefetched = 2 << 2;
    private const uint Aborted = 1 << 5, Busy = 1 << 7, InformationPage = 1 << 8, OpensLastPage = 1 << 9;
    private const uint Ram32KiB = 4 << 7, HasUsb = 1 << 3, Revision2 = 2 << 12, HasRadioAndAes = 6;
    private const uint WordAddresses = 0x1FFFF;

    private readonly Flash flash;
    private readonly Alarm writingEnd; // when the next word has not come in the time that one takes

    public FlashControl(Slot slot) : base(slot)
    {
        flash = Die.Find<Flash>();
        Show(Control, Data);
        this[Control] = Cached;
        writingEnd = Node.NewAlarm(() => this[Control] &= ~(Writes | Busy));
    }

    private uint Target => Flash.Start + 4 * this[Address];

    private bool MayChange => !IsSet(Control, InformationPage) &&
                              (IsSet(Control, OpensLastPage) || !flash.IsInLastPage(Target));

    public override uint Read(uint offset) => offset switch
    {
        DieConfig0 => ChipId << 16 | Ram32KiB | Die.FlashBytes / (128 * 1024) << 4 | HasUsb,
        DieConfig2 => Revision2 | HasRadioAndAes,
        _ => base.Read(offset),
    };

    public override void Write(uint offset, uint value)
    {
        switch (offset)
        {
            case Control:
                Begin(value);
                break;
            case Address:
                this[Address] = value / 4 & WordAddresses;
                break;
            case Data when IsSet(Control, Writes):
                writingEnd.Set(Node.NowNs + 2 * Flash.WriteNs);
                AbortUnless(MayChange && flash.Program(BitConverter.GetBytes(value), Target) == Flash.Done);
                this[Address] = this[Address] + 1 & WordAddresses;
                break;
            default:
                base.Write(offset, value);
                break;
        }
    }

    private void AbortUnless(bool isDone) => this[Control] |= Bit(!isDone, Aborted);

    private void Begin(uint command)
    {
        // Without its cache the core is slower than an instruction's time says.
        NoticeUnless((command & (CacheMode | InformationPage)) is Cached or Prefetched, Control);
        var (erases, writes) = ((command & Erases) != 0, (command & Writes) != 0);
        this[Control] = command & (CacheMode | InformationPage | OpensLastPage) | Bit(writes, Writes | Busy) |
                        Bit(!erases && !writes, this[Control] & Aborted);
        if (erases)
        {
            AbortUnless(MayChange && flash.Erase(Target - Target % Flash.PageBytes, 1) == Flash.Done);
        }
        writingEnd.Set(Node.NowNs + (erases ? Flash.EraseNs : 0) + Flash.WriteNs);
    }
}
