namespace Testbed.Core;

/// <summary>The core's 24-bit timer (ARMv7-M Architecture Reference Manual, B3.3).</summary>
public sealed class SysTick
{
    private const uint Control = 0xE000E010, Reload = 0xE000E014, Current = 0xE000E018;
    private const uint Calibration = 0xE000E01C;
    private const uint Enable = 1, Interrupts = 2, CoreClock = 4, Counted = 1 << 16, NoReference = 1u << 31;

    private readonly NodeTime time;
    private readonly Oscillator clock;
    private readonly InterruptController interrupts;
    private readonly SpinShortcut spins;
    private readonly Alarm alarm;
    private uint control = CoreClock, reload, baseCount;
    private ulong baseCycles;

    public SysTick(NodeTime time, Oscillator clock, InterruptController interrupts, SpinShortcut spins)
    {
        (this.time, this.clock, this.interrupts, this.spins) = (time, clock, interrupts, spins);
        alarm = time.NewAlarm(ReachZero);
        clock.FrequencyChanged += Schedule;
    }

    public static bool Holds(uint address) => address is >= Control and <= Calibration;

    public uint Read(uint address)
    {
        var flags = control;
        if (address == Control && (flags & Counted) != 0)
        {
            control &= ~Counted;
            spins.Disturb();
        }
        if (address == Current && (control & Enable) != 0)
        {
            spins.Counts(new(clock, 1, 0xFFFFFF, GoesDown: true));
        }
        return address switch { Control => flags, Reload => reload, Current => Count, _ => NoReference };
    }

    public void Write(uint address, uint value)
    {
        alarm.FireIfDue(time.NowNs);
        (baseCount, baseCycles) = (Count, clock.Ticks);
        switch (address)
        {
            case Control:
                control = control & Counted | value & (Enable | Interrupts) | CoreClock;
                break;
            case Reload:
                reload = value & 0xFFFFFF;
                break;
            case Current:
                (baseCount, control) = (0, control & ~Counted);
                break;
        }
        Schedule();
    }

    private uint Count
    {
        get
        {
            var passed = (control & Enable) == 0 ? 0 : clock.Ticks - baseCycles;
            return (uint)(passed <= baseCount
                ? baseCount - passed
                : reload - (passed - baseCount - 1) % (reload + 1));
        }
    }

    private ulong ZeroCycles => baseCycles + (baseCount > 0 ? baseCount : reload + 1);

    private void Schedule()
    {
        if ((control & Enable) == 0 || (baseCount | reload) == 0)
        {
            alarm.Cancel();
        }
        else
        {
            alarm.Set(clock.TimeOf(ZeroCycles));
        }
    }

    private void ReachZero()
    {
        (baseCycles, baseCount) = (ZeroCycles, 0);
        control |= Counted;
        Schedule();
        if ((control & Interrupts) != 0)
        {
            interrupts.RaiseSysTick();
        }
    }
}
