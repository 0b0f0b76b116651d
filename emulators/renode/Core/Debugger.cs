using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using Testbed.Wire;

namespace Testbed.Core;

/// <summary>
/// Breakpoints, watches and single steps. It looks at the core before each instruction, which leaves a run
/// as it would have been.
/// </summary>
public sealed class Debugger(
    Func<Resume> awaitResume, RenodeCore core, InterruptController interrupts, Reporter reporter)
{
    private const int Sp = 13, Pc = 15, Xpsr = 16, Anywhere = int.MaxValue, Nowhere = -1;

    private readonly Processor processor = core.Processor;
    private readonly HashSet<uint> breakpoints = [];
    private readonly Dictionary<uint, byte[]> watched = [];
    private int haltDepth = Nowhere; // a step runs through any interrupt that is nested deeper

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
                core.ForgetTranslations(address, (uint)data.Length);
                _ = ChangedAddress(); // the debugger's own write sets off no watch
                break;
            case Kind.SetRegister:
                var register = Link.Read<SetRegister>(body, out _);
                SetRegister(register.Place, register.Value);
                break;
        }
    }

    public void EnterInstruction(uint address)
    {
        var changedAddress = watched.Count > 0 ? ChangedAddress() : 0;
        if (changedAddress != 0 || interrupts.Depth <= haltDepth || breakpoints.Contains(address))
        {
            uint[] registers = [.. processor.R, processor.Xpsr];
            reporter.Send(new Halted(changedAddress), MemoryMarshal.AsBytes(registers.AsSpan()));
            haltDepth = awaitResume().ForOneInstruction ? interrupts.Depth : Nowhere;
        }
    }

    private void SetRegister(int place, uint value)
    {
        if (place == Xpsr)
        {
            processor.Xpsr = value;
        }
        else
        {
            processor.R[place] = value & (place == Sp ? ~3u : place == Pc ? ~1u : ~0u);
        }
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
