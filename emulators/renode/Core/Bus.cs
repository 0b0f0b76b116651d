using System;
using System.Collections.Generic;

namespace Testbed.Core;

/// <summary>Leads each access of the core that is not to plain memory to its model.</summary>
public sealed class Bus(
    IChip chip, InterruptController interrupts, SpinShortcut spins, HangWatch hangs, Notices notices)
{
    private Dictionary<uint, uint>? fixedRegisters;

    public SysTick SysTick { get; set; } = null!;

    /// <summary>Takes the port of each trace mark, in the ITM's place.</summary>
    public Action<uint>? OnTracePort { get; set; }

    public void Fix(uint address, uint value) => (fixedRegisters ??= [])[address] = value;

    public uint Read(uint address)
    {
        spins.CatchUp();
        spins.BeginAccess(address);
        var value = ReadModel(address);
        spins.EndAccess(isWrite: false, value);
        return value;
    }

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
        var wasInterrupted = interrupts.Preempting != 0;
        spins.BeginAccess(address);
        WriteModel(address, value, lanes);
        spins.EndAccess(isWrite: true, value, letsInterruptIn: !wasInterrupted && interrupts.Preempting != 0);
    }

    // The NVIC's ISER, ICER, ICPR and priorities, and SCR (ARMv7-M manual, B3.2 and B3.4).
    private static bool IsSetting(uint address) =>
        (address & 0xFFF) is (>= 0x100 and < 0x200) or (>= 0x280 and < 0x300) or (>= 0x400 and < 0x5F0)
            or 0xD10;

    private uint ReadModel(uint address)
    {
        hangs.OnIdleAccess();
        if (fixedRegisters != null && fixedRegisters.TryGetValue(address, out var value))
        {
            return value;
        }
        if (InterruptController.Holds(address))
        {
            return SysTick.Holds(address) ? SysTick.Read(address) : interrupts.Read(address);
        }
        var noticesBefore = notices.Total;
        value = chip.Read(address);
        if (notices.Total != noticesBefore)
        {
            hangs.OnUnmodelledRead(address);
        }
        return value;
    }

    private void WriteModel(uint address, uint value, uint lanes)
    {
        if (fixedRegisters?.ContainsKey(address) == true)
        {
            return;
        }
        var noticesBefore = notices.Total;
        if (SysTick.Holds(address))
        {
            SysTick.Write(address, value);
        }
        else if (InterruptController.Holds(address))
        {
            interrupts.Write(address, value, lanes);
            if (IsSetting(address))
            {
                spins.Sets();
            }
        }
        else
        {
            chip.Write(address, value, lanes);
        }
        if (spins.WasDeclaredSteady || notices.Total != noticesBefore)
        {
            hangs.OnIdleAccess();
        }
        else
        {
            hangs.OnProgress();
        }
    }
}
