using System;
using System.Collections.Generic;
using System.Linq;
using Testbed.Core;
using Testbed.Hardware;
using Testbed.Wire;

namespace Testbed.Chips.Cc2538;

/// <summary>Oscillators, clock dividers and power modes.</summary>
public sealed class SystemControl : Peripheral, ICoreClockSource, ISleepListener
{
    public const uint SsiResets = 0x24, I2cResets = 0x44, SecurityResets = 0x54;

    private const uint ClockControl = 0x00, ClockStatus = 0x04, PowerMode = 0x58;
    private const uint RetentionCrc = 0x5C, PowerDebug = 0x74, ClockLoss = 0x80, WakeEnables = 0x94;
    private const uint TimerGates = 0x08, TimerGatesInSleep = 0x0C, TimerGatesInDeepSleep = 0x10;
    private const uint FirstResets = 0x14, InterruptMap = 0x98, RadioGate = 0xA8, DebugOverride = 0xB4;

    private const uint RcSelected = 1 << 16, OtherPoweredDown = 1 << 17, RcStable = 1 << 18;
    private const uint CrystalStable = 1 << 19, SourceChanging = 1 << 20, SlowClockSettings = 3 << 24;
    private const uint SlowClockHigh = 1 << 26, WarmReset = 1 << 3, SleepTimerWakes = 1 << 5;
    private const uint ClockLossValid = 1 << 8, PublicKeyReset = 1;

    // Data sheet: the 32 MHz crystal's start-up, and the way back from PM1 and from PM2 or PM3.
    private const ulong CrystalStartNs = 300_000, LightWakeUpNs = 4_000, DeepWakeUpNs = 136_000;
    private const int UnretainedRamBytes = 16 * 1024, FirstMovedInterrupt = 141;

    public static readonly Frequency Crystal = Frequency.Hertz(32_000_000);

    private static readonly Frequency[] DividedCrystal =
        [.. Enumerable.Range(0, 8).Select(halvings => Crystal.Scaled(1, 1u << halvings))];

    // With I_MAP set, the interrupts from the radio's on have these numbers.
    private static readonly int[] AlternateNumbers = [26, 27, 30, 31, 32, 33];

    private readonly Alarm crystalStart;
    private readonly Oscillator slowEdges; // both edges of the 32,768 Hz clock
    private readonly Dictionary<(uint Register, uint Bit), Action> resets = [];
    private readonly uint resetSource;
    private (ulong Count, ulong KnownFromNs, ulong UntilNs) slowTick;
    private uint openedTimerGates;
    private bool crystalIsStable;

    public SystemControl(Slot slot) : base(slot)
    {
        Keep(ClockControl);
        Show(ClockStatus);
        Keep(TimerGates, TimerGatesInDeepSleep);
        Disregard(FirstResets, SecurityResets); // the other clocks run, whatever their gates say
        for (var offset = FirstResets; offset <= SecurityResets; offset += 16)
        {
            Keep(offset);
        }
        Keep(PowerMode);
        Disregard(RetentionCrc);
        Disregard(ClockLoss);
        Keep(WakeEnables, InterruptMap);
        Disregard(RadioGate, DebugOverride);
        (this[ClockControl], this[WakeEnables]) = (0x01030101, 0x3F);
        slowEdges = Die.NewSleepClock(Frequency.Hertz(2 * 32_768));
        slowEdges.Restart();
        resetSource = slot.Cause switch
        {
            ResetCause.PowerOn => 0,
            ResetCause.Pin => 1,
            ResetCause.Watchdog => 2,
            _ => 3u,
        };
        CoreClock = Die.NewFastClock(Frequency.Stopped);
        CrystalClock = Die.NewFastClock(Frequency.Stopped);
        crystalStart = Node.NewAlarm(OnCrystalStable);
        UpdateClocks();
    }

    public event Action? PowerModeChanged, TimerGatesChanged, FellAsleep;

    public Oscillator CoreClock { get; }
    public Oscillator CrystalClock { get; }

    /// <summary>1 to 3 while the chip is in that power mode, else 0.</summary>
    public uint SleepMode { get; private set; }

    public bool RunsOnCrystal => crystalIsStable && !IsSet(ClockControl, RcSelected);
    public bool HearsSleepTimer => SleepMode == 0 || (SleepMode < 3 && IsSet(WakeEnables, SleepTimerWakes));
    public ulong WakeUpNs => SleepMode switch
    {
        0 => 0,
        1 => LightWakeUpNs,
        _ => DeepWakeUpNs
    };

    /// <summary>Of the 32,768 Hz clock, since the reset. Each begins with a rising edge.</summary>
    public ulong SlowTicks => PresentSlowTick.Count;

    public ulong NextSlowTickNs => PresentSlowTick.UntilNs;

    // Firmware looks at it several times in each tick.
    private (ulong Count, ulong KnownFromNs, ulong UntilNs) PresentSlowTick
    {
        get
        {
            var nowNs = Node.NowNs;
            if (nowNs < slowTick.KnownFromNs || nowNs >= slowTick.UntilNs)
            {
                var count = slowEdges.Ticks / 2;
                slowTick = (count, nowNs, TimeOfSlowTick(count + 1));
            }
            return slowTick;
        }
    }

    public bool HearsPort(uint port) => IsSet(WakeEnables, 1u << (int)port);

