using System;
using System.Runtime.InteropServices;
using Testbed.Core;
using Testbed.Wire;

namespace Testbed.Hardware;

/// <summary>Finds the model behind an address, for the core and for a chip's other bus masters.</summary>
public sealed class AddressSpace(Node node)
{
    private const int PageBits = Window.PageBits, PagesInTable = 256;
    private const uint FirstPeripheral = 0x40000000; // ARMv7-M Architecture Reference Manual, B3.1

    private readonly Window?[]?[] tables = new Window?[(1 << (32 - PageBits)) / PagesInTable][];

    /// <summary>It takes each page of 4 KiB that it touches from the windows before it.</summary>
    public Window AddWindow(uint start, uint sizeBytes)
    {
        var window = new Window(start, sizeBytes);
        for (var page = start >> PageBits; page <= (start + sizeBytes - 1) >> PageBits; page++)
        {
            (tables[page / PagesInTable] ??= new Window?[PagesInTable])[page % PagesInTable] = window;
        }
        return window;
    }

    public uint Read(uint address) => WindowAt(address) is { } at ? at.Model.Read(address - at.Start) : 0;

    public void Write(uint address, uint value)
    {
        var window = WindowAt(address);
        window?.Model.Write(address - window.Start, value);
    }

    /// <summary>From memory or a register.</summary>
    public uint Load(uint address, uint sizeBytes)
    {
        if (address >= FirstPeripheral)
        {
            return Read(address & ~3u) >> 8 * (int)(address & 3);
        }
        var value = 0u;
        Memory(address, sizeBytes).CopyTo(MemoryMarshal.AsBytes(new Span<uint>(ref value)));
        return value;
    }

    public void Store(uint address, uint sizeBytes, uint value)
    {
        if (address >= FirstPeripheral)
        {
            Write(address & ~3u, value);
        }
        else
        {
            var bytes = MemoryMarshal.AsBytes(new Span<uint>(ref value));
            bytes[..(int)sizeBytes].CopyTo(Memory(address, sizeBytes));
        }
    }

    /// <summary>Where there is none, the node fails and gets an empty span.</summary>
    public Span<byte> Memory(uint address, uint count)
    {
        var bytes = node.Core.Memory(address, count);
        if (bytes.Length < count)
        {
            node.Fail(FaultCause.BadAddress, address);
        }
        return bytes;
    }

    /// <summary>Where there is none, that is a bus error.</summary>
    public Window? WindowAt(uint address)
    {
        var page = address >> PageBits;
        if (tables[page / PagesInTable]?[page % PagesInTable] is { } window && window.Holds(address))
        {
            return window;
        }
        node.BusError(address);
        return null;
    }
}
