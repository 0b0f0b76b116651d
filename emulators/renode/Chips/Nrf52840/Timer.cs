using System;
using Testbed.Core;
using Testbed.Hardware;
using Testbed.Wire;

namespace Testbed.Chips.Nrf52840;

/// <summary>A TIMER, as a timer or as a counter.</summary>
public sealed class Timer : NordicPeripheral
{
    private const uint Start = 0x00, Stop = 0x04, Increment = 0x08, Clear = 0x0C, Shutdown = 0x10;
    private const uint FirstCapture = 0x40, Mode = 0x504, BitMode = 0x508, Prescaler = 0x510, FirstCc = 0x540;
    private const uint LowPowerCounter = 2, OneMegahertz = 4;
    private const int FirstCompare = 16, FirstClearShortcut = 0, FirstStopShortcut = 8;

    private static readonly Frequency Undivided = Frequency.Hertz(16_000_000);

    private readonly Oscillator clock;
    private readonly Alarm alarm;
    private readonly int compares;
    private bool started;
    private ulong baseCount;

    public Timer(Slot slot, int compares) : base(slot)
    {
        Declare([Start, Stop, Increment, Clear, Shutdown], []);
        Keep(Mode, BitMode);
        Keep(Prescaler);
        for (var compare = 0; compare < compares; compare++)
        {
            Declare(
                [FirstCapture + 4 * (uint)compare],
                [FirstCompare + compare],
                [FirstClearShortcut + compare, FirstStopShortcut + compare]);
            Keep(FirstCc + 4 * (uint)compare);
        }
        clock = Die.NewFastClock(Undivided);
        alarm = Node.NewAlarm(Compare);
        this.compares = compares;
        this[Prescaler] = OneMegahertz;
    }

    private bool IsTiming => started && this[Mode] == 0;

    private ulong Mask => (this[BitMode] & 3) switch
    {
        0 => 0xFFFF,
        1 => 0xFF,
        2 => 0xFFFFFF,
        _ => 0xFFFFFFFF
    };

    private int Halvings => (int)Math.Min(this[Prescaler], 9);
    private ulong Count => IsTiming ? baseCount + (clock.Ticks >> Halvings) : baseCount;

    // The PPI can start a task at the very instant of a match, which must not be lost.
    protected override void CatchUp() => alarm.FireIfDue(Node.NowNs);

    protected override void RunTask(uint offset)
    {
        switch (offset)
        {
            case Start when started:
                break;
            case Start or Stop:
                Rebase(Count, offset == Start);
                break;
            case Clear or Shutdown:
                Rebase(0, started && offset == Clear);
                break;
            case Increment:
                if (started && !IsTiming)
                {
                    baseCount++;
                    Compare();
                }
                break;
            default:
                Capture(FirstCc + offset - FirstCapture);
                break;
        }
    }

    protected override void WriteRegister(uint offset, uint value)
    {
        base.WriteRegister(offset, value);
        Schedule();
    }

    private void Capture(uint register)
    {
        var count = Count;
        if (this[register] != (count & Mask))
        {
            WriteRegister(register, (uint)(count & Mask));
            Node.Spins.Disturb();
        }
        Node.Spins.Steady(IsTiming ? TimeOf(count + 1) : Protocol.NeverNs);
        if (IsTiming)
        {
            var task = BaseAddress + register - FirstCc + FirstCapture;
            Node.Spins.Latches(task, BaseAddress + register, new(clock, 1u << Halvings, (uint)Mask));
        }
    }

    private ulong TimeOf(ulong count) => clock.TimeOf((count - baseCount) << Halvings);

    private void Rebase(ulong count, bool running)
    {
        (baseCount, started) = (count, running);
        clock.Restart();
        Schedule();
    }

    private void Schedule()
    {
        // A counter needs the clock too, unless it is a low-power one.
        Use(Load.FastClock, started && this[Mode] != LowPowerCounter);
        Use(Load.FastTimer, IsTiming && this[Prescaler] < OneMegahertz);
        if (!IsTiming)
        {
            alarm.Cancel();
            return;
        }
        var from = Count + 1;
        var ticks = ulong.MaxValue;
        for (var compare = 0u; compare < compares; compare++)
        {
            ticks = Math.Min(ticks, this[FirstCc + 4 * compare] - from & Mask);
        }
        alarm.Set(TimeOf(from + ticks));
    }

    private void Compare()
    {
        var count = Count;
        for (var compare = 0; compare < compares; compare++)
        {
            if ((this[FirstCc + 4 * (uint)compare] - count & Mask) == 0)
            {
                Raise(FirstCompare + compare);
                Shortcut(FirstClearShortcut + compare, Clear);
                Shortcut(FirstStopShortcut + compare, Stop);
            }
        }
        Schedule();
    }
}
