using System;
using Testbed.Core;
using Testbed.Hardware;
using Testbed.Wire;

namespace Testbed.Chips.Cc2538;

/// <summary>The radio's timer: 16 bits at 32 MHz, and 24 bits that count its overflows.</summary>
public sealed class MacTimer : Peripheral
{
    public const uint First = 0x800, Last = 0x824;

    /// <summary>The timer has ended a period. Events are numbered as their flags.</summary>
    public const int Overflow = 0;

    private const uint Events = 0x800, Control = 0x804, Mask = 0x808, Flags = 0x80C, Select = 0x810;
    private const uint Low = 0x814;
    private const uint High = 0x818, OverflowHigh = 0x81C, OverflowMiddle = 0x820, OverflowLow = 0x824;
    private const uint Run = 1, Synchronised = 2, Running = 4, LatchesBoth = 8;

    // What MTMSEL chooses, of the timer and of the overflow counter.
    private const int Count = 0, Captured = 1, Period = 2, Compare1 = 3;
    private const int FlagCount = 6;

    private readonly uint[] timer = new uint[8], overflow = new uint[8];
    private readonly SystemControl system;
    private readonly Oscillator clock, sinceStop;
    private readonly Alarm switching, nextFlag;
    private ulong ticks, countedCycles;
    private uint written, writtenOverflow;
    private bool isRunning, wasSynchronised;

    public MacTimer(Slot slot) : base(slot)
    {
        system = Die.Find<SystemControl>();
        (clock, sinceStop) = (system.CrystalClock, Die.NewSleepClock(SystemControl.Crystal));
        Keep(First, Select);
        this[Control] = Synchronised;
        switching = Node.NewAlarm(StartOrStop);
        nextFlag = Node.NewAlarm(Refresh);
        clock.FrequencyChanged += Refresh;
    }

    /// <summary>Its events may now come at other times.</summary>
    public event Action? Changed;

    private ulong TimerTicks => timer[Period] == 0 ? 1u << 16 : timer[Period];
    private ulong RoundTicks => TimerTicks * (overflow[Period] == 0 ? 1u << 24 : overflow[Period]);
    private uint ChosenTimer => this[Select] & 7;
    private uint ChosenOverflow => this[Select] >> 4 & 7;

    public void Capture()
    {
        Advance();
        (timer[Captured], overflow[Captured]) = ((uint)(ticks % TimerTicks), (uint)(ticks / TimerTicks));
    }

    /// <summary>What MTCSPCFG makes the strobe processor's first (0) or second (1) event, if any.</summary>
    public int? SourceOf(uint number) =>
        (int)(this[Events] >> 4 * (int)number & 7) is < FlagCount and var source ? source : null;

    public ulong TimeOfNext(int source)
    {
        Advance();
        return TimeAfter(isRunning ? TicksUntilFlag(source) : ulong.MaxValue);
    }

    public void CompareWithPresentCount()
    {
        Advance();
        timer[Compare1] = (uint)(ticks % TimerTicks);
        Refresh();
    }

    public override uint Read(uint offset)
    {
        var latchesTimer = offset == Low && ChosenTimer == Count;
        var latchesOverflow =
            IsSet(Control, LatchesBoth) ? latchesTimer : offset == OverflowLow && ChosenOverflow == Count;
        if (latchesTimer || latchesOverflow || offset == Flags)
        {
            Advance();
            timer[Count] = latchesTimer ? (uint)(ticks % TimerTicks) : timer[Count];
            overflow[Count] = latchesOverflow ? (uint)(ticks / TimerTicks) : overflow[Count];
        }
        return offset switch
        {
            Control => this[Control] & ~Running | Bit(isRunning, Running),
            Low or High => timer[ChosenTimer] >> 2 * (int)(offset - Low) & 0xFF,
            >= OverflowHigh => overflow[ChosenOverflow] >> 2 * (int)(OverflowLow - offset) & 0xFF,
            _ => base.Read(offset),
        };
    }

    // A value takes effect with its highest byte.
    public override void Write(uint offset, uint value)
    {
        Advance();
        var (count, overflows) = (ticks % TimerTicks, ticks / TimerTicks);
        value &= 0xFF;
        switch (offset)
        {
            case Low:
                written = value;
                break;
            case High when ChosenTimer == Count && isRunning: // the timer then waits for that many cycles
                countedCycles += value << 8 | written;
                break;
            case High:
                timer[ChosenTimer] = value << 8 | written;
                count = ChosenTimer == Count ? timer[Count] : count;
                break;
            case OverflowLow or OverflowMiddle:
                writtenOverflow = offset == OverflowLow
                    ? writtenOverflow & 0xFF00 | value
                    : writtenOverflow & 0xFF | value << 8;
                break;
            case OverflowHigh:
                overflow[ChosenOverflow] = value << 16 | writtenOverflow;
                overflows = ChosenOverflow == Count ? overflow[Count] : overflows;
                break;
            default:
                base.Write(offset, offset == Flags ? this[Flags] & value : value);
                break;
        }
        ticks = (overflows * TimerTicks + count % TimerTicks) % RoundTicks;
        if (IsSet(Control, Run) == isRunning)
        {
            switching.Cancel();
        }
        else if (IsSet(Control, Synchronised))
        {
            switching.Set(system.TimeOfSlowTick(system.SlowTicks + 1));
        }
        else
        {
            StartOrStop();
        }
        Refresh();
    }

    // From a synchronised stop to a synchronised start, the sleep timer keeps the time.
    private void StartOrStop()
    {
        switching.Cancel();
        Advance();
        isRunning = !isRunning;
        if (isRunning && IsSet(Control, Synchronised) && wasSynchronised)
        {
            ticks = (ticks + sinceStop.Ticks) % RoundTicks;
        }
        wasSynchronised = IsSet(Control, Synchronised);
        sinceStop.Restart();
        Refresh();
    }

    private ulong TicksUntilFlag(int flag)
    {
        var (position, round) = flag switch
        {
            0 => (0UL, TimerTicks),
            1 or 2 => (timer[Compare1 + flag - 1], TimerTicks),
            3 => (0UL, RoundTicks),
            _ => (overflow[Compare1 + flag - 4] * TimerTicks, RoundTicks),
        };
        return position >= round ? ulong.MaxValue : (position + round - ticks % round - 1) % round + 1;
    }

    private ulong TimeAfter(ulong moreTicks) =>
        moreTicks == ulong.MaxValue ? Protocol.NeverNs : clock.TimeOf(countedCycles + moreTicks);

    private void Advance()
    {
        Node.Spins.Disturb();
        var cycles = Math.Max(clock.Ticks, countedCycles);
        var passed = isRunning ? cycles - countedCycles : 0;
        for (var flag = 0; passed > 0 && flag < FlagCount; flag++)
        {
            this[Flags] |= Bit(TicksUntilFlag(flag) <= passed, 1u << flag);
        }
        (ticks, countedCycles) = ((ticks + passed) % RoundTicks, cycles);
    }

    // Only a flag that interrupts needs an alarm. The others are worked out when they are read.
    private void Refresh()
    {
        Advance();
        var soonest = ulong.MaxValue;
        for (var flag = 0; flag < FlagCount; flag++)
        {
            soonest =
                isRunning && IsSet(Mask, 1u << flag) ? Math.Min(soonest, TicksUntilFlag(flag)) : soonest;
        }
        nextFlag.Set(TimeAfter(soonest));
        system.SetLine(Interrupts[0], IsSet(Flags, this[Mask]));
        Changed?.Invoke();
    }
}
