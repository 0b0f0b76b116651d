using System;
using Testbed.Core;
using Testbed.Hardware;
using Testbed.Wire;

namespace Testbed.Chips.Nrf52840;

/// <summary>The WDT. It counts ticks of 32,768 Hz, in sleep too if CONFIG says so.</summary>
public sealed class Watchdog : NordicPeripheral, ISleepListener
{
    private const uint Start = 0x00, RunStatus = 0x400, Unfed = 0x404, Reload = 0x504, Feeders = 0x508;
    private const uint Config = 0x50C, FirstFeeder = 0x600, LastFeeder = 0x61C;
    private const uint Food = 0x6E524635, RunsInSleep = 1;
    private const int Timeout = 0;
    private const ulong TicksAfterInterrupt = 2;

    private readonly Oscillator clock;
    private readonly Alarm timeout, reset;
    private ulong leftNs, timeoutNs, resetNs = Protocol.NeverNs; // alarms do not outlast a reset

    public Watchdog(Slot slot) : base(slot)
    {
        Declare([Start], [Timeout]);
        Show(RunStatus, Unfed);
        Show(Reload, Config);
        Show(FirstFeeder, LastFeeder);
        clock = Die.Find<Clock>().LowClock;
        (this[Reload], this[Feeders], this[Unfed], this[Config]) = (uint.MaxValue, 1, 1, RunsInSleep);
        timeout = Node.NewAlarm(RunOut);
        reset = Node.NewAlarm(() => Node.ResetByWatchdog(PeriodNs));
        if (slot.Before is Watchdog { Runs: true } before && slot.Cause is not
            (ResetCause.Pin or ResetCause.Watchdog or ResetCause.SystemOff))
        {
            RunOn(before);
        }
    }

    private bool Runs => this[RunStatus] != 0;
    private ulong PeriodNs => clock.DurationNs(this[Reload] + 1UL);

    public void OnSleep()
    {
        if (timeout.IsSet && (this[Config] & RunsInSleep) == 0)
        {
            leftNs = Math.Max(timeout.AtNs, Node.NowNs + 1) - Node.NowNs;
            timeout.Cancel();
        }
    }

    public void OnWake()
    {
        if (leftNs > 0)
        {
            timeout.Set(timeoutNs = Node.NowNs + leftNs);
            leftNs = 0;
        }
    }

    protected override void RunTask(uint offset)
    {
        if (!Runs)
        {
            this[RunStatus] = 1;
            Restart();
        }
    }

    protected override void WriteRegister(uint offset, uint value)
    {
        if (!Runs && offset is Reload or Feeders or Config)
        {
            this[offset] = value;
        }
        else if (Runs && offset is >= FirstFeeder and <= LastFeeder && value == Food)
        {
            Node.Spins.Renews();
            this[Unfed] &= ~(1u << (int)(offset - FirstFeeder) / 4);
            if (this[Unfed] == 0)
            {
                Restart();
            }
        }
        else
        {
            base.WriteRegister(offset, value);
        }
    }

    // The firmware's own reset does not reach it, as Zephyr's pull request 4096 and Mynewt's 278 report.
    // The other causes follow the product specification's table "Reset behavior", as recalled.
    private void RunOn(Watchdog before)
    {
        foreach (var offset in (uint[])[RunStatus, Unfed, Reload, Feeders, Config])
        {
            this[offset] = before[offset];
        }
        timeout.Set(timeoutNs = Math.Max(before.timeoutNs, Node.NowNs));
        reset.Set(resetNs = Math.Max(before.resetNs, Node.NowNs));
    }

    private void Restart()
    {
        var (tick, wasNs) = (clock.Ticks, timeout.AtNs);
        this[Unfed] = this[Feeders];
        timeout.Set(timeoutNs = clock.TimeOf(tick + this[Reload] + 1));
        if (timeout.AtNs != wasNs)
        {
            Node.Spins.Disturb();
        }
        Node.Spins.Steady(clock.TimeOf(tick + 1));
    }

    private void RunOut()
    {
        var delayNs = EnabledInterrupts != 0 ? clock.DurationNs(TicksAfterInterrupt) : 0;
        reset.Set(resetNs = Math.Min(resetNs, Node.NowNs + delayNs));
        Raise(Timeout);
    }
}
