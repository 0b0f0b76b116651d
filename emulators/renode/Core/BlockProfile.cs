using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;
using Testbed.Core.Loops;

namespace Testbed.Core;

/// <summary>Counts the blocks of straight code that a core runs, for benchmarks/cycles.py.</summary>
public sealed class BlockProfile(string path)
{
    private readonly Dictionary<(uint Start, uint Instructions, uint Next), long> counts = [];
    private uint start, instructions, end;

    /// <summary>Null unless the environment names a file for the counts.</summary>
    public static BlockProfile? IfWanted()
    {
        var path = Environment.GetEnvironmentVariable("TESTBED_BLOCK_PROFILE");
        return path == null ? null : new BlockProfile(path);
    }

    public void EnterInstruction(uint address, uint firstHalfWord)
    {
        if (address != end)
        {
            CollectionsMarshal.GetValueRefOrAddDefault(counts, (start, instructions, address), out _)++;
            (start, instructions) = (address, 0);
        }
        instructions++;
        end = address + (MemoryMap.BeginsWideInstruction(firstHalfWord) ? 4u : 2u);
    }

    /// <summary>Appends what was counted since the last time.</summary>
    public void Save(ulong timeNs)
    {
        File.AppendAllLines(
            path,
            counts.Select(row =>
                $"{timeNs} {row.Key.Start} {row.Key.Instructions} {row.Key.Next} {row.Value}"));
        counts.Clear();
    }
}
