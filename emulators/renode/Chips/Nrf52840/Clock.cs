using System;
using Testbed.Core;
using Testbed.Hardware;
using Testbed.Wire;

namespace Testbed.Chips.Nrf52840;

/// <summary>CLOCK and POWER, which share their addresses.</summary>
public sealed class Clock : NordicPeripheral, ICoreClockSource, ISleepListener
{
    // Typical start-up times, from the nRF52832's product specification: tSTART_HFXO, _LFRC and _LFXO.
    private const ulong HighCrystalStartNs = 360_000, LowRcStartNs = 600_000, LowCrystalStartNs = 250_000_000;

    // Nordic's register description of HFXODEBOUNCE. The start-up time is taken to hold its reset value.
    private const ulong DebounceStepNs = 16_000;
    private const uint DebounceAtReset = 0x10;

    private const uint HfStart = 0x00, HfStop = 0x04, LfStart = 0x08, LfStop = 0x0C;
    private const uint ConstantLatency = 0x78, LowPower = 0x7C;
    private const int HfStarted = 0, LfStarted = 1;
    private const int PowerFails = 2, UsbDetected = 7, UsbRemoved = 8, UsbReady = 9; // these never come
    // These come only after the calibration's tasks, which are noticed.
    private const int Calibrated = 3, IntervalOver = 4, IntervalStarted = 10, IntervalStopped = 11;
    private const uint ResetReason = 0x400, HfRun = 0x408, HfStatus = 0x40C, LfRun = 0x414, LfStatus = 0x418;
    private const uint LfSourceCopy = 0x41C, UsbStatus = 0x438, PowerFailure = 0x510, LfSource = 0x518;
    private const uint Retained = 0x51C, Retained2 = 0x520, CalibrationInterval = 0x538, Unlock = 0x558;
    private const uint TraceConfig = 0x55C, DcDcEnable = 0x578, DcDcEnable0 = 0x580, SupplyStatus = 0x640;
    private const uint RamStatus = 0x428, Debounce = 0x528, ForceLock = 0x550, LowRcMode = 0x5B4;
    private const uint FirstRam = 0x900, RamStride = 0x10, RamBlocks = 9, RamSet = 4, RamClear = 8;
    private const uint SectionsOn = 0xFFFF, BlocksOn = 0xF, UltraLowPower = 1, UltraLowPowerActive = 1 << 16;
    private const uint Running = 1 << 16, Crystal = 1, ByPin = 1, ByWatchdog = 2, BySoftware = 4;

    private static readonly Frequency CoreFrequency = Frequency.Hertz(64_000_000);

    private readonly Alarm highStable, lowTicking, lowStable;

    public Clock(Slot slot) : base(slot)
    {
        Declare(
            [HfStart, HfStop, LfStart, LfStop, ConstantLatency, LowPower],
            [HfStarted, LfStarted, PowerFails, UsbDetected, UsbRemoved, UsbReady]);
        Declare([], [Calibrated, IntervalOver, IntervalStarted, IntervalStopped]);
        Show(RamStatus);
        Keep(Debounce);
        Show(HfRun, LfSourceCopy);
        Show(UsbStatus); // no cable
        Show(SupplyStatus); // normal voltage
        Keep(ResetReason);
        Keep(LfSource, Retained2);
        Keep(DcDcEnable);
        // Nothing here depends on these.
        Keep(PowerFailure);
        Keep(CalibrationInterval);
        Keep(Unlock, TraceConfig);
        Keep(DcDcEnable0);
        Keep(ForceLock);
        Keep(LowRcMode);
        for (var block = 0u; block < RamBlocks; block++)
        {
            this[FirstRam + RamStride * block] = SectionsOn;
        }
        (this[RamStatus], this[Debounce]) = (BlocksOn, DebounceAtReset);
        CoreClock = Die.NewFastClock(Frequency.Stopped);
        LowClock = Die.NewSleepClock(Frequency.Hertz(32_768));
        highStable = Node.NewAlarm(OnHighStable);
        lowTicking = Node.NewAlarm(OnLowTicking);
        lowStable = Node.NewAlarm(OnLowStable);
        this[HfStatus] = Running;
        Node.Loads.Set(Load.Ldo, true);
        if (slot.Before is not Clock before)
        {
            return;
        }
        this[ResetReason] = before[ResetReason] | slot.Cause switch
        {
            ResetCause.Pin => ByPin,
            ResetCause.Watchdog => ByWatchdog,
            _ => BySoftware,
        };
        if (slot.Cause == ResetCause.Software)
        {
            (this[Retained], this[Retained2]) = (before[Retained], before[Retained2]);
        }
    }

    public event Action? LowClockChanged, CrystalStopped;

    public Oscillator CoreClock { get; }

    /// <summary>It keeps its phase while it is off. Whoever counts it minds `LowClockRuns`.</summary>
    public Oscillator LowClock { get; }

    public bool CrystalRuns => this[HfStatus] == (Running | Crystal);
    public bool LowClockRuns => (this[LfStatus] & Running) != 0;

    private ulong DebouncedStartNs =>
        HighCrystalStartNs + (this[Debounce] & 0xFF) * DebounceStepNs - DebounceAtReset * DebounceStepNs;

    public void OnSleep() => CoreClock.SetFrequency(Frequency.Stopped);
    public void OnWake() => CoreClock.SetFrequency(CoreFrequency);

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
            case LfStart when this[LfRun] == 0:
                // The RC oscillator stands in until the crystal has settled.
                (this[LfRun], this[LfSourceCopy]) = (1, this[LfSource] & 3);
                lowTicking.Set(Node.NowNs + LowRcStartNs);
                var startNs = this[LfSourceCopy] == Crystal ? LowCrystalStartNs : LowRcStartNs;
                lowStable.Set(Node.NowNs + startNs);
                break;
            case LfStop:
                lowTicking.Cancel();
                lowStable.Cancel();
                this[LfRun] = this[LfStatus] = 0;
                LowClockChanged?.Invoke();
                break;
            case ConstantLatency or LowPower:
                Use(Load.FastClock, offset == ConstantLatency);
                break;
        }
    }

    protected override uint ReadRegister(uint offset) =>
        IsRamPower(offset) ? this[offset - offset % RamStride] : base.ReadRegister(offset);

    protected override void WriteRegister(uint offset, uint value)
    {
        if (IsRamPower(offset))
        {
            PowerRam(offset, value);
            return;
        }
        base.WriteRegister(offset, offset switch
        {
            ResetReason => this[offset] & ~value,
            LowRcMode => Bit((value & UltraLowPower) != 0, UltraLowPower | UltraLowPowerActive),
            _ => value,
        });
        Node.Loads.Set(Load.Ldo, (this[DcDcEnable] & 1) == 0);
    }

    private static bool IsRamPower(uint offset) =>
        offset is >= FirstRam and < FirstRam + RamStride * RamBlocks && offset % RamStride <= RamClear;

    // A section that is switched off would lose its content and draw less. Here it does neither.
    private void PowerRam(uint offset, uint value)
    {
        var power = offset - offset % RamStride;
        var next = offset == power ? value : SetOrClear(power, value, offset == power + RamSet);
        NoticeUnless((this[power] & ~next & SectionsOn) == 0, offset);
        this[power] = next;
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
        Raise(LfStarted);
    }
}
