using System;
using System.Collections.Generic;
using System.Linq;
using Testbed.Core.Loops;

namespace Testbed.Core;

/// <summary>Words of RAM through which a debug probe gives input. A loop that polls one is idle.</summary>
public sealed class ProbeInputs(TlibState state, MemoryMap map)
{
    private const int MostInstructions = 4096;

    public Func<IEnumerable<uint>> Addresses { get; set; } = () => [];

    /// <summary>They are if a model of the core gets less far without knowing what they hold.</summary>
    public bool ArePolled => Addresses().Any() && RunModel(Addresses()) < RunModel([]);

    private int RunModel(IEnumerable<uint> unknown)
    {
        var (start, memory) = (new CoreState(), new ModelMemory(map, new AccessTrace()));
        var core = new ModelCore(memory, start);
        state.CopyTo(start);
        core.Restart();
        foreach (var address in unknown)
        {
            memory.Store(new Cell(address, sizeof(uint)), Value.Any(age: 1), pc: 0);
        }
        var count = 0;
        for (; count < MostInstructions && !memory.IsLost; count++)
        {
            Instructions.RunNext(core, memory);
        }
        memory.Undo();
        return count;
    }
}
