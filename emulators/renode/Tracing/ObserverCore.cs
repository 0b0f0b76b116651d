using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using Testbed.Core;
using Testbed.Wire;

namespace Testbed.Tracing;

/// <summary>The node that an observer looks at.</summary>
public interface IObserved
{
    /// <summary>Empty unless all of the range lies in one memory.</summary>
    Span<byte> Memory(uint address, uint count);

    void Note(byte kind, ReadOnlySpan<byte> body);
}

/// <summary>
/// A second core, which runs the observers of all nodes with one image while their own cores stand still. It
/// has its own stack and translations, and borrows the pages of the node's memory. So nothing that it does
/// shows in the node's time, interrupts or stack, or in where its core ends a block.
/// </summary>
public sealed unsafe class ObserverCore : ICoreWiring, IExceptionUnit
{
    private const uint StackStart = 0x30100000, StackBytes = 0x8000, CodeGrainBytes = 0x10000;
    private const ushort Wfi = 0xBF30;
    private const uint HardFault = 3;
    private const ulong MostInstructions = 100_000_000;

    private static readonly Dictionary<byte[], ObserverCore> ByImage = [];

    private readonly RenodeCore core;
    private readonly byte* stack = (byte*)NativeMemory.AllocZeroed(StackBytes);
    private readonly uint end; // of the code, where an observer returns to
    private readonly HashSet<uint> borrowedPages = [];
    private IObserved observed = null!;
    private Fault? fault;

    private ObserverCore(byte[] image, string model)
    {
        core = new RenodeCore(this, model) { Exceptions = this };
        end = (uint)(image.Length + 1) & ~1u;
        core.AddMemory(0, (end / CodeGrainBytes + 2) * CodeGrainBytes);
        image.CopyTo(core.Memory(0, (uint)image.Length));
        MemoryMarshal.Write(core.Memory(end, sizeof(ushort)), Wfi);
        core.Reset(vectorTable: 0, reportsBlocks: false);
    }

    int ICoreWiring.Preempting => 0;
    bool ICoreWiring.SleepsOnExit => false;
    bool IExceptionUnit.TrapsDivisionByZero => false;
    bool IExceptionUnit.TrapsUnaligned => false;

    /// <summary>Call it between runs. Nodes with the same image must give the same array.</summary>
    public static ObserverCore Of(byte[] image, string model) =>
        ByImage.TryGetValue(image, out var made) ? made : ByImage[image] = new ObserverCore(image, model);

    /// <summary>`registers` are r0 to r3 of `trace_observe`. Null if the observer has returned.</summary>
    public Fault? Run(IObserved node, ReadOnlySpan<uint> registers)
    {
        if (node != observed)
        {
            foreach (var page in borrowedPages)
            {
                core.Tlb.Forget(page, page + 1);
            }
            borrowedPages.Clear();
        }
        (observed, fault) = (node, null);
        var processor = core.Processor;
        registers[..3].CopyTo(processor.R);
        (processor.Sp, processor.Lr, processor.Pc) = (StackStart + StackBytes, end | 1, registers[3] & ~1u);
        (processor.Thumb, processor.IfThen) = (1, 0);
        processor.EndWaiting();
        var last = core.State.Instructions + MostInstructions;
        while (fault == null && !processor.IsWaiting && core.State.Instructions < last)
        {
            if (core.ExecuteAside(MostInstructions) == CoreStop.Aborted)
            {
                Fail(FaultCause.Aborted, 0);
            }
        }
        if (core.Pc != end + sizeof(ushort))
        {
            Fail(FaultCause.Spinning, 0);
        }
        return fault;
    }

    uint ICoreWiring.Read(uint address)
    {
        Fail(FaultCause.BadAddress, address);
        return 0;
    }

    void ICoreWiring.Write(uint address, uint value, uint lanes)
    {
        var registers = core.Processor.R;
        if (address == DebugRegisters.NotePort)
        {
            observed.Note((byte)registers[0], Memory(registers[1], registers[2]));
        }
        else if (address != DebugRegisters.ObservePort) // what an observer calls is not observed in its turn
        {
            Fail(FaultCause.BadAddress, address);
        }
    }

    int ICoreWiring.Acknowledge() => 0;
    int ICoreWiring.OnPrimaskWritten() => 0;
    bool ICoreWiring.EnterBlock(uint address, uint instructions) => true;

    void ICoreWiring.Complete(int exception)
    {
    }

    void ICoreWiring.SetBasePriority(int value)
    {
    }

    Admission IExceptionUnit.Admit(uint address, uint sizeBytes, Rights wanted, bool isPrivileged)
    {
        if (address <= end)
        {
            return wanted == Rights.Write
                ? new(Rights.None, Rights.None, Trap.DataViolation)
                : new(Rights.Read | Rights.Execute, Rights.None);
        }
        if (wanted == Rights.Execute)
        {
            return new(Rights.None, Rights.None, Trap.FetchError);
        }
        var page = address & ~(Tlb.PageBytes - 1);
        fixed (byte* bytes = Memory(page, Tlb.PageBytes))
        {
            borrowedPages.Add(page);
            return new(Rights.Read | Rights.Write, Rights.None, BorrowedPage: (nint)bytes);
        }
    }

    bool IExceptionUnit.IgnoreBusError(uint address) => false;
    bool IExceptionUnit.TakePending() => false;
    void IExceptionUnit.Take(Mishap mishap) => Fail(FaultCause.Exception, HardFault);
    void IExceptionUnit.Return() => Fail(FaultCause.Exception, HardFault);

    private Span<byte> Memory(uint address, uint count) =>
        address - StackStart < StackBytes && count <= StackStart + StackBytes - address
            ? new Span<byte>(stack + (address - StackStart), (int)count)
            : observed.Memory(address, count);

    private void Fail(FaultCause cause, uint detail)
    {
        fault ??= new Fault(cause, detail, core.Pc, core.Lr);
        core.RequestReturn();
    }
}
