using System;
using System.Runtime.InteropServices;

namespace Testbed.Hardware;

/// <summary>The words of one page, by their offsets, as a model sees them: with no side effect.</summary>
public readonly struct Registers()
{
    public const int Count = 1024;

    private readonly uint[] words = new uint[Count];

    public ref uint this[uint offset] => ref words[offset / 4];

    public static uint Bit(bool isSet, uint bit) => isSet ? bit : 0;

    public bool IsSet(uint offset, uint bits) => (this[offset] & bits) != 0;

    public Span<byte> Bytes(uint offset, int count) =>
        MemoryMarshal.AsBytes(words.AsSpan()).Slice((int)offset, count);

    public void Clear() => Array.Clear(words);
}
