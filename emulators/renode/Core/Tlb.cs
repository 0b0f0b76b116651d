using System;
using System.Collections.Generic;

namespace Testbed.Core;

/// <summary>
/// What tlib remembers of the MPU's answers: rights for pages of 1 KiB, and code that it has translated and
/// would run again without asking.
/// </summary>
public sealed unsafe class Tlb(byte* state, nint setPage)
{
    public const uint PageBytes = 1024;

    private const int Tables = 0x124B8, Entries = 256, EntryBytes = 32, Tags = 3, HostOffset = 16;
    private const uint OneShot = 4; // tlib asks again at each access
    private const int CodeGrainBits = 5; // the MPU's smallest region

    private readonly List<uint> privilegedCode = [], unprivilegedCode = [];

    public void Admit(uint address, bool isPrivileged, Rights always, Rights onAsking)
    {
        var (page, table) = (address & ~(PageBytes - 1), isPrivileged ? 0 : 1);
        ((delegate* unmanaged<byte*, uint, ulong, Rights, int, uint, void>)setPage)(
            state, page, page, always | onAsking, table, PageBytes);
        var tags = TagsOf(table, page);
        for (var tag = 0; tag < Tags; tag++)
        {
            tags[tag] |= ((int)(onAsking & ~always) >> tag & 1) != 0 ? OneShot : 0;
        }
    }

    /// <summary>The core reads and writes those bytes of the host as the page of that address.</summary>
    public void Borrow(uint address, bool isPrivileged, nint bytes)
    {
        var page = address & ~(PageBytes - 1);
        var entry = (uint*)EntryOf(isPrivileged ? 0 : 1, page);
        (entry[0], entry[1], entry[2]) = (page, page, uint.MaxValue);
        *(nint*)((byte*)entry + HostOffset) = bytes - (nint)page;
    }

    public void Forget(uint start, ulong end)
    {
        end = Math.Min(end, (ulong)start + Entries * PageBytes);
        for (ulong page = start & ~(PageBytes - 1); page < end; page += PageBytes)
        {
            TagsOf(0, (uint)page).Fill(uint.MaxValue);
            TagsOf(1, (uint)page).Fill(uint.MaxValue);
        }
    }

    public void AddCode(uint address, bool isPrivileged)
    {
        var grains = isPrivileged ? privilegedCode : unprivilegedCode;
        if (grains.BinarySearch(address >> CodeGrainBits) is < 0 and var place)
        {
            grains.Insert(~place, address >> CodeGrainBits);
        }
    }

    public bool HasCode(uint start, ulong end, bool isPrivileged)
    {
        var grains = isPrivileged ? privilegedCode : unprivilegedCode;
        var place = grains.BinarySearch(start >> CodeGrainBits);
        return place >= 0 || (~place < grains.Count && grains[~place] << CodeGrainBits < end);
    }

    public void ClearCode()
    {
        privilegedCode.Clear();
        unprivilegedCode.Clear();
    }

    private Span<uint> TagsOf(int table, uint page) => new(EntryOf(table, page), Tags);

    private byte* EntryOf(int table, uint page) =>
        state + Tables + (table * Entries + page / PageBytes % Entries) * EntryBytes;
}
