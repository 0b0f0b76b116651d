using System;
using System.Collections.Generic;
using Testbed.Wire;

namespace Testbed.Core;

/// <summary>
/// Counts the rounds of a polling loop as run, without running them.
///
/// When the core is back at a bus access with the same registers and RAM, and every access between would
/// give the same again, the next rounds must be the same too. They are skipped up to the end of the slice,
/// or until one of those accesses may give something else.
///
/// A read counts as repeatable unless its model looks at the time, and a write does not. Models say
/// otherwise with `Steady` and `Disturb`.
/// </summary>
public sealed class SpinShortcut
{
    private const int MostAccessesInRound = 32;

    private readonly NodeTime time;
    private readonly TlibState core;
    private readonly Notices notices;
    private readonly byte[] registers = new byte[TlibState.RegisterBytes];
    private readonly List<(NoticeCause, uint)> noticedInRound = [];
    private (nint, uint) place;
    private ulong call, instructions, roundSteadyUntilNs, accessSteadyUntilNs;
    private uint result;
    private int accessesLeft;
    private bool looksLikeLoop, hasKeptRam;

    public SpinShortcut(NodeTime time, TlibState core, Notices notices)
    {
        (this.time, this.core, this.notices) = (time, core, notices);
        notices.Added += OnNotice;
    }

    /// <summary>Off for whoever must see every block of code run.</summary>
    public bool IsOn { get; set; } = Environment.GetEnvironmentVariable("TESTBED_RUN_SPINS") == null;

    public bool WasDeclaredSteady { get; private set; }

    /// <summary>Until then, this access again would give the same, and change nothing more.</summary>
    public void Steady(ulong untilNs)
    {
        WasDeclaredSteady = true;
        accessSteadyUntilNs = Math.Min(accessSteadyUntilNs, untilNs);
    }

    /// <summary>Something has changed that a later access may show, as when a read empties a FIFO.</summary>
    public void Disturb() => accessesLeft = 0;

    public void BeginAccess() =>
        (WasDeclaredSteady, time.WasRead, accessSteadyUntilNs) = (false, false, Protocol.NeverNs);

    public void EndAccess(bool isWrite, uint value)
    {
        if (!IsOn || (!WasDeclaredSteady && (isWrite || time.WasRead)))
        {
            (accessesLeft, looksLikeLoop) = (0, false);
            return;
        }
        roundSteadyUntilNs = Math.Min(roundSteadyUntilNs, accessSteadyUntilNs);
        if (accessesLeft > 0)
        {
            if (core.Place != place || core.Call != call)
            {
                accessesLeft--;
                return;
            }
            if (value == result && core.HasRegisters(registers))
            {
                looksLikeLoop = true;
                if (hasKeptRam && core.HasKeptRam())
                {
                    SkipRounds();
                    return;
                }
            }
        }
        (place, call, result, hasKeptRam) = (core.Place, core.Call, value, looksLikeLoop);
        core.SaveRegisters(registers);
        if (hasKeptRam)
        {
            core.KeepRam();
        }
        BeginRound();
    }

    private void OnNotice(NoticeCause cause, uint address)
    {
        if (accessesLeft > 0)
        {
            noticedInRound.Add((cause, address));
        }
    }

    private void BeginRound()
    {
        (instructions, roundSteadyUntilNs, accessesLeft) =
            (core.Instructions, Protocol.NeverNs, MostAccessesInRound);
        noticedInRound.Clear();
    }

    private void SkipRounds()
    {
        var length = core.Instructions - instructions;
        if (length == 0) // one instruction that makes several accesses
        {
            return;
        }
        var rounds = Math.Min(core.InstructionsLeft, time.InstructionsBefore(roundSteadyUntilNs)) / length;
        core.CountAsRun((uint)(rounds * length));
        foreach (var (cause, address) in noticedInRound)
        {
            notices.Repeat(cause, address, rounds);
        }
        BeginRound();
    }
}
