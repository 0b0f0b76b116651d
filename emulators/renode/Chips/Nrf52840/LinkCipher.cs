using System;
using System.Buffers.Binary;

namespace Testbed.Chips.Nrf52840;

/// <summary>CCM as Bluetooth's link layer has it, for one packet.</summary>
public sealed class LinkCipher
{
    // The key, a packet counter of 39 bits in 8 bytes, the direction, and the initialisation vector.
    public const uint SettingsBytes = 33;
    public const int MicBytes = 4;

    private const byte AuthenticatedHeaderBits = 0xE3, MicFlags = 0x49, StreamFlags = 0x01;

    private readonly AesBlock aes;
    private readonly byte[] nonce;

    public LinkCipher(ReadOnlySpan<byte> settings)
    {
        aes = new AesBlock(settings);
        nonce = [.. settings[16..20], (byte)(settings[20] & 0x7F | settings[24] << 7), .. settings[25..33]];
    }

    public byte[] Encrypt(byte header, ReadOnlySpan<byte> payload) =>
        [.. AddKeyStream(payload), .. Mic(header, payload)];

    public (byte[] Payload, bool IsAuthentic) Decrypt(byte header, ReadOnlySpan<byte> bytes)
    {
        var payload = AddKeyStream(bytes[..^MicBytes]);
        return (payload, bytes[^MicBytes..].SequenceEqual(Mic(header, payload)));
    }

    private byte[] AddKeyStream(ReadOnlySpan<byte> bytes)
    {
        var sum = new byte[bytes.Length];
        for (var start = 0; start < sum.Length; start += AesBlock.Bytes)
        {
            var block = bytes[start..Math.Min(start + AesBlock.Bytes, sum.Length)];
            AesBlock.Xor(block, Encrypted(StreamFlags, 1 + start / AesBlock.Bytes)).CopyTo(sum, start);
        }
        return sum;
    }

    private byte[] Mic(byte header, ReadOnlySpan<byte> payload)
    {
        var chain = Encrypted(MicFlags, payload.Length);
        chain = aes.Apply(AesBlock.Xor(chain, [0, 1, (byte)(header & AuthenticatedHeaderBits)]));
        for (var start = 0; start < payload.Length; start += AesBlock.Bytes)
        {
            chain = aes.Apply(AesBlock.Xor(chain, payload[start..]));
        }
        return AesBlock.Xor(chain.AsSpan(..MicBytes), Encrypted(StreamFlags, 0));
    }

    private byte[] Encrypted(byte flags, int number)
    {
        byte[] block = [flags, .. nonce, 0, 0];
        BinaryPrimitives.WriteUInt16BigEndian(block.AsSpan(^2..), (ushort)number);
        return aes.Apply(block);
    }
}
