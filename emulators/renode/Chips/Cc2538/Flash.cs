using System;
using System.Numerics;
using System.Runtime.InteropServices;
using Testbed.Core;
using Testbed.Hardware;
using Testbed.Wire;

namespace Testbed.Chips.Cc2538;

/// <summary>
/// The flash, with the customer configuration area (CCA) at its end. It is plain memory, so only its
/// information page is reached through the bus.
/// </summary>
public sealed class Flash : Region, IBootSource
{
    public const uint Start = 0x200000, InformationBytes = 0x800;
    public const int Done = 0, BadParameters = -2;

    private const uint PageBytes = 2048, IeeeAddress = 0x28, TexasInstruments = 0x00124B;
    private const uint ImageValidFromEnd = 0x28;

    // Data sheet, "Flash": a word and a page. The core runs from flash, so it waits.
    private const ulong WriteNs = 20_000, EraseNs = 20_000_000;

    private readonly Node node;
    private readonly uint information;
    private readonly ulong storedAddress;

    public Flash(Slot slot)
    {
        (node, SizeBytes, information) = (slot.Die.Node, slot.Die.FlashBytes, slot.Address);
        var eui64 = slot.Die.Eui64;
        node.Core.AddMemory(Start, SizeBytes);
        node.Core.Memory(Start, SizeBytes).Fill(0xFF);
        slot.Die.Image.CopyTo(node.Core.Memory(Start, SizeBytes));
        // TI stores its own addresses with the upper word first, and drivers look for that.
        storedAddress = eui64 >> 40 == TexasInstruments ? BitOperations.RotateLeft(eui64, 32) : eui64;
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

    public override void Write(uint offset, uint value, uint lanes) =>
        node.Fail(FaultCause.BadAddress, information + offset);

    public int Erase(uint address, uint count)
    {
        if (!Holds(address, count) || address % PageBytes != 0)
        {
            return BadParameters;
        }
        var pages = (count + PageBytes - 1) / PageBytes;
        node.Core.Memory(address, pages * PageBytes).Fill(0xFF);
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
        var cells = node.Core.Memory(address, (uint)data.Length);
        for (var index = 0; index < data.Length; index++)
        {
            cells[index] &= data[index];
        }
        node.Time.Stall((ulong)data.Length / sizeof(uint) * WriteNs);
        return Done;
    }

    private bool Holds(uint address, uint count) =>
        address >= Start && (ulong)address + count <= Start + SizeBytes;
}
