using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;
using Testbed.Wire;

namespace Testbed.Core;

/// <summary>
/// Breakpoints and single steps that leave a run as it would have been.
///
/// A register's time and the moment of an interrupt depend on where tlib ends its blocks, so no block may be
/// split. The core therefore waits at the start of a block while a twin steps through it for the debugger.
/// Afterwards the core runs the block whole, and is given the answers that the twin got from the bus.
/// </summary>
public sealed class Debugger(
    Func<Resume> awaitResume, RenodeCore core, NodeTime time, InterruptController interrupts,
    Reporter reporter)
{
    private const int ShownRegisters = 17, Pc = 15, Anywhere = int.MaxValue, Nowhere = -1;

    private readonly RenodeCore twin = core.ShareFlashWith(core.NewTwin());
    private readonly HashSet<uint> breakpoints = [];
    private readonly Dictionary<uint, byte[]> watched = [];
    private readonly Queue<(uint Value, byte[] Memory, bool IsRefused)> accesses = new();
    private int haltDepth = Nowhere; // a step runs through any interrupt that is nested deeper
    private uint haltedAt, changedAddress;
    private bool wasAltered;

    public bool IsPreviewing { get; private set; }
    public bool HoldsBus => IsPreviewing || accesses.Count > 0;

    public void Receive(Kind kind, ReadOnlySpan<byte> body)
    {
        switch (kind)
        {
            case Kind.SetTrap:
                SetTrap(Link.Read<SetTrap>(body, out _));
                break;
            case Kind.Halt:
                haltDepth = Anywhere;
                break;
            case Kind.Poke:
                var address = Link.Read<Poke>(body, out var data).Address;
                data.CopyTo(core.Memory(address, (uint)data.Length));
                _ = ChangedAddress(); // the debugger's own write sets off no watch
                wasAltered = true;
                break;
            case Kind.SetRegister:
                var register = Link.Read<SetRegister>(body, out _);
                twin[register.Place] = register.Value;
                wasAltered = true;
                break;
        }
    }

    /// <summary>False if the core must not run the block, but go on from where the twin is.</summary>
    public bool EnterBlock(uint address, uint instructions)
    {
        changedAddress = watched.Count > 0 ? ChangedAddress() : 0;
        if (changedAddress == 0 && !IsStepping && !HasBreakpointNear(address, instructions))
        {
            return true;
        }
        var before = core.SaveMemory();
        twin.TakeRegisters(core);
        twin[Pc] = address;
        IsPreviewing = true;
        for (var done = 1; ; done++)
        {
            HaltIfDue();
            time.PreviewedInstructions = (uint)done - 1;
            // Only a block's last instruction can branch, sleep or touch the interrupt masks.
            if (wasAltered || done == instructions)
            {
                break;
            }
            twin.RestoreMemory(core.SaveMemory());
            twin.Execute(1);
            core.RestoreMemory(twin.SaveMemory());
            if (twin.HasUntakenFault)
            {
                break;
            }
        }
        (IsPreviewing, time.PreviewedInstructions) = (false, 0);
        if (wasAltered)
        {
            accesses.Clear();
            return false;
        }
        core.RestoreMemory(before);
        return true;
    }

    public void LeaveCore()
    {
        if (wasAltered)
        {
            wasAltered = false;
            core.TakeRegisters(twin);
            core.ForgetTranslations();
        }
    }

    public uint Access(Func<uint> access)
    {
        if (!IsPreviewing)
        {
            (var recorded, var memory, core.IsAccessRefused) = accesses.Dequeue();
            core.RestoreMemory(memory); // with what DMA did
            return recorded;
        }
        core.RestoreMemory(twin.SaveMemory());
        var value = access();
        var after = core.SaveMemory();
        twin.RestoreMemory(after);
        accesses.Enqueue((value, after, core.IsAccessRefused));
        return value;
    }

    private bool IsStepping => interrupts.Depth <= haltDepth;

    private bool HasBreakpointNear(uint address, uint instructions)
    {
        foreach (var breakpoint in breakpoints)
        {
            if (breakpoint - address < 4 * instructions)
            {
                return true;
            }
        }
        return false;
    }

    private void HaltIfDue()
    {
        var isAgain = twin.Pc == haltedAt;
        haltedAt = 0;
        if (isAgain || (changedAddress == 0 && !IsStepping && !breakpoints.Contains(twin.Pc)))
        {
            return;
        }
        var registers = Enumerable.Range(0, ShownRegisters).Select(place => twin[place]).ToArray();
        reporter.Send(new Halted(changedAddress), MemoryMarshal.AsBytes(registers.AsSpan()));
        changedAddress = 0;
        haltDepth = awaitResume().ForOneInstruction ? interrupts.Depth : Nowhere;
        haltedAt = wasAltered ? twin.Pc : 0;
    }

    private void SetTrap(SetTrap trap)
    {
        _ = (trap.WatchedBytes, trap.IsSet) switch
        {
            (0, true) => breakpoints.Add(trap.Address),
            (0, false) => breakpoints.Remove(trap.Address),
            (_, true) => watched.TryAdd(trap.Address, core.Memory(trap.Address, trap.WatchedBytes).ToArray()),
            (_, false) => watched.Remove(trap.Address),
        };
    }

    private uint ChangedAddress()
    {
        foreach (var (address, known) in watched)
        {
            var present = core.Memory(address, (uint)known.Length);
            if (!present.SequenceEqual(known))
            {
                present.CopyTo(known);
                return address;
            }
        }
        return 0;
    }
}
