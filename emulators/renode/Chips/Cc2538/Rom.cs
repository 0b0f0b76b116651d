using System;
using System.Runtime.InteropServices;
using Testbed.Core;
using Testbed.Hardware;

namespace Testbed.Chips.Cc2538;

/// <summary>The ROM's table of utility functions. Each is a stub that hands its arguments to us.</summary>
public sealed class Rom : Region
{
    public const uint Calls = 0x20000, CallsBytes = 4 * Functions; // behind the real ROM

    private const uint Table = 0x48, Stubs = 0x100, StubBytes = 16, Functions = 10;

    // The real routines are not published. This is a plain loop's load, store, compare and branch.
    private const uint InstructionsPerByte = 4;

    private enum Function
    {
        Crc32,
        GetFlashSize,
        GetChipId,
        PageErase,
        ProgramFlash,
        ResetDevice,
        Memset,
        Memcpy,
        Memcmp,
        Memmove
    }

    private readonly Node node;
    private readonly AddressSpace bus;
    private readonly Flash flash;

    public Rom(Slot slot)
    {
        (node, bus, flash) = (slot.Die.Node, slot.Die.Bus, slot.Die.Find<Flash>());
        node.Core.AddMemory(0, 4096);
        for (var number = 0u; number < Functions; number++)
        {
            var address = Stubs + StubBytes * number;
            bus.Store(Table + 4 * number, 4, address | 1);
            ushort[] stub =
            [
                0xB40F,                         // push {r0-r3}
                0x4668,                         // mov r0, sp
                0x2301,                         // movs r3, #1
                0x045B,                         // lsls r3, r3, #17: Calls
                (ushort)(0x6018 | number << 6), // str r0, [r3, #4 * number]
                0xBC0F,                         // pop {r0-r3}
                0x4770,                         // bx lr
            ];
            MemoryMarshal.AsBytes(stub.AsSpan()).CopyTo(bus.Memory(address, StubBytes));
        }
    }

    public override uint Read(uint offset)
    {
        node.BusError(Calls + offset);
        return 0;
    }

    /// <summary>A stub has written where its arguments lie on the stack.</summary>
    public override void Write(uint offset, uint value, uint lanes)
    {
        if (MemoryMarshal.Cast<byte, uint>(bus.Memory(value, 12)) is [var first, var second, var third])
        {
            bus.Store(value, 4, Run((Function)(offset / 4), first, second, third));
        }
    }

    private uint Run(Function function, uint first, uint second, uint third)
    {
        switch (function)
        {
            case Function.Crc32:
                return Crc32(WorkOn(first, second));
            case Function.GetFlashSize:
                return flash.SizeBytes;
            case Function.GetChipId:
                return FlashControl.ChipId;
            case Function.PageErase:
                return (uint)flash.Erase(first, second);
            case Function.ProgramFlash:
                return (uint)flash.Program(bus.Memory(first, third), second);
            case Function.ResetDevice:
                node.RequestReset();
                return 0;
            case Function.Memset:
                WorkOn(first, third).Fill((byte)second);
                return first;
            case Function.Memcmp:
                return (uint)WorkOn(first, third).SequenceCompareTo(bus.Memory(second, third));
            default:
                bus.Memory(second, third).TryCopyTo(WorkOn(first, third));
                return first;
        }
    }

    private Span<byte> WorkOn(uint address, uint count)
    {
        var bytes = bus.Memory(address, count);
        node.Time.StallForInstructions(InstructionsPerByte * (ulong)bytes.Length);
        return bytes;
    }

    private static uint Crc32(ReadOnlySpan<byte> bytes)
    {
        var crc = uint.MaxValue;
        foreach (var next in bytes)
        {
            crc ^= next;
            for (var bit = 0; bit < 8; bit++)
            {
                crc = crc >> 1 ^ (crc & 1) * 0xEDB88320;
            }
        }
        return ~crc;
    }
}
