using System;
using System.Runtime.CompilerServices;

namespace Testbed.Core;

/// <summary>
/// The map between the air's time and the time that one of a node's crystals keeps. Both begin at zero, and
/// a positive error runs fast.
/// </summary>
public readonly struct Drift(double errorPpm)
{
    private const ulong Billion = 1_000_000_000;

    // Its nanoseconds in one of the air's seconds. Whole seconds are split off, so that 64 bits suffice.
    private readonly Divisor rate = new((ulong)((long)Billion + (long)Math.Round(errorPpm * 1000)));

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public ulong OwnNs(ulong airNs)
    {
        var seconds = airNs / Billion;
        return seconds * rate.Value + (airNs - seconds * Billion) * rate.Value / Billion;
    }

    /// <summary>The first instant at which `OwnNs` has come that far.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public ulong AirNs(ulong ownNs)
    {
        var seconds = ownNs / rate;
        return seconds * Billion + rate.DivideRoundingUp((ownNs - seconds * rate.Value) * Billion);
    }
}
