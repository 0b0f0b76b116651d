namespace Testbed.Core.Loops;

/// <summary>Fetches the instructions of a `ModelCore`, and hands each to the decoder of its width.</summary>
public static class Instructions
{
    public static void RunNext(ModelCore core, ModelMemory memory)
    {
        var first = Fetch(core, memory.Map, core.NextAddress);
        var isWide = MemoryMap.BeginsWideInstruction(first);
        if (core.Begin(isWide ? 4u : 2u) && !memory.IsLost)
        {
            if (isWide)
            {
                WideInstructions.Run(core, first, Fetch(core, memory.Map, core.Address + 2));
            }
            else
            {
                NarrowInstructions.Run(core, first);
            }
        }
        core.End();
    }

    private static unsafe uint Fetch(ModelCore core, MemoryMap map, uint address)
    {
        var code = (ushort*)map.Find(address);
        core.Require(code != null);
        return code != null ? *code : 0u;
    }
}
