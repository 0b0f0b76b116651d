using System.Runtime.InteropServices;
using Testbed.Wire;

namespace Testbed.Core;

/// <summary>
/// Finds faults, escalates them, and enters and leaves handlers (ARMv7-M Architecture Reference Manual,
/// B1.5). The rules and section numbers that the core's models take from that manual are as recalled.
/// </summary>
public sealed class ExceptionUnit : IExceptionUnit
{
    private const uint FirstReturnCode = 0xFFFFFF00;
    private const uint SystemControlPage = 0xE000E, SoftwareTrigger = 0xE000EF00;

    private readonly RenodeCore core;
    private readonly Processor processor;
    private readonly ICoreWiring wiring;
    private readonly InterruptController interrupts;
    private readonly SystemRegisters system;
    private readonly FaultWatch watch;
    private readonly StackFrames frames;

    public ExceptionUnit(
        RenodeCore core, ICoreWiring wiring, InterruptController interrupts, FaultWatch watch)
    {
        (this.core, this.wiring, this.interrupts, this.watch) = (core, wiring, interrupts, watch);
        (processor, system, frames) = (core.Processor, interrupts.Registers, new StackFrames(core, Allows));
    }

    public bool TrapsDivisionByZero => system.Faults.TrapsDivisionByZero;
    public bool TrapsUnaligned => system.Faults.TrapsUnaligned;

    private bool IsMpuBypassed => system.Mpu.IsOffAtNegativePriority && interrupts.HasNegativePriority;

    // Only a handler's branch returns. An erased vector leads to the same addresses.
    private bool IsReturning =>
        processor.Pc >= FirstReturnCode && processor.Exception != 0 && processor.LastBranch != processor.Pc;

    public Admission Admit(uint address, uint sizeBytes, Rights wanted, bool isPrivileged)
    {
        var page = address & ~(RenodeCore.PageBytes - 1);
        var always = system.Mpu.RightsOf(page, RenodeCore.PageBytes, isPrivileged);
        var isFetch = wanted == Rights.Execute;
        if ((always & wanted) == 0 && !Allows(address, sizeBytes, wanted, isPrivileged))
        {
            return Refuse(isFetch ? Trap.FetchViolation : Trap.DataViolation);
        }
        if (!isPrivileged && address >> 12 == SystemControlPage)
        {
            return address == SoftwareTrigger && system.Faults.AllowsUnprivilegedTrigger
                ? new Admission(Rights.None)
                : Refuse(Trap.BusError);
        }
        return new Admission(always);
    }

    public bool IgnoreBusError(uint address)
    {
        var ignores = system.Faults.IgnoresBusErrorsAtNegativePriority && interrupts.HasNegativePriority;
        if (ignores)
        {
            system.Faults.Record(new Mishap(Trap.BusError, address), isEscalated: false);
        }
        return ignores;
    }

    public void Take(Mishap mishap)
    {
        Raise(mishap);
        TakePending();
    }

    public bool TakePending()
    {
        if (!interrupts.MayPreempt || IsReturning)
        {
            return false;
        }
        var returnCode = frames.Push(system.Faults.AlignsStack, out var mishap);
        if (mishap != null)
        {
            Raise(mishap.Value);
        }
        Enter(returnCode);
        return true;
    }

    public void Return()
    {
        var (exception, returnCode) = ((int)processor.Exception, processor.Pc | processor.Thumb);
        processor.SleepAfterReturn(false);
        if (!IsReturning)
        {
            Take(new Mishap(Trap.FetchViolation, processor.Pc));
            return;
        }
        var isValid = interrupts.IsActive(exception) && IsValid(returnCode);
        processor.FaultMask = exception == InterruptController.Nmi ? processor.FaultMask : 0;
        wiring.Complete(exception);
        core.State.ClearMonitor();
        processor.Pc = processor.LastBranch; // the place of a fault
        var mishap = isValid
            ? frames.Pop(returnCode, system.Faults.AlignsStack)
            : new Mishap(Trap.InvalidReturn, returnCode);
        if (mishap != null)
        {
            Raise(mishap.Value);
            Enter(returnCode);
            return;
        }
        watch.OnReturn();
        if (!TakePending())
        {
            processor.SleepAfterReturn(interrupts.SleepsOnExit && processor.Exception == 0);
        }
    }

    private static Admission Refuse(Trap trap) => new(Rights.None, trap);

    private bool Allows(uint address, uint sizeBytes, Rights wanted, bool isPrivileged)
    {
        var rights = system.Mpu.IsEnabled && !IsMpuBypassed
            ? system.Mpu.RightsOf(address, sizeBytes, isPrivileged)
            : Mpu.DefaultRights(address);
        return (rights & wanted) != 0;
    }

    // B1.5.8, "Integrity checks on exception return"
    private bool IsValid(uint returnCode) => (returnCode | StackFrames.WithoutFloats) switch
    {
        0xFFFFFFF1 => interrupts.Depth > 1,
        0xFFFFFFF9 or 0xFFFFFFFD => interrupts.Depth == 1 || system.Faults.AllowsThreadInHandler,
        _ => false,
    };

    // B1.5.4, "Priority escalation", and B1.5.15, "Unrecoverable exception cases"
    private void Raise(Mishap mishap)
    {
        var handler = InterruptController.HandlerOf(mishap.Trap);
        var isEscalated = !interrupts.WouldTake(handler);
        if (isEscalated || mishap.Trap != Trap.SupervisorCall)
        {
            system.Faults.Record(mishap, isEscalated);
            watch.OnFault(mishap);
        }
        if (isEscalated && interrupts.HasNegativePriority)
        {
            watch.OnLockup();
        }
        else
        {
            interrupts.Raise(isEscalated ? InterruptController.HardFault : handler);
        }
    }

    private void Enter(uint returnCode)
    {
        if (!watch.HasEndedRun && VectorOf(interrupts.Preempting) == null)
        {
            Raise(new Mishap(Trap.VectorError, processor.VectorTable + 4 * (uint)interrupts.Preempting));
        }
        if (watch.HasEndedRun || VectorOf(interrupts.Preempting) is not { } vector)
        {
            watch.OnLockup();
            return;
        }
        processor.SetException((uint)wiring.Acknowledge());
        processor.SelectStack(ofProcess: false);
        processor.Control &= ~Processor.FloatContext;
        (processor.Lr, processor.Pc, processor.LastBranch) = (returnCode, vector & ~1u, vector & ~1u);
        (processor.Thumb, processor.IfThen) = (vector & 1, 0);
        processor.EndWaiting();
        core.State.ClearMonitor();
    }

    private uint? VectorOf(int exception) =>
        core.Memory(processor.VectorTable + 4 * (uint)exception, 4) is { IsEmpty: false } bytes
            ? MemoryMarshal.Read<uint>(bytes)
            : null;
}
