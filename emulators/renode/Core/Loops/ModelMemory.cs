using System;
using System.Collections.Generic;

namespace Testbed.Core.Loops;

public readonly record struct Cell(uint Address, uint Bytes)
{
    public bool Overlaps(Cell other) =>
        Address < other.Address + other.Bytes && other.Address < Address + Bytes;
}

/// <summary>
/// What a `ModelCore` loads and stores. Fixed values go into the node's own RAM until `Undo`. The bus is
/// never touched: accesses to it must follow the pattern of the trace, which gives their results.
/// </summary>
public sealed unsafe class ModelMemory(MemoryMap map, AccessTrace trace)
{
    private const uint FirstRam = 0x20000000, FirstPeripheral = 0x40000000; // ARMv7-M manual, B3.1
    private const int MostCells = 512;

    private readonly List<(Cell Cell, uint Before)> stored = [];
    private readonly HashSet<Cell> isStored = [];
    private readonly List<(Cell Cell, Value Value)> varying = [];
    private ulong untilNs;

    /// <summary>Once something happened that the model cannot follow, nothing that it gives counts.</summary>
    public bool IsLost { get; set; }

    /// <summary>Of the readings of counters that are taken now.</summary>
    public int Age { get; set; }

    public Cell Avoided { get; set; }
    public int Period { get; set; }
    public int Accesses { get; private set; }

    /// <summary>Whether it read what may be another view of RAM, such as a bit-band alias.</summary>
    public bool HasReadAlias { get; private set; }

    public int StoredCount => stored.Count;
    public MemoryMap Map => map;

    public Cell Stored(int index) => stored[index].Cell;

    /// <summary>Counters will read as anything that they can show until then.</summary>
    public void Begin(ulong horizonNs) =>
        (untilNs, Accesses, IsLost, HasReadAlias) = (horizonNs, 0, false, false);

    public void Undo()
    {
        for (var index = stored.Count - 1; index >= 0; index--)
        {
            Put(stored[index].Cell, stored[index].Before);
        }
        stored.Clear();
        isStored.Clear();
        varying.Clear();
    }

    public Value Load(Cell cell, uint pc)
    {
        if (!IsMemory(cell))
        {
            return ReadBus(cell, pc);
        }
        var age = 0;
        foreach (var (other, value) in varying)
        {
            if (other == cell)
            {
                return value;
            }
            age = other.Overlaps(cell) ? Math.Max(age, value.Age) : age;
        }
        return age > 0 ? Value.Any(age).Field(0, 8 * (int)cell.Bytes) : Get(cell);
    }

    public void Store(Cell cell, Value value, uint pc)
    {
        value = cell.Bytes < 4 ? value.Field(0, 8 * (int)cell.Bytes) : value;
        if (!IsMemory(cell))
        {
            var expected = NextAccess(cell, pc, isWrite: true);
            IsLost |= !value.IsFixed || expected.Word != value.Low << 8 * (int)(cell.Address % 4);
            return;
        }
        if (cell.Address < FirstRam || stored.Count == MostCells)
        {
            IsLost = true;
            return;
        }
        if (isStored.Add(cell))
        {
            stored.Add((cell, Get(cell)));
        }
        Forget(cell);
        Put(cell, value.IsFixed ? value.Low : 0);
        if (!value.IsFixed)
        {
            varying.Add((cell, value));
        }
    }

    /// <summary>For good, and not for the model.</summary>
    public void Add(Cell cell, uint amount) => Put(cell, Get(cell) + amount);

    // An unaligned access may trap, or reach into another page.
    private bool IsMemory(Cell cell)
    {
        IsLost |= (cell.Address & cell.Bytes - 1) != 0 || cell.Overlaps(Avoided);
        return !IsLost && map.Find(cell.Address) != null;
    }

    /// <summary>The fixed bytes of a cell; the others are 0.</summary>
    public uint Get(Cell cell)
    {
        var bytes = map.Find(cell.Address);
        return cell.Bytes switch { 1 => *bytes, 2 => *(ushort*)bytes, _ => *(uint*)bytes };
    }

    private void Put(Cell cell, uint number) =>
        new ReadOnlySpan<byte>(&number, (int)cell.Bytes).CopyTo(new Span<byte>(map.Find(cell.Address), 4));

    private void Forget(Cell cell)
    {
        for (var index = varying.Count - 1; index >= 0; index--)
        {
            var (other, value) = varying[index];
            if (!other.Overlaps(cell))
            {
                continue;
            }
            varying.RemoveAt(index);
            for (var rest = other with { Bytes = 1 }; rest.Overlaps(other); rest = new(rest.Address + 1, 1))
            {
                if (!rest.Overlaps(cell))
                {
                    varying.Add((rest, Value.Between(0, byte.MaxValue, value.Age)));
                }
            }
        }
    }

    private Value ReadBus(Cell cell, uint pc)
    {
        var access = NextAccess(cell, pc, isWrite: false);
        HasReadAlias |= cell.Address < FirstPeripheral;
        Value word = access.Word;
        if (access.Counting is { Clock: { } clock } counting && !IsLost)
        {
            var counts = clock.MostTicksIn(untilNs - access.CountedNs) / counting.Divider + 1;
            var low = access.Word - (counting.GoesDown ? (uint)counts : 0);
            word = Value.From(low, counts, Age) & counting.Mask;
        }
        return word.Field(8 * (int)(cell.Address % 4), 8 * (int)cell.Bytes);
    }

    private RepeatableAccess NextAccess(Cell cell, uint pc, bool isWrite)
    {
        if (IsLost |= Period == 0)
        {
            return default;
        }
        var access = trace.Back(Period - 1 - Accesses++ % Period);
        IsLost = access.Address != (cell.Address & ~3u) || access.IsWrite != isWrite || access.Pc - pc > 4;
        return access;
    }
}
