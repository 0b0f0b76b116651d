using System.Numerics;
using System.Runtime.CompilerServices;

namespace Testbed.Core;

/// <summary>One bit for each exception that a core can have.</summary>
public readonly record struct ExceptionSet(ulong Low, ulong Middle, ulong High)
{
    public const int Capacity = 192;

    public bool IsEmpty => (Low | Middle | High) == 0;

    public int Count =>
        BitOperations.PopCount(Low) + BitOperations.PopCount(Middle) + BitOperations.PopCount(High);

    public int First =>
        Low != 0 ? BitOperations.TrailingZeroCount(Low)
        : Middle != 0 ? 64 + BitOperations.TrailingZeroCount(Middle)
        : 128 + BitOperations.TrailingZeroCount(High);

    // A shift takes the low six bits of its count.
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ExceptionSet Of(int exception) => (exception >> 6) switch
    {
        0 => new(1UL << exception, 0, 0),
        1 => new(0, 1UL << exception, 0),
        2 => new(0, 0, 1UL << exception),
        _ => default,
    };

    /// <summary>The lowest bit stands for `first`. What lies past the capacity is left out.</summary>
    public static ExceptionSet Of(uint bits, int first) =>
        new(Shift(bits, first), Shift(bits, first - 64), Shift(bits, first - 128));

    public static ExceptionSet operator |(ExceptionSet a, ExceptionSet b) =>
        new(a.Low | b.Low, a.Middle | b.Middle, a.High | b.High);

    public static ExceptionSet operator &(ExceptionSet a, ExceptionSet b) =>
        new(a.Low & b.Low, a.Middle & b.Middle, a.High & b.High);

    public static ExceptionSet operator -(ExceptionSet a, ExceptionSet b) =>
        new(a.Low & ~b.Low, a.Middle & ~b.Middle, a.High & ~b.High);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public bool Contains(int exception) =>
        ((exception < 64 ? Low : exception < 128 ? Middle : High) >> exception & 1) != 0;

    public uint WordAt(int first) =>
        (uint)(Shift(Low, -first) | Shift(Middle, 64 - first) | Shift(High, 128 - first));

    private static ulong Shift(ulong bits, int left) =>
        left is <= -64 or >= 64 ? 0 : left >= 0 ? bits << left : bits >> -left;
}
