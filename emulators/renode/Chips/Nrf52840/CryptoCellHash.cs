using System;
using System.Buffers.Binary;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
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
    private const int BlockBytes = 64;
    private const BindingFlags Private = BindingFlags.NonPublic | BindingFlags.Instance;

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

    // FIPS 180-4, 5.1.1.
    public void Pad()
    {
        if (registers.IsSet(MayPad, 1))
        {
            var padding = new byte[BlockBytes - (waiting.Count + sizeof(ulong)) % BlockBytes + sizeof(ulong)];
            padding[0] = 0x80;
            BinaryPrimitives.WriteUInt64BigEndian(padding.AsSpan(^8..), 8 * BitConverter.ToUInt64(Length));
            Compress(padding);
        }
    }

    // The library has no call that sets or shows a state. SHA-224 differs from SHA-256 only in its first one.
    private void Compress(ReadOnlySpan<byte> bytes)
    {
        waiting.AddRange(bytes);
        var (digest, words) = registers[Control] == Sha1
            ? ((IDigest)new Sha1Digest(), 5)
            : (new Sha256Digest(), 8);
        var fields = Enumerable.Range(0, words).Select(word => (
            Register: State + 4 * (uint)word,
            Field: digest.GetType().GetField($"H{word + 1}", Private)!));
        foreach (var (register, field) in fields)
        {
            field.SetValue(digest, registers[register]);
        }
        var count = waiting.Count / BlockBytes * BlockBytes;
        digest.BlockUpdate([.. waiting], 0, count);
        waiting.RemoveRange(0, count);
        foreach (var (register, field) in fields)
        {
            registers[register] = (uint)field.GetValue(digest)!;
        }
    }
}
