namespace Testbed.Core;

/// <summary>So many ticks in so many nanoseconds. A ratio, so that no rounding adds up.</summary>
public readonly record struct Frequency
{
    private readonly ulong ticks, ns;

    private Frequency(ulong ticks, ulong ns)
    {
        var (common, rest) = (ticks, ns);
        while (rest != 0)
        {
            (common, rest) = (rest, common % rest);
        }
        (this.ticks, this.ns) = (ticks / common, ns / common);
    }

    public static Frequency Stopped => default;

    public bool IsStopped => ticks == 0;

    public static Frequency Hertz(ulong hertz) => new(hertz, 1_000_000_000);

    public Frequency Scaled(ulong times, ulong over) => new(ticks * times, ns * over);

    public ulong WholeTicksIn(ulong durationNs) => durationNs * ticks / ns;

    /// <summary>The shortest time that holds them.</summary>
    public ulong NsToReach(ulong count) => (count * ns + ticks - 1) / ticks;

    public ulong WholeNsIn(ulong count) => count * ns / ticks;
}
