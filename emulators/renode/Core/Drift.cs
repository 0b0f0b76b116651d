using System;

namespace Testbed.Core;

/// <summary>
/// The map between the air's time and the time that one of a node's crystals keeps. Both begin at zero, and
/// a positive error runs fast. The default has none.
/// </summary>
public readonly struct Drift(double errorPpm)
{
    private const long Billion = 1_000_000_000;

    private readonly long errorPpb = (long)Math.Round(errorPpm * 1000);

    public ulong OwnNs(ulong airNs) =>
        errorPpb == 0 ? airNs : (ulong)((Int128)airNs * (Billion + errorPpb) / Billion);

    /// <summary>The first instant at which `OwnNs` has come that far.</summary>
    public ulong AirNs(ulong ownNs)
    {
        var rate = Billion + errorPpb;
        return errorPpb == 0 ? ownNs : (ulong)(((Int128)ownNs * Billion + rate - 1) / rate);
    }
}
