using System;
using Testbed.Wire;

namespace Testbed.Core;

/// <summary>
/// The NVIC and the system control block (ARMv7-M Architecture Reference Manual, B3.2 and B3.4). Renode's own
/// needs the time source that stepping bypasses.
/// </summary>
public sealed class InterruptController(
    RenodeCore core, CoreModel model, Reporter reporter, Notices notices, Action wake, Action requestReset)
{
    private const int FirstInterrupt = 16, HardFault = 3, SupervisorCall = 11, PendSv = 14, SysTick = 15;
    private const int ThreadPriority = 256, Interrupts = ExceptionSet.Capacity - FirstInterrupt;
    private const uint Base = 0xE000E000;

    private const uint SetEnable = 0x100, ClearEnable = 0x180, SetPending = 0x200, ClearPending = 0x280;
    private const uint ActiveBits = 0x300, Priorities = 0x400, CpuId = 0xD00, Icsr = 0xD04, Vtor = 0xD08;
    private const uint Aircr = 0xD0C, Scr = 0xD10, Ccr = 0xD14, SystemPriorities = 0xD18, Shcsr = 0xD24;
    private const uint Cpacr = 0xD88, SoftwareTrigger = 0xF00;

    private const uint AircrKey = 0x05FA, SystemResetRequest = 1 << 2;
    private const uint SleepOnExit = 1 << 1, SleepDeep = 1 << 2, SendEventOnPending = 1 << 4;

    private readonly byte[] priorities = new byte[ExceptionSet.Capacity];
    private ExceptionSet enabled, pending, active, lines;
    private uint priorityGroup, scr, ccr, shcsr, cpacr;
    private int basePriority;

    /// <summary>The exception that would be taken if PRIMASK allowed it, or 0.</summary>
    public int Preempting { get; private set; }

    public int Depth { get; private set; }
    public bool SleepsOnExit => (scr & SleepOnExit) != 0;
    public bool SleepsDeeply => (scr & SleepDeep) != 0;

    private static ExceptionSet OwnExceptions => ExceptionSet.Of((1u << FirstInterrupt) - 1, 0);

    public static bool Holds(uint address) => address >> 12 == Base >> 12;

    public void Reset()
    {
        Array.Clear(priorities);
        enabled = OwnExceptions;
        pending = active = lines = default;
        (priorityGroup, scr, ccr, shcsr, cpacr) = (0, 0, 0x200, 0, 0);
        basePriority = Preempting = Depth = 0;
    }

    /// <summary>PRIMASK keeps the core's line low, so it is raised again. Gives `Preempting`.</summary>
    public int RenewLine()
    {
        if (Preempting != 0)
        {
            core.SetInterruptLine(true);
        }
        return Preempting;
    }

    public void SetLine(int interrupt, bool high)
    {
        var bit = ExceptionSet.Of(FirstInterrupt + interrupt);
        var rose = high && (lines & bit).IsEmpty;
        lines = high ? lines | bit : lines - bit;
        if (rose)
        {
            Pend(bit);
        }
    }

    public void RaiseSysTick() => Pend(ExceptionSet.Of(SysTick));

    /// <summary>The core's own exceptions. A fault ends the run where it happens, not in a handler.</summary>
    public void Raise(int exception)
    {
        if (exception != SupervisorCall)
        {
            reporter.Fail(FaultCause.Exception, (uint)exception);
        }
        else if (core.IsMasked || !CanPreempt(exception))
        {
            reporter.Fail(FaultCause.Exception, HardFault); // B1.5.4, priority escalation
        }
        else
        {
            Pend(ExceptionSet.Of(exception));
        }
    }

    public int Acknowledge()
    {
        var exception = Preempting;
        pending -= ExceptionSet.Of(exception);
        active |= ExceptionSet.Of(exception);
        Depth++;
        Update();
        return exception;
    }

    public void Complete(int exception)
    {
        active -= ExceptionSet.Of(exception);
        pending |= lines & ExceptionSet.Of(exception);
        Depth--;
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
            case CpuId:
                return model.CpuId;
            case Icsr:
                return (uint)MostUrgent(active) | (uint)MostUrgent(pending & enabled) << 12 |
                       ((pending - OwnExceptions).IsEmpty ? 0 : 1u << 22) |
                       (pending.WordAt(SysTick) & 1) << 26 | (pending.WordAt(PendSv) & 1) << 28;
            case Vtor:
                return core.VectorTable;
            case Aircr:
                return 0xFA050000 | priorityGroup << 8;
            case Scr:
                return scr;
            case Ccr:
                return ccr;
            case Shcsr:
                return shcsr;
            case Cpacr:
                return cpacr;
            default:
                notices.Add(NoticeCause.UnmodelledRegister, address);
                return 0;
        }
    }

    public void Write(uint address, uint value, uint lanes)
    {
        var offset = address - Base;
        switch (offset)
        {
            case Icsr:
                pending -= ExceptionSet.Of((value >> 27 & 1) << PendSv | (value >> 25 & 1) << SysTick, 0);
                Pend(ExceptionSet.Of((value >> 28 & 1) << PendSv | (value >> 26 & 1) << SysTick, 0));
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
            default:
                WriteControl(address, value);
                break;
        }
        Update();
    }

    private void WriteControl(uint address, uint value)
    {
        switch (address - Base)
        {
            case Vtor:
                core.VectorTable = value & ~0x7Fu;
                break;
            case Aircr when value >> 16 == AircrKey:
                priorityGroup = value >> 8 & 7;
                if ((value & SystemResetRequest) != 0)
                {
                    requestReset();
                }
                break;
            case Aircr:
                break;
            case SoftwareTrigger:
                Pend(ExceptionSet.Of(FirstInterrupt + (int)(value & 0x1FF)));
                break;
            case Scr:
                scr = value;
                core.SetSleepOnExit(SleepsOnExit);
                break;
            case Ccr:
                ccr = value;
                break;
            case Shcsr:
                shcsr = value;
                break;
            case Cpacr:
                cpacr = value;
                core.EnableFpu((value >> 20 & 3) != 0);
                break;
            default:
                notices.Add(NoticeCause.UnmodelledRegister, address);
                break;
        }
    }

    private int PriorityMask => 0xFF00 >> model.PriorityBits & 0xFF;

    private static int FirstPriorityAt(uint offset) =>
        (int)(offset < CpuId ? FirstInterrupt + offset - Priorities : 4 + offset - SystemPriorities);

    private static int FirstOfWord(uint offset) => FirstInterrupt + (int)(offset % 0x80 * 8);
    private static uint InterruptWord(ExceptionSet set, uint offset) => set.WordAt(FirstOfWord(offset));
    private static ExceptionSet InterruptBits(uint value, uint offset) =>
        ExceptionSet.Of(value, FirstOfWord(offset));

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
        var best = 0;
        while (!set.IsEmpty)
        {
            var exception = set.First;
            set -= ExceptionSet.Of(exception);
            best = best == 0 || priorities[exception] < priorities[best] ? exception : best;
        }
        return best;
    }

    private bool CanPreempt(int exception)
    {
        var groupMask = 0x1FE << (int)priorityGroup;
        var running = active.IsEmpty ? ThreadPriority : priorities[MostUrgent(active)];
        var threshold = Math.Min(running, basePriority == 0 ? ThreadPriority : basePriority);
        return (priorities[exception] & groupMask) < (threshold & groupMask);
    }

    private void Update()
    {
        var candidate = MostUrgent(pending & enabled);
        candidate = candidate != 0 && CanPreempt(candidate) ? candidate : 0;
        if ((candidate != 0) != (Preempting != 0))
        {
            core.SetInterruptLine(candidate != 0);
        }
        Preempting = candidate;
        if (candidate != 0)
        {
            wake();
        }
    }
}
