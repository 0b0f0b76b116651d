using System;
using Testbed.Wire;

namespace Testbed.Nrf52840;

/// <summary>
/// What all of the chip's peripherals share: tasks, events, shortcuts and interrupt enables at fixed offsets
/// (product specification, "Peripheral interface"). Any other register keeps what is written to it.
/// </summary>
public abstract class Peripheral(Chip chip, uint baseAddress)
{
    private const uint FirstEvent = 0x100, Shortcuts = 0x200;
    private const uint IntEn = 0x300, IntEnSet = 0x304, IntEnClr = 0x308;

    private readonly uint[] registers = new uint[1024];
    private ulong events;

    public uint BaseAddress => baseAddress;

    protected Chip Chip => chip;
    protected Node Node { get; } = chip.Node;
    protected ref uint this[uint offset] => ref registers[offset / 4];
    protected uint EnabledInterrupts => this[IntEn];
    protected uint ShortcutBits => this[Shortcuts];

    public uint Read(uint offset) => offset switch {
        < FirstEvent => 0,
        < Shortcuts => (uint)(events >> (int)(offset - FirstEvent) / 4 & 1),
        IntEnSet or IntEnClr => this[IntEn],
        _ => ReadRegister(offset),
    };

    public void Write(uint offset, uint value)
    {
        CatchUp();
        switch (offset)
        {
        case < FirstEvent:
            if ((value & 1) != 0)
            {
                RunTask(offset);
            }
            break;
        case < Shortcuts:
            var bit = 1UL << (int)(offset - FirstEvent) / 4;
            events = (value & 1) != 0 ? events | bit : events & ~bit;
            UpdateInterrupt();
            break;
        case IntEn or IntEnSet or IntEnClr:
            this[IntEn] = offset == IntEn      ? value
                          : offset == IntEnSet ? this[IntEn] | value
                                               : this[IntEn] & ~value;
            UpdateInterrupt();
            OnInterruptsChanged();
            break;
        default:
            WriteRegister(offset, value);
            break;
        }
    }

    protected virtual uint ReadRegister(uint offset) => this[offset];
    protected virtual void WriteRegister(uint offset, uint value) => this[offset] = value;
    protected virtual void RunTask(uint offset) => NoticeUnmodelled(offset);

    /// <summary>Comes before every write.</summary>
    protected virtual void CatchUp()
    {
    }

    protected virtual void OnInterruptsChanged()
    {
    }

    protected void NoticeUnmodelled(uint offset) => Node.Notice(NoticeCause.UnmodelledRegister,
                                                                baseAddress + offset);

    protected void UseFastClock(bool isUsed) => Use(Load.FastClock, isUsed);

    // No two of the peripherals that share a load have IDs that are 32 apart.
    protected void Use(Load load, bool isUsed) => Node.Loads.Set(load, isUsed, (int)(baseAddress >> 12 & 31));

    protected void ClearRegisters()
    {
        Array.Clear(registers);
        events = 0;
        UpdateInterrupt();
    }

    protected void Shortcut(int bit, uint task)
    {
        if ((ShortcutBits >> bit & 1) != 0)
        {
            RunTask(task);
        }
    }

    /// <summary>An event's number is its bit in INTEN.</summary>
    protected void Raise(int number, bool reachesPpi = true)
    {
        events |= 1UL << number;
        UpdateInterrupt();
        if (reachesPpi)
        {
            chip.Ppi.Route(baseAddress + FirstEvent + 4 * (uint)number);
        }
    }

    private void UpdateInterrupt() => Node.Interrupts.SetLine((int)(baseAddress >> 12 & 0x3F),
                                                              (events & this[IntEn]) != 0);
}
