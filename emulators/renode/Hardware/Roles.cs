using System;
using Testbed.Core;
using Testbed.Wire;

namespace Testbed.Hardware;

// What a chip needs of its parts beside their registers. It gives each role to the first part that has it.

/// <summary>
/// The air's news arrives before the node needs it, but not at the node's own time: keep it for an alarm.
/// </summary>
public interface IRadio
{
    void OnFrameStart(ulong startNs, float rssiDbm, ReadOnlySpan<byte> psdu);
    void OnFrameEnd(bool intact);

    /// <summary>Bytes that have yet to arrive have changed; so may the length, until it arrives.</summary>
    void OnFrameAmended(ReadOnlySpan<byte> psdu);

    /// <summary>Only for a radio that calls `Antenna.WatchEnergy`.</summary>
    void OnEnergyChanged(ulong timeNs)
    {
    }

    /// <summary>Only for a radio that calls `Antenna.Measure`.</summary>
    void OnMeasured(Measured measured)
    {
    }
}

/// <summary>Every UART has this role, in the order of their numbers.</summary>
public interface IConsole
{
    ConsoleText Output { get; }

    /// <summary>Since the last reset the firmware has set it up to receive, even if it pauses now.</summary>
    bool Listens { get; }

    void Type(byte[] bytes);

    /// <summary>Hands over what has left the wire, before a reset or fault would lose it.</summary>
    void Flush() => Output.Flush();
}

public interface IBootSource
{
    /// <summary>Null if the chip would not start the image.</summary>
    uint? VectorTable { get; }
}

/// <summary>Cells apart from the flash that an image may fill.</summary>
public interface ISettingsPage
{
    void Program(ReadOnlySpan<byte> settings);
}

public interface ICoreClockSource
{
    Oscillator CoreClock { get; }
}

/// <summary>Every part that has this role is told, in the order of the chip's table.</summary>
public interface ISleepListener
{
    void OnSleep();
    void OnWake();
}
