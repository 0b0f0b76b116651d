using System;

namespace Testbed.Hardware;

/// <summary>What one side does to a wire. Of two sides, the one that is later in this list wins.</summary>
public enum Drive
{
    None,
    PullDown,
    PullUp,
    High,
    Low,
}

/// <summary>A chip's pin, as a device sees it.</summary>
public interface IPin
{
    /// <summary>`IsHigh` has changed.</summary>
    event Action? Changed;

    /// <summary>What the chip does to it has changed, whether or not its level has.</summary>
    event Action? ChipChanged;

    /// <summary>False if nothing drives or pulls it.</summary>
    bool IsHigh { get; }

    /// <summary>The part of the time, from 0 to 1, in which the chip does that to it.</summary>
    double ShareOf(Drive drive);

    void Set(Drive drive);

    /// <summary>Holds it at a voltage, which is also a digital level.</summary>
    void SetVolts(double volts);
}

/// <summary>The wire between a chip's port and at most one device.</summary>
public sealed class Pin : IPin
{
    public const double SupplyVolts = 3.0; // at which the data sheets give their currents

    private Drive byPort, byDevice;
    private double? duty;

    public event Action? Changed, ChipChanged;

    /// <summary>For the port's model, which lasts only until the next reset.</summary>
    public Action? OnChangeInChip { get; set; }

    /// <summary>The analogue voltage at which a device holds it, or null if none does.</summary>
    public double? Volts { get; private set; }

    public bool IsHigh => Strongest is Drive.High or Drive.PullUp;
    public bool IsLow => Strongest is Drive.Low or Drive.PullDown;

    private Drive ByChip => duty is { } high ? high >= 0.5 ? Drive.High : Drive.Low : byPort;
    private Drive Strongest => ByChip > byDevice ? ByChip : byDevice;

    public double ShareOf(Drive drive) => (duty, drive) switch
    {
        (null, _) => byPort == drive ? 1 : 0,
        ({ } high, Drive.High) => high,
        ({ } high, Drive.Low) => 1 - high,
        _ => 0,
    };

    public void SetFromChip(Drive drive) => Settle(drive, duty, byDevice);

    /// <summary>
    /// A PWM takes the pin from the port, and has it high for that part of the time, from 0 to 1. Null gives
    /// it back. It has no edges meanwhile, and reads as the level that it has for longer.
    /// </summary>
    public void SetDutyFromChip(double? highShare) => Settle(byPort, highShare, byDevice);

    /// <summary>A chip that is off or in reset neither drives nor senses.</summary>
    public void Release()
    {
        OnChangeInChip = null;
        Settle(Drive.None, null, byDevice);
    }

    void IPin.Set(Drive drive) => Settle(byPort, duty, drive);

    void IPin.SetVolts(double volts)
    {
        Volts = volts;
        Settle(byPort, duty, volts >= SupplyVolts / 2 ? Drive.High : Drive.Low);
    }

    private void Settle(Drive port, double? highShare, Drive device)
    {
        var before = (IsHigh, IsLow);
        var isByChip = (port, highShare) != (byPort, duty);
        (byPort, duty, byDevice) = (port, highShare, device);
        if ((IsHigh, IsLow) != before)
        {
            OnChangeInChip?.Invoke();
        }
        if (IsHigh != before.IsHigh)
        {
            Changed?.Invoke();
        }
        if (isByChip)
        {
            ChipChanged?.Invoke();
        }
    }
}
