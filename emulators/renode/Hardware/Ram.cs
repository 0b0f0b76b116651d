using System;
using System.Numerics;
using System.Runtime.InteropServices;
using Testbed.Core;

namespace Testbed.Hardware;

/// <summary>A chip's RAM, which knows how much of it has been written.</summary>
public sealed class Ram
{
    private const byte Unwritten = 0xA5; // undefined at power-on, so not something that passes for zeroed

    private readonly RenodeCore core;
    private readonly uint sizeBytes;
    private int lostBytes;
    private uint mostWrittenBytes;

    public Ram(RenodeCore core, uint start, uint sizeBytes)
    {
        (this.core, Start, this.sizeBytes) = (core, start, sizeBytes);
        core.AddMemory(start, sizeBytes);
    }

    public uint Start { get; }

    private Span<byte> Bytes => core.Memory(Start, sizeBytes);

    public void PowerOn()
    {
        Bytes.Fill(Unwritten);
        (lostBytes, mostWrittenBytes) = (0, 0);
    }

    /// <summary>Since power-on, and without what a deep sleep has lost.</summary>
    public uint CountWrittenBytes()
    {
        var words = MemoryMarshal.Cast<byte, uint>(Bytes[lostBytes..]);
        var written = sizeof(uint) * (uint)(words.Length - words.Count(Unwritten * 0x01010101u));
        return Math.Max(written, mostWrittenBytes);
    }

    /// <summary>They are as at power-on again. What the firmware had written there still counts.</summary>
    public void Lose(int offset, int count)
    {
        mostWrittenBytes = CountWrittenBytes();
        Bytes.Slice(offset, count).Fill(Unwritten);
    }

    /// <summary>They come back as noise, which Contiki-NG seeds a generator from.</summary>
    public void LoseFirst(int count, Random random)
    {
        lostBytes = count;
        var noise = (ulong)random.NextInt64() | 1;
        foreach (ref var word in MemoryMarshal.Cast<byte, ulong>(Bytes[..count]))
        {
            word = noise = BitOperations.RotateLeft(noise * 0x9E3779B97F4A7C15, 32);
        }
    }
}
