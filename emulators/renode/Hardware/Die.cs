using System;
using System.Collections.Generic;
using System.Linq;
using Testbed.Core;
using Testbed.Wire;

namespace Testbed.Hardware;

/// <summary>What the parts of one chip share. It outlasts every reset and loss of power.</summary>
public sealed class Die(Node node, AddNode settings, byte[] image, Ram ram, Terminals terminals)
{
    private readonly List<Window> windows = [];

    public Node Node => node;
    public Ram Ram => ram;
    public Terminals Terminals => terminals;
    public ulong Eui64 => settings.Eui64;
    public uint FlashBytes => settings.FlashBytes;

    /// <summary>The flash's content, from its first address.</summary>
    public ReadOnlySpan<byte> Image => image;

    public AddressSpace Bus { get; } = new(node);
    public Antenna Antenna { get; } = new(node);
    public Consoles Consoles { get; } = new(node);

    /// <summary>A seeded Random is the same in every .NET.</summary>
    public Random Random { get; } = new((int)(settings.Seed >> 33));

    /// <summary>Of the clock that runs in sleep. A change of either counts from the next reset.</summary>
    public Drift SleepDrift { get; set; } = new(0);

    public Drift FastDrift { get; set; } = new(0);

    public IEnumerable<Region> Parts => windows.Select(window => window.Model);

    public Window AddWindow(uint start, uint sizeBytes)
    {
        windows.Add(Bus.AddWindow(start, sizeBytes));
        return windows[^1];
    }

    /// <summary>For a DMA that reaches nothing else. Any other address ends the node.</summary>
    public Span<byte> RamForDma(uint address, uint count)
    {
        var bytes = address >= ram.Start ? node.Core.Memory(address, count) : default;
        if (bytes.Length < count)
        {
            node.Fail(FaultCause.BadAddress, address);
            return new byte[Math.Min(count, ushort.MaxValue + 1)];
        }
        return bytes;
    }

    /// <summary>The first part of that kind. A part can find those above it in the chip's table.</summary>
    public T Find<T>() => Parts.OfType<T>().First();

    public Oscillator NewSleepClock(Frequency frequency) => new(node.Time, SleepDrift, frequency);
    public Oscillator NewFastClock(Frequency frequency) => new(node.Time, FastDrift, frequency);
}

/// <summary>Where and why a part is built. `Before` is what it replaces, if the power stayed on.</summary>
public sealed record Slot(Die Die, uint Address, int[] Interrupts, ResetCause Cause, Region? Before);
