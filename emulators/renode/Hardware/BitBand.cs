using Testbed.Core;

namespace Testbed.Hardware;

/// <summary>A Cortex-M3's alias, with a word for each bit of the memory or registers from `target`.</summary>
public sealed class BitBand(Slot slot, uint target) : Region
{
    private readonly AddressSpace bus = slot.Die.Bus;

    public override uint Read(uint offset) => bus.Load(WordOf(offset), 4) >> BitOf(offset) & 1;

    public override void Write(uint offset, uint value, uint lanes)
    {
        var (word, bit) = (WordOf(offset), BitOf(offset));
        bus.Store(word, 4, bus.Load(word, 4) & ~(1u << bit) | (value & 1) << bit);
    }

    private static int BitOf(uint offset) => (int)(offset / 4 % 32);
    private uint WordOf(uint offset) => target + offset / 128 * 4;
}
