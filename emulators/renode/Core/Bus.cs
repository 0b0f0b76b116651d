using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;

namespace Testbed.Core;

/// <summary>Leads each access of the core that is not to plain memory to its model.</summary>
public sealed class Bus(
    IChip chip, InterruptController interrupts, SpinShortcut spins, HangWatch hangs, Notices notices)
{
    private const int RecentPages = 32;

    private readonly Recent[] recent = new Recent[RecentPages];
    private Dictionary<uint, uint>? fixedRegisters;
    private SysTick sysTick = null!;

    /// <summary>Takes the port of each trace mark, in the ITM's place.</summary>
    public Action<uint>? OnTracePort { get; set; }

    public void Fix(uint address, uint value)
    {
        (fixedRegisters ??= [])[address] = value;
        Array.Clear(recent);
    }

    /// <summary>The chip has new models.</summary>
    public void Reset(SysTick built)
    {
        sysTick = built;
        Array.Clear(recent);
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public uint Read(uint address)
    {
        spins.CatchUp();
        spins.BeginAccess(address);
        hangs.OnIdleAccess();
        var noticesBefore = notices.Total;
        ref var known = ref RecentAt(address);
        var value = known.Holds(address) ? known.Model.Read(address - known.Start) : FindAndRead(address);
        if (notices.Total != noticesBefore && !InterruptController.Holds(address))
        {
            hangs.OnUnmodelledRead(address);
        }
        spins.EndAccess(address, isWrite: false, value);
        return value;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Write(uint address, uint value, uint lanes)
    {
        if (address is DebugRegisters.ObservePort or DebugRegisters.NotePort &&
            value == DebugRegisters.TraceMark && OnTracePort != null)
        {
            spins.Disturb();
            OnTracePort(address);
            return;
        }
        spins.CatchUp();
        spins.BeginAccess(address);
        var (wasInterrupted, noticesBefore) = (interrupts.Preempting != 0, notices.Total);
        ref var known = ref RecentAt(address);
        if (known.Holds(address) && lanes == uint.MaxValue)
        {
            known.Model.Write(address - known.Start, value);
            JudgeProgress(noticesBefore);
        }
        else if (fixedRegisters?.ContainsKey(address) != true)
        {
            FindAndWrite(address, value, lanes);
            JudgeProgress(noticesBefore);
        }
        spins.EndAccess(address, isWrite: true, value, !wasInterrupted && interrupts.Preempting != 0);
    }

    // The NVIC's ISER, ICER, ICPR and priorities, and SCR (ARMv7-M manual, B3.2 and B3.4).
    private static bool IsSetting(uint address) =>
        (address & 0xFFF) is (>= 0x100 and < 0x200) or (>= 0x280 and < 0x300) or (>= 0x400 and < 0x5F0)
            or 0xD10;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private ref Recent RecentAt(uint address) => ref recent[(address >> Window.PageBits) % RecentPages];

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private void JudgeProgress(ulong noticesBefore)
    {
        if (spins.WasDeclaredSteady || notices.Total != noticesBefore)
        {
            hangs.OnIdleAccess();
        }
        else
        {
            hangs.OnProgress();
        }
    }

    private Window? Find(uint address)
    {
        var window = chip.WindowAt(address);
        if (window != null && fixedRegisters == null)
        {
            var page = address >> Window.PageBits << Window.PageBits;
            var first = Math.Max(page, window.Start);
            var last = Math.Min(page + (1 << Window.PageBits) - 1, window.Start + window.SizeBytes - 1);
            RecentAt(address) = new(window.Model, window.Start, first, last - first + 1);
        }
        return window;
    }

    private uint FindAndRead(uint address)
    {
        if (fixedRegisters != null && fixedRegisters.TryGetValue(address, out var value))
        {
            return value;
        }
        if (InterruptController.Holds(address))
        {
            return SysTick.Holds(address) ? sysTick.Read(address) : interrupts.Read(address);
        }
        return Find(address) is { } window ? window.Model.Read(address - window.Start) : 0;
    }

    private void FindAndWrite(uint address, uint value, uint lanes)
    {
        if (SysTick.Holds(address))
        {
            sysTick.Write(address, value);
        }
        else if (InterruptController.Holds(address))
        {
            interrupts.Write(address, value, lanes);
            if (IsSetting(address))
            {
                spins.Sets();
            }
        }
        else if (Find(address) is { } window)
        {
            window.Model.Write(address - window.Start, value, lanes);
        }
    }

    /// <summary>The part of a window that lies in one page.</summary>
    private readonly record struct Recent(Region Model, uint Start, uint First, uint SizeBytes)
    {
        public bool Holds(uint address) => address - First < SizeBytes;
    }
}
