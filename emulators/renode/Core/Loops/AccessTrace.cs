using System.Runtime.CompilerServices;
using Testbed.Wire;

namespace Testbed.Core.Loops;

public interface ITicks
{
    /// <summary>No stretch of time of that length holds more.</summary>
    ulong MostTicksIn(ulong durationNs);
}

/// <summary>A register that counts every `Divider`th tick of a clock, in the bits of `Mask`.</summary>
public readonly record struct Counting(ITicks? Clock, uint Divider, uint Mask, bool GoesDown = false);

/// <summary>An access that the core could repeat until `UntilNs`, to the same end.</summary>
public struct RepeatableAccess
{
    internal uint Pc, Address, Word;
    internal bool IsWrite;
    internal ulong UntilNs;
    internal (NoticeCause Cause, uint Address)? Notice;

    /// <summary>If it has a clock, `Word` was its count at `CountedNs`.</summary>
    internal Counting Counting;

    internal ulong CountedNs;

    internal readonly bool IsLike(in RepeatableAccess other) =>
        Pc == other.Pc && Address == other.Address && IsWrite == other.IsWrite && Notice == other.Notice &&
        Counting == other.Counting && (Word == other.Word || Counting.Clock != null);
}

/// <summary>The core's latest bus accesses, since anything happened that a loop could not repeat.</summary>
public sealed class AccessTrace
{
    private const int Capacity = 256;

    private readonly RepeatableAccess[] ring = new RepeatableAccess[Capacity];

    public long Count { get; private set; }

    /// <summary>What was proven from the trace holds while this stays the same.</summary>
    public long Epoch { get; private set; }

    /// <summary>0 is the latest.</summary>
    public ref RepeatableAccess Back(int steps) => ref ring[(Count - 1 - steps) & Capacity - 1];

    public ref RepeatableAccess Add() => ref ring[Count++ & Capacity - 1];

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Clear() => (Count, Epoch) = (0, Epoch + 1);

    /// <summary>
    /// The length of the pattern that has repeated for longest, or 0. Its second round has seen the registers
    /// as its writes leave them, so all later rounds will see the same.
    /// </summary>
    public int FindPeriod()
    {
        var (known, best, bestReach) = (Count < Capacity ? (int)Count : Capacity, 0, 0);
        for (var period = 1; 2 * period <= known && bestReach < known; period++)
        {
            var reach = period;
            while (reach < known && Back(reach).IsLike(Back(reach - period)))
            {
                reach++;
            }
            if (reach >= 2 * period && reach > bestReach)
            {
                (best, bestReach) = (period, reach);
            }
        }
        return best;
    }
}
