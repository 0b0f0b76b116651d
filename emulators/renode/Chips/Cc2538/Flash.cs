using System;
using System.Numerics;
using System.Runtime.InteropServices;
using Testbed.Core;
using Testbed.Hardware;

namespace Testbed.Chips.Cc2538;

/// <summary>
/// The flash, with the customer configuration area (CCA) at its end. The core reads it as memory, so
/// this region is only its information page.
/// </summary>
public sealed class Flash : Region, IBootSource
{
    public const uint Start = 0x200000, InformationBytes = 0x800, PageBytes = 2048;
    public const int Done = 0, Locked = -1, BadParameters = -2;

    // Data sheet, "Flash": a word and a page. The core runs from flash, so it waits.
    public const ulong WriteNs = 20_000, EraseNs = 20_000_000;

    private const uint IeeeAddress = 0x28, TexasInstruments = 0x00124B;
    private const uint ImageValidFromEnd = 0x28, LockBitsFromEnd = 0x20;

    private readonly Node node;
    private readonly uint information;
    private readonly ulong storedAddress;

    public Flash(Slot slot)
    {
        (node, SizeBytes, information) = (slot.Die.Node, slot.Die.FlashBytes, slot.Address);
        var eui64 = slot.Die.Eui64;
        node.Core.AddFlash(Start, SizeBytes, slot.Die.Image);
        // TI stores the upper word first. Contiki reads it so only if it finds TI's prefix there.
        var isUpperFirst = eui64 >> 40 == TexasInstruments || !IsContiki(node.Core.Memory(Start, SizeBytes));
        storedAddress = isUpperFirst ? BitOperations.RotateLeft(eui64, 32) : eui64;
    }

    public uint SizeBytes { get; }

    /// <summary>Null unless the CCA marks the image valid. A real chip stays in its boot loader.</summary>
    public uint? VectorTable =>
        MemoryMarshal.Cast<byte, uint>(node.Core.Memory(Start + SizeBytes - ImageValidFromEnd, 8))
            is [0, var table] ? table : null;

    public override uint Read(uint offset) => offset switch
    {
        IeeeAddress => (uint)storedAddress,
        IeeeAddress + 4 => (uint)(storedAddress >> 32),
        _ => uint.MaxValue,
    };

    public override void Write(uint offset, uint value, uint lanes) => node.BusError(information + offset);

    public int Erase(uint address, uint count)
    {
        if (!Holds(address, count) || address % PageBytes != 0)
        {
            return BadParameters;
        }
        if (IsLocked(address, count))
        {
            return Locked;
        }
        var pages = (count + PageBytes - 1) / PageBytes;
        node.Core.Memory(address, pages * PageBytes).Fill(0xFF);
        node.Core.ForgetTranslations(address, pages * PageBytes);
        node.Time.Stall(pages * EraseNs);
        return Done;
    }

    /// <summary>A write can only clear bits.</summary>
    public int Program(ReadOnlySpan<byte> data, uint address)
    {
        if (!Holds(address, (uint)data.Length) || (address | (uint)data.Length) % sizeof(uint) != 0)
        {
            return BadParameters;
        }
        if (IsLocked(address, (uint)data.Length))
        {
            return Locked;
        }
        var cells = node.Core.Memory(address, (uint)data.Length);
        for (var index = 0; index < data.Length; index++)
        {
            cells[index] &= data[index];
        }
        node.Core.ForgetTranslations(address, (uint)data.Length);
        node.Time.Stall((ulong)data.Length / sizeof(uint) * WriteNs);
        return Done;
    }

    public bool IsInLastPage(uint address) => address >= Start + SizeBytes - PageBytes;

    // Its greeting, or the name of one of its processes where it is built without a log.
    private static bool IsContiki(ReadOnlySpan<byte> image) =>
        image.IndexOf("Starting Contiki"u8) >= 0 || image.IndexOf("Ctimer process"u8) >= 0;

    // A page is locked when its bit in the CCA is clear. The last page has none.
    private bool IsLocked(uint address, uint count)
    {
        var bits = node.Core.Memory(Start + SizeBytes - LockBitsFromEnd, LockBitsFromEnd);
        var end = address + count;
        for (var at = address - address % PageBytes; at < end && !IsInLastPage(at); at += PageBytes)
        {
            var page = (int)((at - Start) / PageBytes);
            if ((bits[page / 8] >> page % 8 & 1) == 0)
            {
                return true;
            }
        }
        return false;
    }

    private bool Holds(uint address, uint count) =>
        address >= Start && (ulong)address + count <= Start + SizeBytes;
}
