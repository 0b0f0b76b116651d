using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using Testbed.Core;
using Testbed.Hardware;
using Testbed.Wire;

namespace Testbed.Chips.Nrf52840;

/// <summary>
/// The flash's cells, with those of the UICR. The core reads them as memory, and only its writes come here.
/// </summary>
public sealed class Flash : Region, IBootSource, ISettingsPage
{
    public const uint Bytes = 1024 * 1024, PageBytes = 4096, Uicr = 0x10001000;

    // Product specification, NVMC: tWRITE and tERASEPAGE. The core runs from flash, so it waits.
    private const ulong WriteNs = 41_000, EraseNs = 85_000_000;

    // tERASEALL of the nRF52833, as BabbleSim's NHW_config.h has it; assumed for this chip.
    private const ulong EraseAllNs = 173_000_000;

    private readonly Node node;
    private readonly byte[] uicr = new byte[PageBytes];
    private readonly Dictionary<uint, ulong> partlyErasedNs = [];
    private readonly List<(uint Start, uint Size)> unwritable = [], unreadable = [];

    public Flash(Slot slot)
    {
        node = slot.Die.Node;
        node.Core.AddFlash(0, Bytes, slot.Die.Image);
        Array.Fill(uicr, (byte)0xFF);
    }

    public uint? VectorTable => 0;
    public bool IsWritable { get; set; }

    public void Program(ReadOnlySpan<byte> settings) => settings.CopyTo(uicr);

    /// <summary>Of the main flash, only what may not be read comes here.</summary>
    public override uint Read(uint offset)
    {
        if (Covers(unreadable, offset))
        {
            node.BusError(offset);
            return 0;
        }
        return Word(offset);
    }

    /// <summary>A write can only clear bits, and only of a whole word.</summary>
    public override void Write(uint offset, uint value, uint lanes)
    {
        if (!IsWritable || lanes != 0xFFFFFFFF || Covers(unwritable, offset))
        {
            node.BusError(offset);
            return;
        }
        Word(offset) &= value;
        partlyErasedNs.Remove(PageOf(offset));
        node.Core.ForgetTranslations(offset, sizeof(uint));
        Work(WriteNs);
    }

    /// <summary>A page that is erased in parts keeps its content until they add up to a whole.</summary>
    public void ErasePage(uint address, ulong durationNs = EraseNs)
    {
        var page = PageOf(address);
        if (Covers(unwritable, page))
        {
            node.BusError(address);
            return;
        }
        if ((partlyErasedNs[page] = partlyErasedNs.GetValueOrDefault(page) + durationNs) >= EraseNs)
        {
            Erase(page);
        }
        Work(durationNs);
    }

    public void EraseAll()
    {
        if (unwritable.Count > 0)
        {
            node.BusError(unwritable[0].Start);
            return;
        }
        for (var page = 0u; page < Bytes; page += PageBytes)
        {
            Erase(page);
        }
        Erase(Uicr);
        Work(EraseAllNs);
    }

    /// <summary>Until `Unprotect`.</summary>
    public void Protect(uint start, uint size, bool fromWrites, bool fromReads)
    {
        if (fromWrites)
        {
            unwritable.Add((start, size));
        }
        if (fromReads)
        {
            unreadable.Add((start, size));
            node.Core.SetFlashReadable(start, size, false);
        }
    }

    public void Unprotect()
    {
        unreadable.ForEach(region => node.Core.SetFlashReadable(region.Start, region.Size, true));
        unreadable.Clear();
        unwritable.Clear();
    }

    private static uint PageOf(uint address) => address / PageBytes * PageBytes;

    private static bool Covers(List<(uint Start, uint Size)> regions, uint address) =>
        regions.Exists(region => address - region.Start < region.Size);

    private Span<byte> Cells(uint address, uint count) =>
        address >= Uicr ? uicr.AsSpan((int)(address - Uicr), (int)count) : node.Core.Memory(address, count);

    private ref uint Word(uint address) => ref MemoryMarshal.AsRef<uint>(Cells(address, sizeof(uint)));

    private void Erase(uint page)
    {
        partlyErasedNs.Remove(page);
        if (Cells(page, PageBytes).ContainsAnyExcept((byte)0xFF)) // or the page would no longer be shared
        {
            Cells(page, PageBytes).Fill(0xFF);
            node.Core.ForgetTranslations(page, PageBytes);
        }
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
