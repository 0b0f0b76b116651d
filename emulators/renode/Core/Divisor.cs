using System;
using System.Runtime.CompilerServices;

namespace Testbed.Core;

/// <summary>A number that clocks divide by again and again, for which multiplying is faster.</summary>
public readonly record struct Divisor(ulong Value)
{
    private readonly ulong reciprocal = ulong.MaxValue / Value;

    // The reciprocal is rounded down, so the product is at most one too small.
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ulong operator /(ulong dividend, Divisor divisor)
    {
        var quotient = (ulong)(Math.BigMul(dividend, divisor.reciprocal) >> 64);
        return dividend - quotient * divisor.Value >= divisor.Value ? quotient + 1 : quotient;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public ulong DivideRoundingUp(ulong dividend) => (dividend + Value - 1) / this;
}
