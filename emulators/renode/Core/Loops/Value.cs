using System;
using System.Numerics;

namespace Testbed.Core.Loops;

/// <summary>
/// All that a register or variable may hold while a loop goes round: `Low` and the `Span` numbers behind it,
/// which may wrap. With a `Step`, it moves through them by that much in each round. `Age` grows with how long
/// ago the oldest reading of a counter was taken on which it depends.
/// </summary>
public readonly record struct Value(uint Low, uint Span, int Step, int Age)
{
    private const uint All = uint.MaxValue, Sign = 1u << 31;

    public bool IsFixed => Span == 0;
    public uint Least => Wraps ? 0 : Low;
    public uint Most => Wraps ? All : Low + Span;
    public long LeastSigned => (long)Moved(Sign).Least - Sign;
    public long MostSigned => (long)Moved(Sign).Most - Sign;
    public Value IsZero => IsFixed ? (Low == 0 ? 1u : 0) : Holds(0) ? Between(0, 1, Age) : 0;

    private bool Wraps => Low + Span < Low;

    // The bits in which two of its numbers may differ.
    private uint Loose => IsFixed ? 0 : All >> BitOperations.LeadingZeroCount(Least ^ Most);

    public static implicit operator Value(uint number) => new(number, 0, 0, 0);

    public static Value Any(int age) => new(0, All, 0, age);
    public static Value Between(uint least, uint most, int age) => From(least, most - least, age);

    public static Value From(uint low, ulong span, int age, int step = 0) =>
        span == 0 ? low : span >= All ? Any(age) : new(low, (uint)span, step, age);

    public static int Older(Value a, Value b) => Math.Max(a.Age, b.Age);

    public bool Holds(Value other) => Span == All || (ulong)(other.Low - Low) + other.Span <= Span;
    public Value Moved(uint by) => this with { Low = Low + by };
    public Value Bit(int place) => IsFixed ? Low >> place & 1 : this >> place & 1;

    /// <summary>For an operation of which nothing is known but what it gives for one number.</summary>
    public Value Through(Func<uint, uint> operation) => IsFixed ? operation(Low) : Any(Age);

    public static Value operator ~(Value a) => a with { Low = ~(a.Low + a.Span), Step = -a.Step };

    public static Value operator +(Value a, Value b) =>
        b.IsFixed ? a.Moved(b.Low) :
        a.IsFixed ? b.Moved(a.Low) :
        From(a.Low + b.Low, (ulong)a.Span + b.Span, Older(a, b));

    public static Value operator -(Value a, Value b) => (a + ~b).Moved(1);

    public static Value operator *(Value a, Value b) =>
        b.IsFixed ? From(a.Low * b.Low, (ulong)a.Span * b.Low, a.Age) :
        a.IsFixed ? b * a :
        Any(Older(a, b));

    public static Value operator <<(Value a, int count) =>
        count == 0 ? a : count < 32 ? a * (1u << count) : 0;

    public static Value operator >>(Value a, int count) =>
        count == 0 ? a : count < 32 ? Between(a.Least >> count, a.Most >> count, a.Age) : 0;

    public static Value operator &(Value a, Value b)
    {
        if (a.IsFixed)
        {
            return b.IsFixed ? a.Low & b.Low : b & a;
        }
        if (b.IsFixed && (b.Low & a.Loose) == a.Loose)
        {
            return a.Moved(0 - (a.Least & ~b.Low));
        }
        if (b.IsFixed && BitOperations.IsPow2(b.Low + 1) && (ulong)(a.Low & b.Low) + a.Span <= b.Low)
        {
            return a with { Low = a.Low & b.Low };
        }
        var most = Math.Min((a.Least | a.Loose) & (b.Least | b.Loose), Math.Min(a.Most, b.Most));
        return Between(a.Least & ~a.Loose & b.Least & ~b.Loose, most, Older(a, b));
    }

    public static Value operator |(Value a, Value b) => ~(~a & ~b);

    public static Value operator ^(Value a, Value b)
    {
        if (a.IsFixed)
        {
            return b.IsFixed ? a.Low ^ b.Low : b ^ a;
        }
        if (b.IsFixed && (b.Low & a.Loose) == 0)
        {
            return a.Moved((a.Least ^ b.Low) - a.Least);
        }
        var loose = a.Loose | b.Loose;
        return From((a.Least ^ b.Least) & ~loose, loose, Older(a, b));
    }

    public Value ShiftedSigned(int count)
    {
        var (least, most) = (LeastSigned >> Math.Min(count, 31), MostSigned >> Math.Min(count, 31));
        return count == 0 ? this : From((uint)least, (ulong)(most - least), Age);
    }

    public Value Rotated(int count) => this >> count % 32 | this << 32 - count % 32;
    public Value Field(int first, int bits) => this >> first & All >> 32 - bits;
    public Value SignedField(int first, int bits) => (this << 32 - first - bits).ShiftedSigned(32 - bits);

    public Value LeadingZeros() =>
        Between((uint)BitOperations.LeadingZeroCount(Most), (uint)BitOperations.LeadingZeroCount(Least), Age);

    /// <summary>The carry out of `a + b + carry`.</summary>
    public static Value Carry(Value a, Value b, Value carry) => Between(
        (uint)((ulong)a.Least + b.Least + carry.Least >> 32),
        (uint)((ulong)a.Most + b.Most + carry.Most >> 32),
        Math.Max(Older(a, b), carry.Age));

    /// <summary>Whether `a + b + carry` overflows, as signed numbers.</summary>
    public static Value Overflow(Value a, Value b, Value carry)
    {
        var least = a.LeastSigned + b.LeastSigned + carry.Least;
        var most = a.MostSigned + b.MostSigned + carry.Most;
        var must = least > int.MaxValue || most < int.MinValue;
        var may = least < int.MinValue || most > int.MaxValue;
        return Between(must ? 1u : 0, may ? 1u : 0, Math.Max(Older(a, b), carry.Age));
    }

    public static (Value Low, Value High) LongProduct(Value a, Value b, bool isSigned)
    {
        var age = Older(a, b);
        if (isSigned && (a.LeastSigned < 0 || b.LeastSigned < 0))
        {
            return (a * b, a.IsFixed && b.IsFixed ? (uint)((long)(int)a.Low * (int)b.Low >> 32) : Any(age));
        }
        var (least, most) = ((ulong)a.Least * b.Least, (ulong)a.Most * b.Most);
        return (From((uint)least, most - least, age), Between((uint)(least >> 32), (uint)(most >> 32), age));
    }

    /// <summary>The divisor must not hold zero.</summary>
    public static Value Quotient(Value a, Value b, bool isSigned)
    {
        if (isSigned && (a.LeastSigned < 0 || b.LeastSigned < 0))
        {
            return a.IsFixed && b.IsFixed ? (uint)((long)(int)a.Low / (int)b.Low) : Any(Older(a, b));
        }
        return Between(a.Least / b.Most, a.Most / b.Least, Older(a, b));
    }
}
