using System;

namespace Testbed.Devices;

/// <summary>One register of a `RegisterMap`, as the scenario describes it.</summary>
public sealed record MappedRegister(
    string Name,
    uint At,
    int Bytes,
    uint Reset,
    bool IsReadOnly,
    uint SelfClearing,
    bool IsSigned,
    double Scale,
    double Offset,
    int Shift,
    double CurrentUa,
    uint CurrentBits)
{
    /// <summary>What the firmware last wrote, or else `Reset`.</summary>
    public uint Stored { get; set; }

    /// <summary>What it reads as throughout one transfer, so that its bytes belong together.</summary>
    public uint Latched { get; set; }

    /// <summary>An input's nearest count. One beyond its range gives the end, as a converter does.</summary>
    public uint Encode(double input)
    {
        var span = Math.Pow(2, 8 * Bytes - Shift);
        var least = IsSigned ? -span / 2 : 0;
        var count = (long)Math.Clamp(Math.Round((input - Offset) / Scale), least, least + span - 1);
        return (uint)(count << Shift);
    }
}
