using System;
using System.Buffers.Binary;
using System.Collections.Generic;
using Testbed.Hardware;

namespace Testbed.Chips.Nrf52840;

/// <summary>The CryptoCell's AES engine. Its registers hold keys and blocks as memory does.</summary>
public sealed class CryptoCellAes(Registers registers)
{
    public const uint Key = 0x400, Chain = 0x440, Counter = 0x460, RemainingBytes = 0x4BC, Control = 0x4C0;
    public const uint KeepsCounter = 0x4D8;

    private const uint Decrypts = 1, ModeBits = 7 << 2;

    private enum Mode
    {
        Ecb,
        Cbc,
        Ctr,
        CbcMac,
        Cmac = 7,
    }

    public bool IsModelled => (registers[Control] & ~(Decrypts | ModeBits)) == 0 && Enum.IsDefined(Chosen);

    private Mode Chosen => (Mode)((registers[Control] & ModeBits) >> 2);

    /// <summary>A MAC gives no output: it stays in `Chain`.</summary>
    public byte[] Process(ReadOnlySpan<byte> input)
    {
        var decrypts = registers.IsSet(Control, Decrypts) && Chosen is Mode.Ecb or Mode.Cbc;
        var aes = new AesBlock(Block(Key), !decrypts);
        var output = new List<byte>();
        for (var start = 0; start < input.Length; start += AesBlock.Bytes)
        {
            var bytes = input[start..Math.Min(start + AesBlock.Bytes, input.Length)];
            var isLast = registers[RemainingBytes] is > 0 and <= AesBlock.Bytes;
            registers[RemainingBytes] -= Math.Min(registers[RemainingBytes], (uint)bytes.Length);
            output.AddRange(Step(aes, bytes, decrypts, isLast));
        }
        return [.. output];
    }

    public void EndEmptyCmac() => Step(new AesBlock(Block(Key)), [], decrypts: false, isLast: true);

    // NIST SP 800-38B, 6.1 and 6.2.
    private static byte[] LastCmacBlock(AesBlock aes, ReadOnlySpan<byte> bytes)
    {
        var subkey = Doubled(aes.Apply(new byte[AesBlock.Bytes]));
        return bytes.Length == AesBlock.Bytes
            ? AesBlock.Xor(subkey, bytes)
            : AesBlock.Xor(Doubled(subkey), [.. bytes, 0x80]);
    }

    private static byte[] Doubled(byte[] block)
    {
        var value = BinaryPrimitives.ReadUInt128BigEndian(block);
        return BigEndian(value << 1 ^ (value >> 127) * 0x87);
    }

    private static byte[] BigEndian(UInt128 value)
    {
        var block = new byte[AesBlock.Bytes];
        BinaryPrimitives.WriteUInt128BigEndian(block, value);
        return block;
    }

    private byte[] Step(AesBlock aes, ReadOnlySpan<byte> bytes, bool decrypts, bool isLast)
    {
        var padded = AesBlock.Xor(new byte[AesBlock.Bytes], bytes);
        switch (Chosen)
        {
            case Mode.Ecb:
                return aes.Apply(padded);
            case Mode.Ctr:
                var stream = aes.Apply(Block(Counter));
                var step = registers.IsSet(KeepsCounter, 1) ? 0u : 1u;
                var count = BinaryPrimitives.ReadUInt128BigEndian(Block(Counter));
                BigEndian(count + step).CopyTo(Block(Counter));
                return AesBlock.Xor(bytes, stream);
            case Mode.Cbc when decrypts:
                var clear = AesBlock.Xor(aes.Apply(padded), Block(Chain));
                padded.CopyTo(Block(Chain));
                return clear;
            default:
                var next = Chosen == Mode.Cmac && isLast ? LastCmacBlock(aes, bytes) : padded;
                aes.Apply(AesBlock.Xor(Block(Chain), next)).CopyTo(Block(Chain));
                return Chosen == Mode.Cbc ? Block(Chain).ToArray() : [];
        }
    }

    private Span<byte> Block(uint offset) => registers.Bytes(offset, AesBlock.Bytes);
}
