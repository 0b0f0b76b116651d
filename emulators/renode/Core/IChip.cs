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

    /// <summary>Word access to all that is not plain memory.</summary>
    uint Read(uint address);

    /// <summary>`lanes` masks the bytes that are written.</summary>
    void Write(uint address, uint value, uint lanes);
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
