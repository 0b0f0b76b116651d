using System;
using Testbed.Core;
using Testbed.Hardware;
using Testbed.Wire;

namespace Testbed.Chips.Cc2538;

/// <summary>The sleep timer and the watchdog, which share the 32 kHz clock and a page of registers.</summary>
public sealed class SleepTimer : Peripheral
{
    private const uint Watchdog = 0x00, FirstByte = 0x40, LastByte = 0x4C, Loaded = 0x50;
    private const uint WatchdogEnabled = 1 << 3, FirstKey = 0xA, SecondKey = 0x5;

    private static readonly uint[] WatchdogPeriods = [32768, 8192, 512, 64];

    private readonly SystemControl system;
    private readonly Alarm match, wakeUp, watchdog;
    private uint latched, compare, lastKey;
    private ulong loadedNs, watchdogTick, sleptAtTick;

    public SleepTimer(Slot slot) : base(slot)
    {
        system = Die.Find<SystemControl>();
        match = Node.NewAlarm(Match);
        wakeUp = Node.NewAlarm(PulseInterrupt);
        watchdog = Node.NewAlarm(() => Node.ResetByWatchdog(system.SlowTicksNs(WatchdogTicks)));
        system.PowerModeChanged += PauseOrResumeWatchdog;
    }

    private uint WatchdogTicks => WatchdogPeriods[this[Watchdog] & 3];

    public override uint Read(uint offset)
    {
        switch (offset)
        {
            case FirstByte:
                Latch();
                return latched & 0xFF;
            case > FirstByte and <= LastByte:
                return latched >> 2 * (int)(offset - FirstByte) & 0xFF;
            case Loaded:
                Node.Spins.Steady(Node.NowNs < loadedNs ? loadedNs : Protocol.NeverNs);
                return Bit(Node.NowNs >= loadedNs, 1);
            case Watchdog:
                return this[Watchdog];
            default:
                return base.Read(offset);
        }
    }

    public override void Write(uint offset, uint value)
    {
        switch (offset)
        {
            case >= FirstByte and <= LastByte when Node.NowNs >= loadedNs:
                var shift = 2 * (int)(offset - FirstByte);
                compare = compare & ~(0xFFu << shift) | (value & 0xFF) << shift;
                if (offset == FirstByte)
                {
                    var next = system.SlowTicks + 1;
                    loadedNs = system.TimeOfSlowTick(next);
                    match.Set(system.TimeOfSlowTick(next + (compare - (uint)next)));
                }
                break;
            case >= FirstByte and <= LastByte:
                break;
            case Watchdog:
                WriteWatchdog(value);
                break;
            default:
                base.Write(offset, value);
                break;
        }
    }

    private void Latch()
    {
        var ticks = system.SlowTicks;
        if (latched != (uint)ticks)
        {
            latched = (uint)ticks;
            Node.Spins.Disturb();
        }
        Node.Spins.Steady(system.NextSlowTickNs);
    }

    private void Match()
    {
        match.Set(system.TimeOfSlowTick(system.SlowTicks + (1UL << 32)));
        if (system.HearsSleepTimer)
        {
            wakeUp.Set(Node.NowNs + system.WakeUpNs);
        }
    }

    private void PulseInterrupt()
    {
        system.SetLine(Interrupts[0], true);
        system.SetLine(Interrupts[0], false);
    }

    private void WriteWatchdog(uint value)
    {
        var (key, ticks) = (value >> 4 & 0xF, system.SlowTicks);
        var restarts = lastKey == FirstKey && key == SecondKey;
        lastKey = key;
        if (!IsSet(Watchdog, WatchdogEnabled))
        {
            this[Watchdog] = value & (WatchdogEnabled | 3);
            restarts = IsSet(Watchdog, WatchdogEnabled);
        }
        else
        {
            Node.Spins.Renews();
        }
        if (restarts && watchdogTick != ticks + WatchdogTicks)
        {
            watchdogTick = ticks + WatchdogTicks;
            watchdog.Set(system.TimeOfSlowTick(watchdogTick));
            Node.Spins.Disturb();
        }
        Node.Spins.Steady(system.NextSlowTickNs);
    }

    private void PauseOrResumeWatchdog()
    {
        if (system.SleepMode > 0)
        {
            sleptAtTick = system.SlowTicks;
            watchdog.Cancel();
        }
        else if (IsSet(Watchdog, WatchdogEnabled))
        {
            watchdogTick += system.SlowTicks - sleptAtTick;
            watchdog.Set(Math.Max(system.TimeOfSlowTick(watchdogTick), Node.NowNs));
        }
    }
}
