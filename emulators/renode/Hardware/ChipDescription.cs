using System;
using System.Collections.Generic;
using Testbed.Core;

namespace Testbed.Hardware;

/// <summary>A chip as data. A class that derives from this and is `Named` adds one.</summary>
public abstract class ChipDescription
{
    public abstract CoreModel Core { get; }
    public abstract (uint Start, uint SizeBytes) Ram { get; }

    /// <summary>Built from the top. A row lies over those above it; any other address is a fault.</summary>
    public abstract IReadOnlyList<Part> Parts { get; }

    /// <summary>The names of what a device can be attached to.</summary>
    public virtual IEnumerable<string> Pins => [];

    public virtual IEnumerable<string> SpiBuses => [];
    public virtual IEnumerable<string> I2cBuses => [];

    /// <summary>Addresses at which the real chip has something, and the model nothing.</summary>
    protected static Part Unmodelled(uint address, uint sizeBytes) =>
        new(address, [], slot => new UnmodelledRegion(slot), sizeBytes, Lasts: true);
}

/// <summary>A row of a chip's table. Every reset builds it anew, unless it `Lasts`, as flash does.</summary>
public sealed record Part(
    uint Address, int[] Interrupts, Func<Slot, Region> Build, uint SizeBytes = 0x1000, bool Lasts = false);
