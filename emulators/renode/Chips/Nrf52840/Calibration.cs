using System;
using Testbed.Core;

namespace Testbed.Chips.Nrf52840;

/// <summary>The 32 kHz RC oscillator's calibration, which only takes time, and its timer.</summary>
public sealed class Calibration
{
    public const uint Interval = 0x538;

    private const uint Calibrate = 0x10, StartTimer = 0x14, StopTimer = 0x18;
    private const int Done = 3, Timeout = 4, TimerStarted = 10, TimerStopped = 11;
    private const ulong TicksInIntervalStep = 32_768 / 4; // CTIV counts quarters of a second
    private const ulong CalibrationNs = 17_000_000; // recalled from Nordic's forum; no figure was found

    private readonly NordicPeripheral owner;
    private readonly Oscillator lowClock;
    private readonly Alarm done, timeout, started, stopped;

    public Calibration(NordicPeripheral owner, Oscillator lowClock)
    {
        (this.owner, this.lowClock) = (owner, lowClock);
        (done, timeout) = (AlarmFor(Done), AlarmFor(Timeout));
        (started, stopped) = (AlarmFor(TimerStarted), AlarmFor(TimerStopped));
    }

    public static ReadOnlySpan<uint> Tasks => [Calibrate, StartTimer, StopTimer];
    public static ReadOnlySpan<int> Events => [Done, Timeout, TimerStarted, TimerStopped];

    // The timer takes its tasks at the next tick, and runs out once.
    public void RunTask(uint offset)
    {
        var tick = lowClock.Ticks + 1;
        switch (offset)
        {
            case Calibrate when !done.IsSet:
                done.Set(owner.Node.NowNs + CalibrationNs);
                break;
            case StartTimer:
                started.Set(lowClock.TimeOf(tick));
                timeout.Set(lowClock.TimeOf(tick + (owner.Registers[Interval] & 0x7F) * TicksInIntervalStep));
                break;
            case StopTimer:
                stopped.Set(lowClock.TimeOf(tick));
                timeout.Cancel();
                break;
        }
    }

    private Alarm AlarmFor(int number) => owner.Node.NewAlarm(() => owner.Raise(number));
}