    /// <summary>A timer stands once its gate is shut again. One whose gate was never opened runs.</summary>
    public bool Stops(uint timer) => ((openedTimerGates & ~this[TimerGates]) >> (int)timer & 1) != 0;

    /// <summary>It runs on here, and wakes a core that a real one would leave asleep.</summary>
    public void NoticeIfTimerIsGatedInSleep(uint timer)
    {
        var gates = Node.Interrupts.SleepsDeeply ? TimerGatesInDeepSleep : TimerGatesInSleep;
        NoticeUnless(SleepMode > 0 || ((this[TimerGates] & ~this[gates]) >> (int)timer & 1) == 0, gates);
    }

    /// <summary>For a peripheral that a bit of SRSSI, SRI2C or SRSEC resets.</summary>
    public void OnReset(uint register, uint bit, Action reset) => resets[(register, bit)] = reset;

    public ulong TimeOfSlowTick(ulong tick) => slowEdges.TimeOf(2 * tick);
    public ulong SlowTicksNs(ulong ticks) => slowEdges.DurationNs(2 * ticks);
    public Frequency FrequencyOf(bool ioClock) => DividedCrystal[Halvings(ioClock ? 8 : 0)];

    /// <summary>For the interrupts that the alternate map moves.</summary>
    public void SetLine(int interrupt, bool high)
    {
        var number = IsSet(InterruptMap, 1) ? AlternateNumbers[interrupt - FirstMovedInterrupt] : interrupt;
        Node.Interrupts.SetLine(number, high);
    }

    public override uint Read(uint offset) => offset switch
    {
        ClockStatus => Status(),
        PowerDebug => 0,
        ClockLoss => this[ClockLoss] | ClockLossValid,
        _ => base.Read(offset),
    };

    public override void Write(uint offset, uint value)
    {
        if (offset != PowerDebug)
        {
            base.Write(offset, value);
            UpdateClocks();
            if (offset == TimerGates)
            {
                openedTimerGates |= value;
                TimerGatesChanged?.Invoke();
            }
            else if (offset is >= FirstResets and <= SecurityResets && offset % 16 == FirstResets % 16)
            {
                ResetPeripherals(offset, value & 0xF);
            }
        }
        else if ((value & WarmReset) != 0)
        {
            Node.RequestReset();
        }
    }

    public void OnSleep()
    {
        if (Node.Interrupts.SleepsDeeply && IsSet(PowerMode, 3))
        {
            Enter(this[PowerMode] & 3);
        }
        FellAsleep?.Invoke();
    }

    public void OnWake()
    {
        if (SleepMode > 1)
        {
            Die.Ram.LoseFirst(UnretainedRamBytes, Die.Random);
        }
        if (SleepMode > 0)
        {
            Enter(0);
        }
    }

    private void ResetPeripherals(uint register, uint bits)
    {
        for (var bit = 1u; bit <= bits; bit <<= 1)
        {
            if ((bits & bit) != 0 && resets.TryGetValue((register, bit), out var reset))
            {
                reset();
            }
            else if ((bits & bit) != 0) // whoever uses the public key accelerator is told there
            {
                NoticeUnless((register, bit) == (SecurityResets, PublicKeyReset), register);
            }
        }
    }

    // The RC oscillator gives 16 MHz at most.
    private int Halvings(int field) =>
        Math.Max((int)(this[ClockControl] >> field & 7), RunsOnCrystal ? 0 : 1);

    private uint Status()
    {
        var halfTicks = slowEdges.Ticks;
        Node.Spins.Steady(slowEdges.TimeOf(halfTicks + 1));
        var bothRun = crystalIsStable && !IsSet(ClockControl, OtherPoweredDown);
        return (uint)(Halvings(0) | Halvings(8) << 8) | Bit(!RunsOnCrystal, RcSelected) |
               Bit(!bothRun, OtherPoweredDown) | Bit(bothRun || !RunsOnCrystal, RcStable) |
               Bit(crystalIsStable, CrystalStable) |
               Bit(RunsOnCrystal == IsSet(ClockControl, RcSelected), SourceChanging) | resetSource << 22 |
               this[ClockControl] & SlowClockSettings | Bit(halfTicks % 2 == 0, SlowClockHigh);
    }

    private void Enter(uint mode)
    {
        SleepMode = mode;
        UpdateClocks();
        PowerModeChanged?.Invoke();
    }

    private void OnCrystalStable()
    {
        crystalIsStable = true;
        UpdateClocks();
    }

    private void UpdateClocks()
    {
        if (SleepMode > 0 || (IsSet(ClockControl, RcSelected) && IsSet(ClockControl, OtherPoweredDown)))
        {
            crystalIsStable = false;
            crystalStart.Cancel();
        }
        else if (!crystalIsStable && !crystalStart.IsSet)
        {
            crystalStart.Set(Node.NowNs + CrystalStartNs);
        }
        Node.Loads.Set(Load.CrystalStart, crystalStart.IsSet);
        Node.Loads.Set(Load.Crystal, crystalIsStable);
        Node.Loads.Set(Load.FastClock, SleepMode == 0);
        Node.Loads.Set(Load.LightSleep, SleepMode == 1);
        CoreClock.SetFrequency(SleepMode > 0 ? Frequency.Stopped : FrequencyOf(ioClock: false));
        CrystalClock.SetFrequency(RunsOnCrystal ? Crystal : Frequency.Stopped);
        Node.DivideCoreClock(1u << Halvings(0));
    }
}
