using System;
using System.Numerics;
using System.Runtime.CompilerServices;
using Testbed.Hardware;
using Testbed.Wire;

namespace Testbed.Chips.Nrf52840;

/// <summary>
/// Tasks, events, shortcuts and interrupt enables, which lie at the same offsets in all of Nordic's
/// peripherals (product specification, "Peripheral interface"). A model declares those that it has. An event
/// that cannot come here, such as a power failure, may count among them.
/// </summary>
public abstract class NordicPeripheral(Slot slot) : Peripheral(slot)
{
    private const uint FirstEvent = 0x100, Shortcuts = 0x200;
    private const uint IntEn = 0x300, IntEnSet = 0x304, IntEnClr = 0x308, PowerSwitch = 0xFFC;

    private readonly Ppi ppi = slot.Die.Find<Ppi>();
    private readonly int interrupt = slot.Interrupts[0];
    private ulong events, knownTasks, knownEvents, knownShortcuts;
    private ulong polledEvents;
    private uint lastWritten;
    private bool hasPowerSwitch, isInterrupting;
    private Action? onWatchersChanged;

    protected uint EnabledInterrupts { get; private set; }
    protected uint ShortcutBits => this[Shortcuts];

    public sealed override uint Read(uint offset) => offset switch
    {
        < FirstEvent => 0,
        < Shortcuts => ReadEvent(offset),
        Shortcuts => ShortcutBits,
        IntEn or IntEnSet or IntEnClr => EnabledInterrupts,
        _ => ReadRegister(offset),
    };

    public sealed override void Write(uint offset, uint value)
    {
        CatchUp();
        lastWritten = offset;
        switch (offset)
        {
            case < FirstEvent when (value & 1) == 0:
                break;
            case < FirstEvent when (knownTasks >> (int)offset / 4 & 1) != 0:
                RunTask(offset);
                break;
            case < FirstEvent:
                NoticeUnmodelled(offset);
                break;
            case < Shortcuts: // drivers clear events that they never use
                events = (value & 1) != 0 ? events | EventBit(offset) : events & ~EventBit(offset);
                UpdateInterrupt();
                Node.Spins.Sets();
                break;
            case Shortcuts:
                this[Shortcuts] = value;
                NoticeUnless((value & ~knownShortcuts) == 0, Shortcuts);
                break;
            case IntEn or IntEnSet or IntEnClr:
                EnableInterrupts(offset == IntEn ? value :
                    offset == IntEnSet ? EnabledInterrupts | value : EnabledInterrupts & ~value);
                Node.Spins.Sets();
                break;
            case PowerSwitch when hasPowerSwitch:
                if ((value & 1) == 0)
                {
                    SwitchOff();
                }
                this[PowerSwitch] = value & 1;
                break;
            default:
                WriteRegister(offset, value);
                break;
        }
    }

    /// <summary>An event's number is its bit in INTEN.</summary>
    public void Raise(int number, bool reachesPpi = true)
    {
        events |= 1UL << number;
        UpdateInterrupt();
        if (reachesPpi && (ppi.AwaitedOf(BaseAddress) >> number & 1) != 0)
        {
            ppi.Route(BaseAddress + FirstEvent + 4 * (uint)number);
        }
    }

    /// <summary>Whether an event interrupts, or starts a task through the PPI.</summary>
    public bool ActsOn(int number) =>
        ((EnabledInterrupts | ppi.AwaitedOf(BaseAddress)) >> number & 1) != 0;

    /// <summary>Whether the moment of an event matters: to an interrupt, the PPI, or a poll.</summary>
    public bool IsWatched(int number) => ActsOn(number) || (polledEvents >> number & 1) != 0;

    public void Shortcut(int bit, uint task)
    {
        if ((ShortcutBits >> bit & 1) != 0)
        {
            RunTask(task);
        }
    }

    public Span<byte> Dma(uint address, uint count) => Die.RamForDma(address, count);

