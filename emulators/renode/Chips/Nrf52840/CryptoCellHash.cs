using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using Org.BouncyCastle.Crypto;
using Org.BouncyCastle.Crypto.Digests;
using Testbed.Hardware;

namespace Testbed.Chips.Nrf52840;

/// <summary>The CryptoCell's hash engine. A driver saves and loads its state in the registers.</summary>
public sealed class CryptoCellHash(Registers registers)
{
    public const uint State = 0x640, PadsAtEnd = 0x684, Control = 0x7C0, MayPad = 0x7C4, PadNow = 0x7C8;
    public const uint LengthBytes = 0x7CC;

    private const uint Sha1 = 1, Sha256 = 2, Sha224 = 10;

    private readonly List<byte> waiting = []; // less than a block

    public bool IsModelled => registers[Control] is Sha1 or Sha256 or Sha224;

    private Span<byte> Length => registers.Bytes(LengthBytes, sizeof(ulong));

    public void Reset() => waiting.Clear();

    public void Process(ReadOnlySpan<byte> input)
    {
        BitConverter.TryWriteBytes(Length, BitConverter.ToUInt64(Length) + (ulong)input.Length);
        Compress(input);
        if (registers.IsSet(PadsAtEnd, 1))
        {
            Pad();
        }
    }

    public void Pad()
    {
        if (registers.IsSet(MayPad, 1))
        {
            Compress(ShaBlocks.Padding(waiting.Count, 8 * BitConverter.ToUInt64(Length)));
        }
    }

    // SHA-224 differs from SHA-256 only in its first state.
    private void Compress(ReadOnlySpan<byte> bytes)
    {
        waiting.AddRange(bytes);
        var (digest, words) = registers[Control] == Sha1
            ? ((IDigest)new Sha1Digest(), 5)
            : (new Sha256Digest(), 8);
        ShaBlocks.Compress(digest, MemoryMarshal.CreateSpan(ref registers[State], words), [.. waiting]);
        waiting.RemoveRange(0, waiting.Count / ShaBlocks.BlockBytes * ShaBlocks.BlockBytes);
    }
}
