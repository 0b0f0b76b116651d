using System;
using Testbed.Core;
using Testbed.Hardware;
using Testbed.Wire;

namespace Testbed.Chips.Nrf52840;

/// <summary>A real-time counter. Only its enabled events cost an alarm.</summary>
public sealed class Rtc : NordicPeripheral
{
    private const uint Start = 0x00, Stop = 0x04, Clear = 0x08, TriggerOverflow = 0x0C;
    private const int Tick = 0, Overflow = 1, FirstCompare = 16;
    private const uint EvtEn = 0x340, EvtEnSet = 0x344, EvtEnClr = 0x348;
    private const uint Counter = 0x504, Prescaler = 0x508, FirstCc = 0x540;
    private const ulong Mask = 0xFFFFFF;

    private readonly Clock clock;
    private readonly Alarm alarm;
    private readonly ulong[] soonestMatch; // of each compare
    private bool started, counting;
    private ulong baseCount, baseTick, divider = 1;

    public Rtc(Slot slot, int compares) : base(slot)
    {
        Declare([Start, Stop, Clear, TriggerOverflow], [Tick, Overflow]);
        Keep(EvtEn);
        Keep(Prescaler);
        for (var compare = 0; compare < compares; compare++)
        {
            Declare([], [FirstCompare + compare]);
            Keep(FirstCc + 4 * (uint)compare);
        }
        (clock, soonestMatch) = (Die.Find<Clock>(), new ulong[compares]);
        alarm = Node.NewAlarm(OnAlarm);
        clock.LowClockChanged += OnClockChanged;
    }

    private ulong NowTick => clock.LowClock.Ticks;

    // It does not wrap; the register shows its low 24 bits.
    private ulong Count => counting ? baseCount + (NowTick - baseTick) / divider : baseCount;

    private uint Enabled => EnabledInterrupts | this[EvtEn];

    // The PPI can start a task at the very instant of a match, which must not be lost.
    protected override void CatchUp() => alarm.FireIfDue(Node.NowNs);

    protected override void RunTask(uint offset)
    {
        switch (offset)
        {
            case Start when started:
                break;
            case Start or Stop:
                started = offset == Start;
                Rebase(Count);
                break;
            case Clear or TriggerOverflow:
                Array.Clear(soonestMatch);
                Rebase(offset == Clear ? 0 : 0xFFFFF0u);
                break;
        }
    }

    protected override uint ReadRegister(uint offset) => offset switch
    {
        Counter => ReadCounter(),
        EvtEnSet or EvtEnClr => this[EvtEn],
        _ => base.ReadRegister(offset),
    };

    protected override void WriteRegister(uint offset, uint value)
    {
        switch (offset)
        {
            case EvtEnSet or EvtEnClr:
                this[EvtEn] = SetOrClear(EvtEn, value, offset == EvtEnSet);
                break;
            case >= FirstCc when offset < FirstCc + 4 * soonestMatch.Length:
                // At count N, a compare with N or N + 1 may be missed. Here it always is.
                this[offset] = value & (uint)Mask;
                soonestMatch[(offset - FirstCc) / 4] = counting ? Count + 2 : 0;
                break;
            case Prescaler when started:
                break;
            default:
                base.WriteRegister(offset, value);
                break;
        }
        Schedule();
    }

    protected override void OnInterruptsChanged() => Schedule();

    private uint ReadCounter()
    {
        var count = Count;
        Node.Spins.Steady(TimeOf(count + 1));
        if (counting)
        {
            Node.Spins.Counts(new(clock.LowClock, (uint)divider, (uint)Mask));
        }
        return (uint)(count & Mask);
    }

    private ulong TimeOf(ulong count) =>
        counting && count != ulong.MaxValue
            ? clock.LowClock.TimeOf(baseTick + (count - baseCount) * divider)
            : Protocol.NeverNs;

    private void OnClockChanged()
    {
        CatchUp();
        Rebase(Count);
    }

    private void Rebase(ulong count)
    {
        (baseCount, baseTick, divider) = (count, NowTick, (this[Prescaler] & 0xFFF) + 1);
        counting = started && clock.LowClockRuns;
        Schedule();
    }

    private bool IsEnabled(int number) => (Enabled >> number & 1) != 0;

    private static ulong FirstFrom(ulong count, ulong lowBits) => count + (lowBits - count & Mask);

    private ulong NextMatch(int compare, ulong from) =>
        FirstFrom(Math.Max(from, soonestMatch[compare]), this[FirstCc + 4 * (uint)compare]);

    private void Schedule()
    {
        var from = Count + 1;
        var next = IsEnabled(Tick) ? from : IsEnabled(Overflow) ? FirstFrom(from, 0) : ulong.MaxValue;
        for (var compare = 0; compare < soonestMatch.Length; compare++)
        {
            next = IsEnabled(FirstCompare + compare) ? Math.Min(next, NextMatch(compare, from)) : next;
        }
        alarm.Set(TimeOf(next));
    }

    private void OnAlarm()
    {
        var count = Count;
        RaiseIf(true, Tick);
        RaiseIf((count & Mask) == 0, Overflow);
        for (var compare = 0; compare < soonestMatch.Length; compare++)
        {
            RaiseIf(NextMatch(compare, count) == count, FirstCompare + compare);
        }
        Schedule();
    }

    private void RaiseIf(bool happened, int number)
    {
        if (happened && IsEnabled(number))
        {
            Raise(number, reachesPpi: (this[EvtEn] >> number & 1) != 0);
        }
    }
}
