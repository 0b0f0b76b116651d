using System;
using System.Linq;
using System.Runtime.InteropServices;
using Org.BouncyCastle.Crypto.Engines;
using Org.BouncyCastle.Crypto.Parameters;
using Testbed.Hardware;

namespace Testbed.Chips.Cc2538;

/// <summary>The key store, and AES and SHA-256 through the cryptoprocessor's DMA. It takes no time.</summary>
public sealed class Aes : Peripheral
{
    private const uint InControl = 0x00, InAddress = 0x04, InLength = 0x0C, DmaStatus = 0x18;
    private const uint OutControl = 0x20, OutAddress = 0x24, OutLength = 0x2C;
    private const uint WriteAreas = 0x400, WrittenAreas = 0x404, KeySize = 0x408, ReadArea = 0x40C;
    private const uint Iv = 0x540, Control = 0x550, Length = 0x554, HeaderLength = 0x55C, Tag = 0x570;
    private const uint Algorithm = 0x700, Protection = 0x704, InterruptKind = 0x780, Mask = 0x784;
    private const uint ClearFlags = 0x788, Flags = 0x790;

    private const uint ToKeyStore = 1, ToAes = 2, ResultReady = 1, InputDone = 2, KeyMissing = 1 << 29;
    private const uint Encrypts = 1 << 2, Cbc = 1 << 5, Ctr = 1 << 6, CbcMac = 1 << 15, Gcm = 3 << 16;
    private const uint Ccm = 1 << 18, SavesContext = 1 << 29, ContextSaved = 1 << 30, ContextReady = 1u << 31;
    private const int BlockBytes = 16, Areas = 8;
    private const uint AesReset = 2, ToHashAndBack = 0x80000004;

    private readonly byte[] keyStore = new byte[(Areas + 1) * BlockBytes];
    private readonly SystemControl system;
    private readonly AesEngine engine = new();
    private byte[] key = new byte[BlockBytes], header = [], output = [];
    private bool isDone;

    public Aes(Slot slot) : base(slot)
    {
        system = Die.Find<SystemControl>();
        Keep(InAddress);
        Keep(InLength);
        Keep(OutAddress);
        Keep(OutLength);
        Show(DmaStatus);
        Disregard(InControl);
        Disregard(OutControl);
        Keep(WriteAreas, ReadArea);
        Keep(Iv, HeaderLength);
        Keep(Tag, Tag + 12);
        Keep(HashEngine.Buffers, HashEngine.LastDigest);
        Keep(Algorithm);
        Disregard(Protection);
        Disregard(InterruptKind);
        Keep(Mask, ClearFlags);
        Show(Flags);
        this[KeySize] = 1;
        system.OnReset(SystemControl.SecurityResets, AesReset, Reset);
    }

    public override uint Read(uint offset) => offset switch
    {
        Control => this[Control] & ~(ContextSaved | ContextReady) |
            (isDone && IsSet(Control, SavesContext) ? ContextSaved : ContextReady),
        HashEngine.Buffers => ReadUnmodelled(offset), // only who feeds it without DMA looks
        Flags when !IsModelled => ReadUnmodelled(offset),
        _ => base.Read(offset),
    };

    public override void Write(uint offset, uint value)
    {
        base.Write(offset, offset == WrittenAreas ? this[offset] & ~value : value);
        switch (offset)
        {
            case KeySize:
                this[WrittenAreas] = 0;
                break;
            case ReadArea:
                this[Flags] |= Bit(!IsSet(WrittenAreas, 1u << (int)(value % Areas)), KeyMissing);
                var keyBytes = 8 + 8 * (int)Math.Max(this[KeySize] & 3, 1);
                key = keyStore.AsSpan((int)(value % Areas) * BlockBytes, keyBytes).ToArray();
                break;
            case Control:
                (header, output, isDone) = ([], [], false);
                break;
            case InLength when IsModelled:
                TakeInput(Die.Bus.Memory(this[InAddress], value & 0xFFFF).ToArray());
                break;
            case OutLength when IsModelled:
                output.AsSpan(0, Math.Min(output.Length, (ushort)value))
                    .TryCopyTo(Die.Bus.Memory(this[OutAddress], (ushort)value));
                break;
            case HashEngine.Buffers:
                NoticeUnless((value & ~HashEngine.Pads) == 0, offset);
                break;
            case ClearFlags:
                this[Flags] &= ~value;
                break;
        }
        system.SetLine(Interrupts[0], IsSet(Flags, this[Mask] & 3));
    }

    private bool IsModelled =>
        this[Algorithm] is 0 or ToKeyStore or ToHashAndBack ||
        (this[Algorithm] == ToAes && !IsSet(Control, Gcm));

