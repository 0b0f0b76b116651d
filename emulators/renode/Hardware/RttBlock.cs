using System;
using System.Runtime.InteropServices;
using Testbed.Core;

namespace Testbed.Hardware;

/// <summary>
/// SEGGER RTT's control block: an ID, two counts, and the descriptions of the up-buffers and down-buffers.
/// It lies in the firmware's RAM, so every look checks it anew.
/// </summary>
public sealed class RttBlock(RenodeCore core, uint address)
{
    public const int MostChannels = 16;

    private const uint IdBytes = 16, HeaderBytes = 24, RingBytes = 24, WrittenOffset = 12, MostRings = 255;

    public static ReadOnlySpan<byte> Id => "SEGGER RTT\0"u8;

    public uint Address => address;

    public bool IsValid =>
        core.Memory(address, HeaderBytes).StartsWith(Id) &&
        Counts[0] - 1 < MostRings && Counts[1] <= MostRings &&
        !core.Memory(address, HeaderBytes + (Counts[0] + Counts[1]) * RingBytes).IsEmpty;

    public Span<RttRing> Up => Rings(0, Counts[0]);
    public Span<RttRing> Down => Rings(Counts[0], Counts[1]);

    private Span<uint> Counts => MemoryMarshal.Cast<byte, uint>(core.Memory(address + IdBytes, 8));

    /// <summary>Empty unless the firmware has set the buffer up.</summary>
    public Span<byte> Bytes(in RttRing ring) =>
        ring.Written < ring.Size && ring.Read < ring.Size && ring.Start >> 29 == address >> 29
            ? core.Memory(ring.Start, ring.Size)
            : default;

    public uint AddressOfWritten(int downChannel) =>
        address + HeaderBytes + (Counts[0] + (uint)downChannel) * RingBytes + WrittenOffset;

    public bool IsNamed(in RttRing ring, ReadOnlySpan<byte> name) =>
        core.Memory(ring.Name, (uint)name.Length).SequenceEqual(name);

    private Span<RttRing> Rings(uint first, uint count) => MemoryMarshal.Cast<byte, RttRing>(
        core.Memory(address + HeaderBytes + first * RingBytes, Math.Min(count, MostChannels) * RingBytes));
}

/// <summary>A ring buffer. `Written` and `Read` are offsets, and equal if it is empty.</summary>
public record struct RttRing(uint Name, uint Start, uint Size, uint Written, uint Read, uint Flags);
