using System;
using Org.BouncyCastle.Crypto.Engines;
using Org.BouncyCastle.Crypto.Parameters;

namespace Testbed.Chips.Nrf52840;

/// <summary>AES-128 on single blocks, for the peripherals that build on it.</summary>
public sealed class AesBlock
{
    public const int Bytes = 16;
    public const ulong Ns = 7_200; // tECB, as BabbleSim's models give the nRF52833's

    private readonly AesEngine engine = new();

    public AesBlock(ReadOnlySpan<byte> key, bool encrypts = true) =>
        engine.Init(encrypts, new KeyParameter(key[..Bytes].ToArray()));

    public static byte[] Xor(ReadOnlySpan<byte> block, ReadOnlySpan<byte> bytes)
    {
        var sum = block.ToArray();
        for (var index = 0; index < Math.Min(bytes.Length, sum.Length); index++)
        {
            sum[index] ^= bytes[index];
        }
        return sum;
    }

    public byte[] Apply(ReadOnlySpan<byte> block)
    {
        var result = block[..Bytes].ToArray();
        engine.ProcessBlock(result, 0, result, 0);
        return result;
    }
}
