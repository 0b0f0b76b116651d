using System.Runtime.CompilerServices;

namespace Testbed.Core;

/// <summary>So many ticks in so many nanoseconds. A ratio, so that no rounding adds up.</summary>
public readonly record struct Frequency
{
    private readonly Divisor ticks, ns;

    private Frequency(ulong ticks, ulong ns)
    {
        var (common, rest) = (ticks, ns);
        while (rest != 0)
        {
            (common, rest) = (rest, common % rest);
        }
        (this.ticks, this.ns) = (new(ticks / common), new(ns / common));
    }

    public static Frequency Stopped => default;

    public bool IsStopped => ticks.Value == 0;

    public static Frequency Hertz(ulong hertz) => new(hertz, 1_000_000_000);

    public Frequency Scaled(ulong times, ulong over) => new(ticks.Value * times, ns.Value * over);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public ulong WholeTicksIn(ulong durationNs) => durationNs * ticks.Value / ns;

    /// <summary>The shortest time that holds them.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public ulong NsToReach(ulong count) => ticks.DivideRoundingUp(count * ns.Value);

    public ulong WholeNsIn(ulong count) => count * ns.Value / ticks;
}