    private void Reset()
    {
        Registers.Clear();
        (this[KeySize], header, output, isDone) = (1, [], [], false);
        system.SetLine(Interrupts[0], false);
    }

    private uint ReadUnmodelled(uint offset)
    {
        NoticeUnmodelled(offset);
        return 0;
    }

    private Span<byte> Block(uint offset) =>
        MemoryMarshal.AsBytes(MemoryMarshal.CreateSpan(ref this[offset], 4));

    private void TakeInput(byte[] input)
    {
        this[InLength] = 0;
        // Contiki-NG's hash driver asserts that no flag is left but the one that it has enabled.
        this[Flags] |= this[Algorithm] == ToHashAndBack ? this[Mask] & InputDone : InputDone;
        if (this[Algorithm] == ToHashAndBack)
        {
            output = new HashEngine(Registers).Process(input);
        }
        else if (this[Algorithm] == ToKeyStore)
        {
            StoreKeys(input);
        }
        else if (IsSet(Control, Ccm) && header.Length < this[HeaderLength])
        {
            header = [.. header, .. input];
            if (header.Length < this[HeaderLength] || this[Length] > 0)
            {
                return;
            }
            Process([]);
        }
        else
        {
            Process(input);
        }
        this[Flags] |= ResultReady;
    }

    private void StoreKeys(byte[] keys)
    {
        var areas = Enumerable.Range(0, Areas).Where(area => IsSet(WriteAreas, 1u << area));
        foreach (var (area, part) in areas.Zip(keys.Chunk(BlockBytes)))
        {
            part.CopyTo(keyStore, area * BlockBytes);
            this[WrittenAreas] |= 1u << area;
        }
    }

    private void Process(byte[] input)
    {
        var encrypts = IsSet(Control, Encrypts);
        engine.Init(encrypts || IsSet(Control, Ctr), new KeyParameter(key));
        isDone = true;
        if (IsSet(Control, Ccm))
        {
            var first = Block(Iv).ToArray();
            var tagMask = Count(new byte[BlockBytes]);
            output = Count(input);
            Xor(Mac(CcmBlocks(first, encrypts ? input : output)), tagMask).CopyTo(Block(Tag));
        }
        else if (IsSet(Control, CbcMac))
        {
            Mac(input).CopyTo(Block(Tag));
        }
        else
        {
            output =
                IsSet(Control, Ctr) ? Count(input) : [.. Padded(input).Chunk(BlockBytes).SelectMany(Chain)];
        }
    }

    // RFC 3610, 2.2. The first counter block holds the nonce, and the width of the length field.
    private byte[] CcmBlocks(byte[] first, byte[] message)
    {
        first[0] = (byte)(Bit(header.Length > 0, 0x40) | this[Control] >> 19 & 0x3F);
        (first[^2], first[^1]) = ((byte)(message.Length >> 8), (byte)message.Length);
        byte[] prefixed =
            header.Length > 0 ? [(byte)(header.Length >> 8), (byte)header.Length, .. header] : [];
        return [.. first, .. Padded(prefixed), .. message];
    }

    private byte[] Mac(byte[] input) => Padded(input).Chunk(BlockBytes)
        .Aggregate(new byte[BlockBytes], (mac, block) => Cipher(Xor(block, mac)));

    private byte[] Count(byte[] input) =>
        [.. input.Chunk(BlockBytes).SelectMany(block => Xor(block, NextKeyStream()))];

    private byte[] NextKeyStream()
    {
        var stream = Cipher(Block(Iv).ToArray());
        var counter = Block(Iv)[^(4 + 4 * (int)(this[Control] >> 7 & 3))..];
        var place = counter.Length - 1;
        while (place >= 0 && ++counter[place] == 0)
        {
            place--;
        }
        return stream;
    }

    private byte[] Chain(byte[] block)
    {
        if (!IsSet(Control, Cbc))
        {
            return Cipher(block);
        }
        var encrypts = IsSet(Control, Encrypts);
        var result =
            encrypts ? Cipher(Xor(block, Block(Iv).ToArray())) : Xor(Cipher(block), Block(Iv).ToArray());
        (encrypts ? result : block).CopyTo(Block(Iv));
        return result;
    }

    private byte[] Cipher(byte[] block)
    {
        var result = new byte[BlockBytes];
        engine.ProcessBlock(block, 0, result, 0);
        return result;
    }

    private static byte[] Padded(byte[] bytes) => [.. bytes, .. new byte[-bytes.Length & BlockBytes - 1]];
    private static byte[] Xor(byte[] left, byte[] right) => [.. left.Zip(right, (a, b) => (byte)(a ^ b))];
}