    public void Use(Load load, bool isUsed) => Node.Loads.Set(load, isUsed, user: interrupt);

    /// <summary>For a serial master, which has no figure of its own but its clock's and EasyDMA's.</summary>
    public void UseDma(bool isUsed)
    {
        Use(Load.FastClock, isUsed);
        Use(Load.Dma, isUsed);
    }

    /// <summary>Tasks go by their offsets; events and shortcuts by their bits.</summary>
    protected void Declare(
        ReadOnlySpan<uint> tasks, ReadOnlySpan<int> eventNumbers, ReadOnlySpan<int> shortcuts = default)
    {
        foreach (var task in tasks)
        {
            knownTasks |= 1UL << (int)task / 4;
        }
        foreach (var number in eventNumbers)
        {
            knownEvents |= 1UL << number;
        }
        foreach (var bit in shortcuts)
        {
            knownShortcuts |= 1UL << bit;
        }
    }

    /// <summary>The undocumented register with which errata workarounds reset a peripheral.</summary>
    protected void DeclarePowerSwitch()
    {
        Keep(PowerSwitch);
        (hasPowerSwitch, this[PowerSwitch]) = (true, 1);
    }

    protected virtual void SwitchOff()
    {
    }

    /// <summary>For a model that leaves out the alarms of events that are not watched.</summary>
    protected void FollowWatchers(Action onChange)
    {
        onWatchersChanged = onChange;
        ppi.Watch(BaseAddress, onChange);
    }

    protected virtual uint ReadRegister(uint offset) => base.Read(offset);

    // Nordic's commands are tasks, and its flags are events. What else is unknown is most likely a setting,
    // which a driver may read back, so it is kept as well as noticed.
    protected virtual void WriteRegister(uint offset, uint value)
    {
        base.Write(offset, value);
        if (!IsDeclared(offset))
        {
            this[offset] = value;
        }
    }

    /// <summary>Only declared tasks come here.</summary>
    protected virtual void RunTask(uint offset)
    {
    }

    /// <summary>Comes before every write.</summary>
    protected virtual void CatchUp()
    {
    }

    protected virtual void OnInterruptsChanged()
    {
    }

    protected void ClearRegisters()
    {
        Registers.Clear();
        (events, EnabledInterrupts) = (0, 0);
        UpdateInterrupt();
    }

    private static ulong EventBit(uint offset) => 1UL << (int)(offset - FirstEvent) / 4;

    private uint ReadEvent(uint offset)
    {
        var isKnown = (knownEvents & EventBit(offset)) != 0;
        var mayBeNewPoll = onWatchersChanged != null && (polledEvents & EventBit(offset)) == 0;
        // nrfx reads each event that it clears, to flush the write.
        if ((!isKnown || mayBeNewPoll) && offset == lastWritten)
        {
            lastWritten = 0;
            Node.Spins.Disturb();
        }
        else if (isKnown && mayBeNewPoll)
        {
            CatchUp();
            polledEvents |= EventBit(offset);
            onWatchersChanged!();
        }
        else
        {
            NoticeUnless(isKnown, offset);
        }
        return Bit((events & EventBit(offset)) != 0, 1);
    }

    private void EnableInterrupts(uint enabled)
    {
        for (var unknown = enabled & ~EnabledInterrupts & ~knownEvents; unknown != 0; unknown &= unknown - 1)
        {
            NoticeUnmodelled(FirstEvent + 4 * (uint)BitOperations.TrailingZeroCount(unknown));
        }
        EnabledInterrupts = enabled;
        UpdateInterrupt();
        OnInterruptsChanged();
        onWatchersChanged?.Invoke();
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private void UpdateInterrupt()
    {
        if (isInterrupting != ((events & EnabledInterrupts) != 0))
        {
            Node.Interrupts.SetLine(interrupt, isInterrupting = !isInterrupting);
        }
    }
}
