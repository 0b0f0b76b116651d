using System;
using System.Linq;
using System.Runtime.CompilerServices;
using Testbed.Wire;

namespace Testbed.Core;

/// <summary>
/// The NVIC, with the system control block's registers for exceptions (ARMv7-M Architecture Reference Manual,
/// B3.2 and B3.4). It hands on what else lies on the core's private bus. Renode's own needs the time source
/// that stepping bypasses.
/// </summary>
public sealed class InterruptController(
    RenodeCore core, CoreModel model, SpinShortcut spins, Notices notices, Action wake, Action requestReset)
{
    public const int Nmi = 2, HardFault = 3;

    private const int MemManage = 4, BusFault = 5, UsageFault = 6, SupervisorCall = 11, DebugMonitor = 12;
    private const int PendSv = 14, SysTick = 15, FirstInterrupt = 16;
    private const int ThreadPriority = 256, Interrupts = ExceptionSet.Capacity - FirstInterrupt;
    private const uint Unmaskable = 1 << Nmi | 1 << HardFault;
    private const uint Faults = 1 << HardFault | 7 << MemManage | 1 << DebugMonitor;
    private const uint Base = 0xE000E000;

    private const uint SetEnable = 0x100, ClearEnable = 0x180, SetPending = 0x200, ClearPending = 0x280;
    private const uint ActiveBits = 0x300, Priorities = 0x400, Icsr = 0xD04, Vtor = 0xD08;
    private const uint Aircr = 0xD0C, Scr = 0xD10, SystemPriorities = 0xD18, Shcsr = 0xD24;
    private const uint SoftwareTrigger = 0xF00;

    private const uint AircrKey = 0x05FA, LocalResets = 3, SystemResetRequest = 1 << 2;
    private const uint SleepOnExit = 1 << 1, SleepDeep = 1 << 2, SendEventOnPending = 1 << 4;
    private const int FirstFaultEnable = 16;

    // The exception of each of SHCSR's bits 0 to 11, which say that it is active, and 12 to 15: pending.
    private static readonly int[] ActiveInShcsr =
        [MemManage, BusFault, 0, UsageFault, 0, 0, 0, SupervisorCall, DebugMonitor, 0, PendSv, SysTick];
    private static readonly int[] PendingInShcsr = [UsageFault, MemManage, BusFault, SupervisorCall];

    private readonly Processor processor = core.Processor;
    private readonly byte[] priorities = new byte[ExceptionSet.Capacity];
    private ExceptionSet enabled, pending, active, lines;
    private uint priorityGroup, scr, faultEnables;
    private int basePriority;

    /// <summary>The exception that would be taken if PRIMASK allowed it, or 0.</summary>
    public int Preempting { get; private set; }

    public SystemRegisters Registers { get; } = new(core, model, spins, notices);
    public int Depth => active.Count;
    public bool MayPreempt => Preempting != 0 && !IsMasked(Preempting);
    public bool HasNegativePriority => (active.Low & Unmaskable) != 0 || processor.FaultMask != 0;

    /// <summary>Whether a fault's handler runs, or is about to.</summary>
    public bool HasFault => ((active.Low | pending.Low) & Faults) != 0;

    public bool SleepsOnExit => (scr & SleepOnExit) != 0;
    public bool SleepsDeeply => (scr & SleepDeep) != 0;

    private static ExceptionSet OwnExceptions => ExceptionSet.Of((1u << FirstInterrupt) - 1, 0);

    public static bool Holds(uint address) => address >> 20 == Base >> 20;

    public static bool IsFault(int exception) => exception < FirstInterrupt && (Faults >> exception & 1) != 0;

    public static int HandlerOf(Trap trap) => trap switch
    {
        < Trap.FetchError => MemManage,
        < Trap.UndefinedInstruction => BusFault,
        < Trap.VectorError => UsageFault,
        Trap.SupervisorCall => SupervisorCall,
        Trap.Breakpoint => DebugMonitor,
        _ => HardFault,
    };

    public bool IsActive(int exception) => exception < ExceptionSet.Capacity && active.Contains(exception);

    /// <summary>Whether a fault or SVC can have its own handler now.</summary>
    public bool WouldTake(int exception) => CanPreempt(exception) && !IsMasked(exception) && exception switch
    {
        >= MemManage and <= UsageFault => (faultEnables >> exception - MemManage & 1) != 0,
        DebugMonitor => Registers.Debug.HasMonitor,
        _ => true,
    };

    public void Reset()
    {
        Array.Clear(priorities);
        enabled = OwnExceptions;
        pending = active = lines = default;
        priorityGroup = scr = faultEnables = 0;
        basePriority = Preempting = 0;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void SetLine(int interrupt, bool high)
    {
        if (high != lines.Contains(FirstInterrupt + interrupt))
        {
            ChangeLine(ExceptionSet.Of(FirstInterrupt + interrupt), high);
        }
    }

    public void RaiseSysTick() => Pend(ExceptionSet.Of(SysTick));

    public void Raise(int exception) => Pend(ExceptionSet.Of(exception));

    public int Acknowledge()
    {
        var exception = Preempting;
        pending -= ExceptionSet.Of(exception);
        active |= ExceptionSet.Of(exception);
        Update();
        return exception;
    }

    public void Complete(int exception)
    {
        active -= ExceptionSet.Of(exception);
        pending |= lines & ExceptionSet.Of(exception);
        core.SendEvent();
        Update();
    }

    public void SetBasePriority(int value)
    {
        basePriority = value & PriorityMask;
        Update();
    }

    public uint Read(uint address)
    {
        var offset = address - Base;
        switch (offset)
        {
            case >= SetEnable and < SetPending:
                return InterruptWord(enabled, offset);
            case >= SetPending and < ActiveBits:
                return InterruptWord(pending, offset);
            case >= ActiveBits and < ActiveBits + 0x80:
                return InterruptWord(active, offset);
            case (>= Priorities and < Priorities + Interrupts) or (>= SystemPriorities and < Shcsr):
                return BitConverter.ToUInt32(priorities, FirstPriorityAt(offset));
            case Icsr:
                return processor.Exception | (Depth <= 1 ? 1u << 11 : 0) |
                       (uint)MostUrgent(pending & enabled) << 12 |
                       ((pending - OwnExceptions).IsEmpty ? 0 : 1u << 22) |
                       (pending.WordAt(SysTick) & 1) << 26 | (pending.WordAt(PendSv) & 1) << 28 |
                       (pending.WordAt(Nmi) & 1) << 31;
            case Vtor:
                return processor.VectorTable;
            case Aircr:
                return 0xFA050000 | priorityGroup << 8;
            case Scr:
                return scr;
            case Shcsr:
                return Gather(active, ActiveInShcsr) | faultEnables << FirstFaultEnable |
                       Gather(pending, PendingInShcsr) << ActiveInShcsr.Length;
            case SoftwareTrigger:
                return 0;
            default:
                return Registers.Read(address);
        }
    }

    public void Write(uint address, uint value, uint lanes)
    {
        var offset = address - Base;
        switch (offset)
        {
            case Icsr:
                pending -= ExceptionSet.Of((value >> 27 & 1) << PendSv | (value >> 25 & 1) << SysTick, 0);
                Pend(ExceptionSet.Of(
                    value >> 31 << Nmi | (value >> 28 & 1) << PendSv | (value >> 26 & 1) << SysTick, 0));
                return;
            case >= SetEnable and < ClearEnable:
                enabled |= InterruptBits(value, offset);
                break;
            case >= ClearEnable and < SetPending:
                enabled -= InterruptBits(value, offset);
                break;
            case >= SetPending and < ClearPending:
                Pend(InterruptBits(value, offset));
                break;
            case >= ClearPending and < ActiveBits:
                pending -= InterruptBits(value, offset) - (lines - active);
                break;
            case (>= Priorities and < Priorities + Interrupts) or (>= SystemPriorities and < Shcsr):
                var merged = (Read(address) & ~lanes | value) & (uint)PriorityMask * 0x01010101;
                BitConverter.TryWriteBytes(priorities.AsSpan(FirstPriorityAt(offset)), merged);
                break;
            case Vtor or Scr or Shcsr:
                WriteControl(address, Read(address) & ~lanes | value);
                break;
            case Aircr or SoftwareTrigger:
                WriteControl(address, value);
                break;
            case >= ActiveBits and < ActiveBits + 0x80: // read-only
                return;
            default:
                Registers.Write(address, value, lanes);
                return;
        }
        Update();
    }

    private void WriteControl(uint address, uint value)
    {
        switch (address - Base)
        {
            case Vtor:
                processor.VectorTable = value & ~0x7Fu;
                break;
            case Aircr when value >> 16 == AircrKey:
                priorityGroup = value >> 8 & 7;
                if ((value & SystemResetRequest) != 0)
                {
                    requestReset();
                }
                else if ((value & LocalResets) != 0)
                {
                    notices.Add(NoticeCause.UnmodelledRegister, address);
                }
                break;
            case SoftwareTrigger:
                Pend(ExceptionSet.Of(FirstInterrupt + (int)(value & 0x1FF)));
                break;
            case Scr:
                scr = value & (SleepOnExit | SleepDeep | SendEventOnPending);
                break;
            case Shcsr:
                active = active - Scatter(~0u, ActiveInShcsr) | Scatter(value, ActiveInShcsr);
                pending -= Scatter(~0u, PendingInShcsr);
                pending |= Scatter(value >> ActiveInShcsr.Length, PendingInShcsr);
                faultEnables = value >> FirstFaultEnable & 7;
                break;
        }
    }

    private static uint Gather(ExceptionSet set, int[] exceptions) =>
        (uint)exceptions.Select((exception, bit) => (int)(set.Low >> exception & 1) << bit).Sum();

    private static ExceptionSet Scatter(uint bits, int[] exceptions) =>
        ExceptionSet.Of((uint)exceptions.Select((exception, bit) => (int)(bits >> bit & 1) << exception)
            .Aggregate((all, one) => all | one) & ~1u, 0);

    private int PriorityMask => 0xFF00 >> model.PriorityBits & 0xFF;

    private static int FirstPriorityAt(uint offset) =>
        (int)(offset < Icsr ? FirstInterrupt + offset - Priorities : 4 + offset - SystemPriorities);

    private static int FirstOfWord(uint offset) => FirstInterrupt + (int)(offset % 0x80 * 8);
    private static uint InterruptWord(ExceptionSet set, uint offset) => set.WordAt(FirstOfWord(offset));
    private static ExceptionSet InterruptBits(uint value, uint offset) =>
        ExceptionSet.Of(value, FirstOfWord(offset));

    private void ChangeLine(ExceptionSet bit, bool rises)
    {
        lines = rises ? lines | bit : lines - bit;
        if (rises)
        {
            Pend(bit);
        }
    }

    private void Pend(ExceptionSet bits)
    {
        if ((scr & SendEventOnPending) != 0 && !(bits - pending).IsEmpty)
        {
            core.SendEvent();
            wake();
        }
        pending |= bits;
        Update();
    }

    private int MostUrgent(ExceptionSet set)
    {
        if ((set.Low & Unmaskable) != 0)
        {
            return set.First;
        }
        var best = 0;
        while (!set.IsEmpty)
        {
            var exception = set.First;
            set -= ExceptionSet.Of(exception);
            best = best == 0 || priorities[exception] < priorities[best] ? exception : best;
        }
        return best;
    }

    private bool IsMasked(int exception) =>
        exception != Nmi && (processor.FaultMask != 0 || (processor.HasPrimask && exception != HardFault));

    private bool CanPreempt(int exception)
    {
        // NMI and HardFault have fixed priorities above all others, in the order of their numbers.
        if (exception <= HardFault || (active.Low & Unmaskable) != 0)
        {
            return exception <= HardFault && (active.IsEmpty || exception < active.First);
        }
        var groupMask = 0x1FE << (int)priorityGroup;
        var running = active.IsEmpty ? ThreadPriority : priorities[MostUrgent(active)];
        var threshold = Math.Min(running, basePriority == 0 ? ThreadPriority : basePriority);
        return (priorities[exception] & groupMask) < (threshold & groupMask);
    }

    private void Update()
    {
        var candidate = MostUrgent(pending & enabled);
        candidate = candidate != 0 && CanPreempt(candidate) ? candidate : 0;
        if ((candidate != 0) != (Preempting != 0) || candidate == Nmi)
        {
            core.SetInterruptLine(candidate != 0, isMaskable: candidate != Nmi);
        }
        Preempting = candidate;
        if (candidate != 0)
        {
            wake();
        }
    }
}
