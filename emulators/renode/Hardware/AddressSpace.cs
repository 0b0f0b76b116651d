using System;
using System.Runtime.InteropServices;
using Testbed.Core;
using Testbed.Wire;

namespace Testbed.Hardware;

/// <summary>Finds the model behind an address, for the core and for a chip's other bus masters.</summary>
public sealed class AddressSpace(Node node)
{
    private const int PageBits = 12, PagesInTable = 256, RecentPages = 32;
    private const uint FirstPeripheral = 0x40000000; // ARMv7-M Architecture Reference Manual, B3.1

    private readonly Window?[]?[] tables = new Window?[(1 << (32 - PageBits)) / PagesInTable][];
    private readonly (uint Page, Window? Window)[] recent = new (uint, Window?)[RecentPages];

    /// <summary>It takes each page of 4 KiB that it touches from the windows before it.</summary>
    public Window AddWindow(uint start, uint sizeBytes)
    {
        var window = new Window(start, sizeBytes);
        for (var page = start >> PageBits; page <= (start + sizeBytes - 1) >> PageBits; page++)
        {
            (tables[page / PagesInTable] ??= new Window?[PagesInTable])[page % PagesInTable] = window;
        }
        Array.Clear(recent);
        return window;
    }

    public uint Read(uint address) => WindowAt(address) is { } at ? at.Model.Read(address - at.Start) : 0;

    public void Write(uint address, uint value, uint lanes = uint.MaxValue)
    {
        var window = WindowAt(address);
        window?.Model.Write(address - window.Start, value, lanes);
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

    private Window? WindowAt(uint address)
    {
        var page = address >> PageBits;
        ref var known = ref recent[page % RecentPages];
        return known.Page == page && known.Window?.Holds(address) == true ? known.Window : Find(address);
    }

    private Window? Find(uint address)
    {
        var page = address >> PageBits;
        if (tables[page / PagesInTable]?[page % PagesInTable] is { } window && window.Holds(address))
        {
            recent[page % RecentPages] = (page, window);
            return window;
        }
        node.BusError(address);
        return null;
    }
}

/// <summary>A range of addresses, and the model that it has since the last reset.</summary>
public sealed class Window(uint start, uint sizeBytes)
{
    public uint Start => start;
    public Region Model { get; set; } = null!;

    public bool Holds(uint address) => address - start < sizeBytes;
}
