using System;
using Testbed.Core.Loops;
using Testbed.Wire;

namespace Testbed.Core;

/// <summary>
/// The ticks that a timer counts. They are worked out from the time, so a tick costs nothing. All times that
/// go in and out are the air's, and a new one has run since the air's time began.
/// </summary>
public sealed class Oscillator(NodeTime time, Drift drift, Frequency frequency) : ITicks
{
    private ulong baseTicks, baseOwnNs;

    public event Action? FrequencyChanged;

    public ulong Ticks =>
        frequency.IsStopped ? baseTicks : baseTicks + frequency.WholeTicksIn(OwnNowNs - baseOwnNs);

    private ulong OwnNowNs => drift.OwnNs(time.NowNs);

    /// <summary>Counts from zero, with a whole period before the first tick.</summary>
    public void Restart() => (baseTicks, baseOwnNs) = (0, OwnNowNs);

    /// <summary>The count goes on, but the period that has begun is lost.</summary>
    public void SetFrequency(Frequency next)
    {
        if (next != frequency)
        {
            (baseTicks, baseOwnNs, frequency) = (Ticks, OwnNowNs, next);
            FrequencyChanged?.Invoke();
        }
    }

    /// <summary>When it reaches that count, if its frequency stays.</summary>
    public ulong TimeOf(ulong ticks)
    {
        if (ticks <= baseTicks)
        {
            return drift.AirNs(baseOwnNs);
        }
        return frequency.IsStopped
            ? Protocol.NeverNs
            : drift.AirNs(baseOwnNs + frequency.NsToReach(ticks - baseTicks));
    }

    public ulong MostTicksIn(ulong durationNs) =>
        frequency.IsStopped ? 0 : frequency.WholeTicksIn(drift.OwnNs(durationNs) + 1) + 1;

    /// <summary>How long that many ticks take while it runs.</summary>
    public ulong DurationNs(ulong ticks) => drift.AirNs(frequency.NsToReach(ticks));
}
