using System.Collections.Generic;
using Testbed.Core;
using Testbed.Hardware;
using Testbed.Wire;

namespace Testbed.Chips.Nrf52840;

/// <summary>The pages that the image fills are plain memory, for speed. The others behave as flash.</summary>
public sealed class Flash : Region, IBootSource
{
    public const uint Bytes = 1024 * 1024, PageBytes = 4096;

    // Product specification, NVMC: tWRITE and tERASEPAGE. The core runs from flash, so it waits.
    private const ulong WriteNs = 41_000, EraseNs = 85_000_000;

    private readonly Node node;
    private readonly Dictionary<uint, uint> written = [];

    public Flash(Slot slot)
    {
        node = slot.Die.Node;
        var size = ((uint)slot.Die.Image.Length + PageBytes - 1) / PageBytes * PageBytes;
        node.Core.AddMemory(0, size);
        node.Core.Memory(0, size).Fill(0xFF);
        slot.Die.Image.CopyTo(node.Core.Memory(0, size));
    }

    public uint? VectorTable => 0;
    public bool IsWritable { get; set; }

    public override uint Read(uint offset) => written.GetValueOrDefault(offset, 0xFFFFFFFF);

    /// <summary>A write can only clear bits, and only of a whole word.</summary>
    public override void Write(uint offset, uint value, uint lanes)
    {
        if (!IsWritable || lanes != 0xFFFFFFFF)
        {
            node.Fail(FaultCause.BadAddress, offset);
            return;
        }
        written[offset] = Read(offset) & value;
        Work(WriteNs);
    }

    public void ErasePage(uint address)
    {
        var page = address / PageBytes * PageBytes;
        node.Core.Memory(page, PageBytes).Fill(0xFF);
        for (var word = page; word < page + PageBytes; word += sizeof(uint))
        {
            written.Remove(word);
        }
        Work(EraseNs);
    }

    private void Work(ulong durationNs)
    {
        node.Loads.Pulse(Load.Flash, durationNs);
        node.Time.Stall(durationNs);
    }
}

/// <summary>The UICR, which is one more page of the flash.</summary>
public sealed class UserInformation(Slot slot) : Region
{
    private readonly Flash flash = slot.Die.Find<Flash>();

    public override uint Read(uint offset) => flash.Read(slot.Address + offset);

    public override void Write(uint offset, uint value, uint lanes) =>
        flash.Write(slot.Address + offset, value, lanes);
}
