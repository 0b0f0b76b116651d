using System;
using System.Buffers.Binary;
using System.Runtime.InteropServices;
using Org.BouncyCastle.Crypto.Digests;
using Testbed.Hardware;

namespace Testbed.Chips.Cc2538;

/// <summary>The cryptoprocessor's SHA-256, fed by its DMA, as Contiki-NG's driver uses it.</summary>
public sealed class HashEngine(Registers registers)
{
    public const uint Buffers = 0x640, Mode = 0x644, LengthBits = 0x648, Digest = 0x650, LastDigest = 0x66C;
    public const uint Pads = 1 << 7;

    private const uint StartsAnew = 1;
    private const int Words = 8;

    /// <summary>Gives the digest so far. The registers hold its bytes in the same order.</summary>
    public byte[] Process(byte[] input)
    {
        var digest = registers.Bytes(Digest, Words * sizeof(uint));
        var (shown, state) = (MemoryMarshal.Cast<byte, uint>(digest).ToArray(), new uint[Words]);
        BinaryPrimitives.ReverseEndianness(shown, state);
        state = registers.IsSet(Mode, StartsAnew) ? ShaBlocks.StateOf(new Sha256Digest(), Words) : state;
        var bits = BitConverter.ToUInt64(registers.Bytes(LengthBits, sizeof(ulong)));
        var padding = registers.IsSet(Buffers, Pads) ? ShaBlocks.Padding(input.Length, bits) : [];
        ShaBlocks.Compress(new Sha256Digest(), state, [.. input, .. padding]);
        BinaryPrimitives.ReverseEndianness(state, MemoryMarshal.Cast<byte, uint>(digest));
        registers[Mode] &= ~StartsAnew;
        registers[Buffers] = 0;
        return digest.ToArray();
    }
}
