namespace Testbed.Core;

/// <summary>Everything around a node's core, as the core sees it.</summary>
public interface IChip
{
    /// <summary>What SysTick counts. Each reset makes a new one.</summary>
    Oscillator CoreClock { get; }

    /// <summary>Where the core boots from; null if the chip would not start the image.</summary>
    uint? VectorTable { get; }

    void Reset(ResetCause cause);
    void OnSleep();
    void OnWake();

    /// <summary>For all that is not plain memory. Null after a bus error. A page has at most one.</summary>
    Window? WindowAt(uint address);
}

public enum ResetCause
{
    PowerOn,
    Pin,
    Watchdog,
    Software,

    /// <summary>All is reset but the pins, and the core stays off until `WakeUp`.</summary>
    SystemOff,
    WakeUp,
}
