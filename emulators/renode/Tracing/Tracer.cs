using System;
using Testbed.Core;
using Testbed.Wire;

namespace Testbed.Tracing;

/// <summary>Carries out one node's calls of nodes/trace/trace.h. To its core they take no time.</summary>
public sealed class Tracer : IObserved
{
    // .trace_state in nodes/platforms/nrf52840/nrf52840.ld
    private const uint StateStart = 0x30000000, StateBytes = 0x8000;

    private readonly RenodeCore core;
    private readonly Reporter reporter;
    private readonly byte[] state = GC.AllocateArray<byte>((int)StateBytes, pinned: true);
    private bool hasTraced; // since the boot

    public Tracer(Node node)
    {
        (core, reporter) = (node.Core, node.Reporter);
        node.WatchTracePorts(OnWrite);
        node.Stopped += OnStopped;
    }

    /// <summary>Null while nothing is recorded.</summary>
    public ObserverCore? Observers { get; set; }

    public Span<byte> Memory(uint address, uint count) =>
        address - StateStart < StateBytes && count <= StateStart + StateBytes - address
            ? state.AsSpan((int)(address - StateStart), (int)count)
            : core.Memory(address, count);

    public void Note(byte kind, ReadOnlySpan<byte> body) => reporter.Send(new Noted(kind), body);

    private void OnWrite(uint address)
    {
        core.State.LeaveBlockUncounted(); // it is all of the function that was called
        if (Observers == null)
        {
            return;
        }
        hasTraced = true;
        var registers = core.Processor.R;
        if (address == DebugRegisters.NotePort)
        {
            Note((byte)registers[0], Memory(registers[1], registers[2]));
        }
        else if (Observers.Run(this, registers) is { } fault)
        {
            reporter.Fail(fault);
        }
    }

    private void OnStopped()
    {
        if (hasTraced)
        {
            hasTraced = false;
            Array.Clear(state);
            reporter.Send(new TraceBroken());
        }
    }
}
