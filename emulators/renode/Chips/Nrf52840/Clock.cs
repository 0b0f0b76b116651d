using System;
using Testbed.Core;
using Testbed.Hardware;
using Testbed.Wire;

namespace Testbed.Chips.Nrf52840;

/// <summary>CLOCK: the 32 MHz crystal, and the 32 kHz clock with its three sources.</summary>
public sealed class Clock : PowerControl, ICoreClockSource
{
    // Typical start-up times, from the nRF52832's product specification: tSTART_HFXO, _LFRC and _LFXO.
    private const ulong HighCrystalStartNs = 360_000, LowRcStartNs = 600_000, LowCrystalStartNs = 250_000_000;

    // Nordic's register description of HFXODEBOUNCE. The start-up time is taken to hold its reset value.
    private const ulong DebounceStepNs = 16_000;
    private const uint DebounceAtReset = 0x10;

    private const uint HfStart = 0x00, HfStop = 0x04, LfStart = 0x08, LfStop = 0x0C;
    private const int HfStarted = 0, LfStarted = 1;
    private const uint HfRun = 0x408, HfStatus = 0x40C, LfRun = 0x414, LfStatus = 0x418, LfSourceCopy = 0x41C;
    private const uint LfSource = 0x518, Debounce = 0x528, TraceConfig = 0x55C, LowRcMode = 0x5B4;
    private const uint CalibrationWorkaround = 0xC34; // nrfx writes it, for anomaly 192
    private const uint UltraLowPower = 1, UltraLowPowerActive = 1 << 16;
    private const uint Running = 1 << 16, Sources = 3, Rc = 0, Crystal = 1, Synthesized = 2;
    private const int SynthesizerUser = 63; // of the fast clock; the others go by their interrupts

    private static readonly Frequency CoreFrequency = Frequency.Hertz(64_000_000);

    private readonly Alarm highStable, lowTicking, lowStable;
    private readonly Calibration calibration;

    public Clock(Slot slot) : base(slot)
    {
        Declare([HfStart, HfStop, LfStart, LfStop], [HfStarted, LfStarted]);
        Declare(Calibration.Tasks, Calibration.Events);
        Show(HfRun, LfSourceCopy);
        Keep(LfSource);
        Keep(Debounce);
        Keep(Calibration.Interval);
        Keep(LowRcMode);
        Disregard(TraceConfig);
        Disregard(CalibrationWorkaround);
        (this[HfStatus], this[Debounce]) = (Running, DebounceAtReset);
        CoreClock = Die.NewFastClock(Frequency.Stopped);
        LowClock = Die.NewSleepClock(Frequency.Hertz(32_768));
        calibration = new Calibration(this, LowClock);
        highStable = Node.NewAlarm(OnHighStable);
        lowTicking = Node.NewAlarm(OnLowTicking);
        lowStable = Node.NewAlarm(OnLowStable);
    }

    public event Action? LowClockChanged, CrystalStopped;

    public Oscillator CoreClock { get; }

    /// <summary>It keeps its phase while it is off. Whoever counts it minds `LowClockRuns`.</summary>
    public Oscillator LowClock { get; }

    public bool CrystalRuns => this[HfStatus] == (Running | Crystal);
    public bool LowClockRuns => (this[LfStatus] & Running) != 0;

    private ulong DebouncedStartNs =>
        HighCrystalStartNs + (this[Debounce] & 0xFF) * DebounceStepNs - DebounceAtReset * DebounceStepNs;

    public override void OnSleep()
    {
        CoreClock.SetFrequency(Frequency.Stopped);
        base.OnSleep();
    }

    public override void OnWake()
    {
        CoreClock.SetFrequency(CoreFrequency);
        base.OnWake();
    }

    protected override void RunTask(uint offset)
    {
        switch (offset)
        {
            case HfStart when CrystalRuns:
                Raise(HfStarted);
                break;
            case HfStart:
                highStable.Set(Math.Min(highStable.AtNs, Node.NowNs + DebouncedStartNs));
                this[HfRun] = 1;
                Node.Loads.Set(Load.CrystalStart, true);
                break;
            case HfStop:
                highStable.Cancel();
                (this[HfRun], this[HfStatus]) = (0, Running);
                Node.Loads.Set(Load.CrystalStart, false);
                Node.Loads.Set(Load.Crystal, false);
                CrystalStopped?.Invoke();
                break;
            case LfStart:
                StartLowClock(this[LfSource] & Sources);
                break;
            case LfStop:
                lowTicking.Cancel();
                lowStable.Cancel();
                this[LfRun] = this[LfStatus] = 0;
                UpdateLowLoads();
                LowClockChanged?.Invoke();
                break;
            case var _ when Calibration.Tasks.Contains(offset):
                calibration.RunTask(offset);
                break;
            default:
                base.RunTask(offset);
                break;
        }
    }

    protected override void WriteRegister(uint offset, uint value)
    {
        NoticeUnless(offset != LfSource || value <= Synthesized, offset); // no clock comes from outside
        if (offset == LowRcMode)
        {
            this[offset] = Bit((value & UltraLowPower) != 0, UltraLowPower | UltraLowPowerActive);
            UpdateLowLoads();
        }
        else
        {
            base.WriteRegister(offset, value);
        }
    }

    // The RC oscillator stands in until the crystal has settled. nrfx starts the one, and then, without
    // stopping it, the other.
    private void StartLowClock(uint source)
    {
        if (this[LfRun] == 0)
        {
            lowTicking.Set(Node.NowNs + LowRcStartNs);
        }
        if (this[LfRun] == 0 || source != this[LfSourceCopy])
        {
            (this[LfRun], this[LfSourceCopy]) = (1, source);
            lowStable.Set(Node.NowNs + (source == Crystal ? LowCrystalStartNs : LowRcStartNs));
        }
        else if (!lowStable.IsSet)
        {
            Raise(LfStarted);
        }
    }

    private void UpdateLowLoads()
    {
        Node.Loads.Set(Load.FastClock, this[LfStatus] == (Running | Synthesized), SynthesizerUser);
        Node.Loads.Set(Load.FrugalRc, this[LfStatus] == (Running | Rc) && IsSet(LowRcMode, UltraLowPower));
    }

    private void OnHighStable()
    {
        this[HfStatus] = Running | Crystal;
        Node.Loads.Set(Load.CrystalStart, false);
        Node.Loads.Set(Load.Crystal, true);
        Raise(HfStarted);
    }

    private void OnLowTicking()
    {
        this[LfStatus] = Running;
        LowClockChanged?.Invoke();
    }

    private void OnLowStable()
    {
        this[LfStatus] = Running | this[LfSourceCopy];
        UpdateLowLoads();
        Raise(LfStarted);
    }
}
