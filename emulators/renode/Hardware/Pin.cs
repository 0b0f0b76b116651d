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
    event Action? Changed;

    /// <summary>False if nothing drives or pulls it.</summary>
    bool IsHigh { get; }

    void Set(Drive drive);
}

/// <summary>The wire between a chip's port and at most one device.</summary>
public sealed class Pin : IPin
{
    private Drive byChip, byDevice;

    public event Action? Changed;

    /// <summary>For the port's model, which lasts only until the next reset.</summary>
    public Action? OnChangeInChip { get; set; }

    public bool IsHigh => Strongest is Drive.High or Drive.PullUp;
    public bool IsLow => Strongest is Drive.Low or Drive.PullDown;

    private Drive Strongest => byChip > byDevice ? byChip : byDevice;

    public void SetFromChip(Drive drive) => Settle(drive, byDevice);
    void IPin.Set(Drive drive) => Settle(byChip, drive);

    private void Settle(Drive chip, Drive device)
    {
        var before = (IsHigh, IsLow);
        (byChip, byDevice) = (chip, device);
        if ((IsHigh, IsLow) != before)
        {
            OnChangeInChip?.Invoke();
        }
        if (IsHigh != before.IsHigh)
        {
            Changed?.Invoke();
        }
    }
}
