using System;
using System.Runtime.Intrinsics;
using System.Runtime.Intrinsics.X86;
using Org.BouncyCastle.Crypto.Engines;
using Org.BouncyCastle.Crypto.Parameters;

namespace Testbed.Chips.Nrf52840;

/// <summary>
/// AES-128 on single blocks, for the peripherals that build on it. It encrypts with the host's own
/// instructions, if the host has them.
/// </summary>
public sealed class AesBlock
{
    public const int Bytes = 16;
    public const ulong Ns = 7_200; // tECB, as BabbleSim's models give the nRF52833's

    private const int Rounds = 10;

    private readonly Vector128<byte>[] roundKeys = new Vector128<byte>[Rounds + 1];
    private readonly Func<byte[], byte[]>? inSoftware;

    public AesBlock(ReadOnlySpan<byte> key, bool encrypts = true)
    {
        roundKeys[0] = Vector128.Create(key);
        if (encrypts && Aes.IsSupported)
        {
            ExpandKey();
        }
        else
        {
            inSoftware = InSoftware(key[..Bytes].ToArray(), encrypts);
        }
    }

    public static byte[] Xor(ReadOnlySpan<byte> block, ReadOnlySpan<byte> bytes)
    {
        var sum = block.ToArray();
        for (var index = 0; index < Math.Min(bytes.Length, sum.Length); index++)
        {
            sum[index] ^= bytes[index];
        }
        return sum;
    }

    public bool HasKey(ReadOnlySpan<byte> key) => roundKeys[0] == Vector128.Create(key);

    public byte[] Apply(ReadOnlySpan<byte> block)
    {
        var result = new byte[Bytes];
        Apply(Vector128.Create(block)).CopyTo(result);
        return result;
    }

    public Vector128<byte> Apply(Vector128<byte> block)
    {
        if (inSoftware != null)
        {
            var bytes = new byte[Bytes];
            block.CopyTo(bytes);
            return Vector128.Create(inSoftware(bytes));
        }
        block ^= roundKeys[0];
        for (var round = 1; round < Rounds; round++)
        {
            block = Aes.Encrypt(block, roundKeys[round]);
        }
        return Aes.EncryptLast(block, roundKeys[Rounds]);
    }

    // Apart, so that the library is loaded only if it is needed.
    private static Func<byte[], byte[]> InSoftware(byte[] key, bool encrypts)
    {
        var engine = new AesEngine();
        engine.Init(encrypts, new KeyParameter(key));
        return bytes =>
        {
            engine.ProcessBlock(bytes, 0, bytes, 0);
            return bytes;
        };
    }

    // FIPS 197, 5.2. The last word that AESKEYGENASSIST gives is the key's last, substituted and rotated.
    private void ExpandKey()
    {
        var constant = 1u;
        for (var round = 1; round <= Rounds; round++)
        {
            var key = roundKeys[round - 1];
            var mixed = Vector128.Create(Aes.KeygenAssist(key, 0).AsUInt32()[3] ^ constant).AsByte();
            key ^= Sse2.ShiftLeftLogical128BitLane(key, 4);
            roundKeys[round] = key ^ Sse2.ShiftLeftLogical128BitLane(key, 8) ^ mixed;
            constant = constant << 1 ^ (constant >> 7) * 0x11B;
        }
    }
}
