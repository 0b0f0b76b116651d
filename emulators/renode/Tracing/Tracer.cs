using Testbed.Core;
using Testbed.Wire;

namespace Testbed.Tracing;

/// <summary>Carries out one node's calls of nodes/trace/trace.h. To its core they take no time.</summary>
public sealed class Tracer
{
    private const uint InstructionsInCall = 3; // as in nodes/platforms/nrf52840/trace.c

    private readonly RenodeCore core;
    private readonly Reporter reporter;
    private ObserverCore? observers; // null while nothing is recorded
    private bool hasTraced;          // since the boot

    public Tracer(Node node)
    {
        (core, reporter) = (node.Core, node.Reporter);
        node.WatchTracePorts(OnWrite);
        node.Stopped += OnStopped;
    }

    public void Start() => observers ??= new ObserverCore(core, reporter);

    private void OnWrite(uint address)
    {
        core.State.LeaveUncounted(InstructionsInCall);
        if (observers == null)
        {
            return;
        }
        hasTraced = true;
        if (address == DebugRegisters.NotePort)
        {
            observers.Note(core.Processor.R);
        }
        else if (observers.Run(core.Processor.R) is { } fault)
        {
            reporter.Fail(fault);
        }
    }

    private void OnStopped()
    {
        if (hasTraced)
        {
            hasTraced = false;
            observers!.ClearState();
            reporter.Send(new TraceBroken());
        }
    }
}
