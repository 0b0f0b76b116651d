using System;
using Testbed.Core;
using Testbed.Wire;

namespace Testbed.Tracing;

/// <summary>
/// A node's second core, which runs its observers while the first stands still. It has memory for its stack
/// and their state, and works on the node's for the rest. So nothing that it does shows in the node's time,
/// interrupts or stack.
/// </summary>
public sealed class ObserverCore : ICoreWiring, IExceptionUnit
{
    // .trace_state in nodes/platforms/nrf52840/nrf52840.ld. The stack lies below it.
    private const uint StateStart = 0x30000000, StateBytes = 0x8000, StackBytes = 0x8000;
    private const uint FirstRam = 0x20000000, ReturnCode = 0xFFFFFFFF;
    private const uint HardFault = 3;
    private const ulong MostInstructions = 100_000_000;

    private readonly RenodeCore core;
    private readonly Reporter reporter;
    private Fault? fault;
    private bool hasReturned;

    public ObserverCore(RenodeCore observed, Reporter reporter)
    {
        (core, this.reporter) = (new RenodeCore(this, observed.Model) { Exceptions = this }, reporter);
        core.AddMemory(StateStart - StackBytes, StackBytes + StateBytes);
        core.BorrowMemories(observed);
        core.Reset(vectorTable: null, reportsInstructions: false);
    }

    bool ICoreWiring.SleepsOnExit => false;
    bool IExceptionUnit.TrapsDivisionByZero => false;
    bool IExceptionUnit.TrapsUnaligned => false;

    /// <summary>`registers` are r0 to r3 of `trace_observe`. Null if the observer has returned.</summary>
    public Fault? Run(ReadOnlySpan<uint> registers)
    {
        (fault, hasReturned) = (null, false);
        var processor = core.Processor;
        (processor.R[0], processor.R[1], processor.R[2]) = (registers[0], registers[1], registers[2]);
        (processor.Sp, processor.Lr, processor.Pc) = (StateStart, ReturnCode, registers[3] & ~1u);
        (processor.Thumb, processor.IfThen) = (1, 0);
        var stop = core.Execute(MostInstructions);
        if (!hasReturned)
        {
            Fail(stop == CoreStop.Aborted ? FaultCause.Aborted : FaultCause.Spinning, 0);
        }
        return fault;
    }

    /// <summary>`registers` are r0 to r2 of `trace_note`, on either core.</summary>
    public void Note(ReadOnlySpan<uint> registers) =>
        reporter.Send(new Noted((byte)registers[0]), core.Memory(registers[1], registers[2]));

    public void ClearState() => core.Memory(StateStart, StateBytes).Clear();

    uint ICoreWiring.Read(uint address)
    {
        Fail(FaultCause.BadAddress, address);
        return 0;
    }

    void ICoreWiring.Write(uint address, uint value, uint lanes)
    {
        if (address == DebugRegisters.NotePort)
        {
            Note(core.Processor.R);
        }
        else if (address != DebugRegisters.ObservePort) // what an observer calls is not observed in its turn
        {
            Fail(FaultCause.BadAddress, address);
        }
    }

    int ICoreWiring.Acknowledge() => 0;

    void ICoreWiring.EnterInstruction(uint address)
    {
    }

    void ICoreWiring.Complete(int exception)
    {
    }

    void ICoreWiring.SetBasePriority(int value)
    {
    }

    Admission IExceptionUnit.Admit(uint address, uint sizeBytes, Rights wanted, bool isPrivileged) =>
        (address < FirstRam ? Rights.Read | Rights.Execute : Rights.Read | Rights.Write) is var rights &&
        (rights & wanted) != 0
            ? new(rights)
            : new(Rights.None, Trap.DataViolation);

    bool IExceptionUnit.IgnoreBusError(uint address) => false;
    bool IExceptionUnit.TakePending() => false;
    void IExceptionUnit.Take(Mishap mishap) => Fail(FaultCause.Exception, HardFault);

    void IExceptionUnit.Return()
    {
        hasReturned = true;
        core.RequestReturn();
    }

    private void Fail(FaultCause cause, uint detail)
    {
        fault ??= new Fault(cause, detail, core.Pc, core.Lr);
        core.RequestReturn();
    }
}
