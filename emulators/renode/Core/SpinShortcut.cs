using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using Testbed.Core.Loops;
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
///
/// It also keeps the trace from which `Parking` proves longer loops. Models tell more for that with `Counts`,
/// `Sets`, `Renews` and `Latches`.
/// </summary>
public sealed class SpinShortcut
{
    private const int MostAccessesInRound = 32;

    private readonly NodeTime time;
    private readonly RenodeCore running;
    private readonly TlibState core;
    private readonly Notices notices;
    private readonly byte[] registers = new byte[TlibState.RegisterBytes];
    private readonly List<(NoticeCause, uint)> noticedInRound = [];
    private readonly Dictionary<uint, (Counting Counting, ulong AtNs)> latches = [];
    private (uint Pc, ulong Call) place, lastLoop;
    private ulong instructions, roundSteadyUntilNs, accessSteadyUntilNs;
    private ulong seenAddresses; // of the latest repeatable accesses, hashed to one bit each
    private uint result;
    private int accessesLeft, mostAccesses = 1;
    private bool looksLikeLoop, hasKeptRegisters, hasKeptRam, hasLatches;

    // The access under way, as far as its model has described it, while the trace is kept.
    private RepeatableAccess access;
    private bool isInAccess, isDisturbing, isSetting, isRenewing;

    public SpinShortcut(NodeTime time, RenodeCore running, Notices notices)
    {
        (this.time, this.running, core, this.notices) = (time, running, running.State, notices);
        notices.Added += OnNotice;
    }

    /// <summary>Off for whoever must see every instruction run.</summary>
    public bool IsOn { get; set; } = Environment.GetEnvironmentVariable("TESTBED_RUN_SPINS") == null;

    /// <summary>False for firmware that sleeps when it has nothing to do.</summary>
    public bool MayPoll { get; init; }

    /// <summary>Whether the trace is kept in this slice.</summary>
    public bool FollowsLoops { get; private set; }

    public AccessTrace Trace { get; } = new();

    /// <summary>With a trace that long, the core may well be back in its loop, and returns.</summary>
    public int? ReturnsAfterAccesses { get; set; }

    public bool WasDeclaredSteady { get; private set; }

    /// <summary>Until then, this access again would give the same, and change nothing more.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Steady(ulong untilNs)
    {
        WasDeclaredSteady = true;
        accessSteadyUntilNs = Math.Min(accessSteadyUntilNs, untilNs);
    }

    /// <summary>Something has changed that a later access may show, as when a read empties a FIFO.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Disturb()
    {
        (accessesLeft, isDisturbing) = (0, true);
        if (!isInAccess)
        {
            ClearTrace();
        }
    }

    /// <summary>This read gives a count and does nothing else.</summary>
    public void Counts(Counting counting)
    {
        if (FollowsLoops)
        {
            (access.Counting, access.CountedNs) = (counting, time.UnnoticedNowNs);
        }
    }

    /// <summary>This write gives some bits a value, and what they held before leaves no trace.</summary>
    public void Sets() => isSetting = true;

    /// <summary>This write puts off an alarm, and when it was last made is all that counts.</summary>
    public void Renews() => isRenewing = true;

    /// <summary>If the core itself writes to `task`, that renews the count which `register` shows.</summary>
    public void Latches(uint task, uint register, Counting counting)
    {
        if (isInAccess && access.Address == task)
        {
            (isRenewing, hasLatches, latches[register]) = (true, true, (counting, time.UnnoticedNowNs));
        }
    }

    /// <summary>Before anything that could tell, the alarms with slack have their turn.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void CatchUp()
    {
        if (time.FirePassedAlarms())
        {
            Disturb();
        }
    }

    /// <summary>Alarms and the air may have had their turn.</summary>
    public void BeginRun() => accessesLeft = 0;

    /// <summary>Most cores that have only just woken are asleep again before any proof.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void BeginSlice(bool hasJustWoken) => FollowsLoops = !hasJustWoken && IsOn && MayPoll;

    public void OnSleep()
    {
        (ReturnsAfterAccesses, looksLikeLoop, seenAddresses) = (null, false, 0);
        ClearTrace();
    }

    public void OnExceptionReturn()
    {
        Disturb();
        if (ReturnsAfterAccesses == 0)
        {
            running.RequestReturn();
        }
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void BeginAccess(uint address)
    {
        (WasDeclaredSteady, accessSteadyUntilNs, time.WasRead) = (false, Protocol.NeverNs, false);
        if (FollowsLoops)
        {
            BeginRecord(address);
        }
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void EndAccess(uint address, bool isWrite, uint value, bool letsInterruptIn = false)
    {
        if (FollowsLoops)
        {
            Record(isWrite, value, letsInterruptIn);
        }
        var bit = 1UL << (int)(address >> 2 ^ address >> 12);
        if (!WasDeclaredSteady && (isWrite || time.WasRead))
        {
            (accessesLeft, mostAccesses, looksLikeLoop, seenAddresses) = (0, 1, false, 0);
        }
        else if ((accessesLeft > 0 || (seenAddresses & bit) != 0) && IsOn)
        {
            FollowRound(value);
        }
        else
        {
            seenAddresses |= bit;
        }
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private void ClearTrace()
    {
        Trace.Clear();
        if (hasLatches)
        {
            hasLatches = false;
            latches.Clear();
        }
    }

    private void BeginRecord(uint address)
    {
        access = new() { Address = address };
        (isInAccess, isDisturbing, isSetting, isRenewing) = (true, false, false, false);
        time.BeginAccess();
    }

    private void Record(bool isWrite, uint value, bool letsInterruptIn)
    {
        isInAccess = false;
        var counts = access.Counting.Clock != null;
        var isSteady = counts || isSetting || WasDeclaredSteady || !(isWrite || time.WasRead);
        if (time.WasEventful || letsInterruptIn || !(isRenewing || (isSteady && !isDisturbing)))
        {
            ClearTrace();
            return;
        }
        if (hasLatches && !isWrite && latches.TryGetValue(access.Address, out var latch))
        {
            (access.Counting, access.CountedNs) = latch;
        }
        // An alarm that the loop sets or moves would cut the slice in which it falls.
        var alarmNs = isRenewing ? time.NextAlarmNs : time.SoonestSetNs;
        access.UntilNs = Math.Min(
            counts || isRenewing ? Protocol.NeverNs : accessSteadyUntilNs,
            Math.Max(alarmNs, Protocol.LookaheadNs) - Protocol.LookaheadNs);
        (access.Pc, access.Word, access.IsWrite) = (running.Pc, value, isWrite);
        Trace.Add() = access;
        if (Trace.Count == ReturnsAfterAccesses)
        {
            running.RequestReturn();
        }
    }

    // A round begins at one access. If the core is not soon back there, a later access has its turn, and for
    // twice as long (Brent's search for a cycle). Registers and RAM are copied only once it has come back.
    private void FollowRound(uint value)
    {
        roundSteadyUntilNs = Math.Min(roundSteadyUntilNs, accessSteadyUntilNs);
        var here = (core.Place, core.Call);
        var isBack = accessesLeft > 0 && here == place;
        if (accessesLeft > 0 && !isBack)
        {
            if (--accessesLeft > 0)
            {
                return;
            }
            (mostAccesses, looksLikeLoop) = (Math.Min(2 * mostAccesses, MostAccessesInRound), false);
        }
        if (isBack && hasKeptRegisters && value == result && core.HasRegisters(registers))
        {
            looksLikeLoop = true;
            if (hasKeptRam && core.HasKeptRam())
            {
                lastLoop = here;
                SkipRounds();
                return;
            }
        }
        (place, result, hasKeptRam) = (here, value, looksLikeLoop || here == lastLoop);
        hasKeptRegisters = isBack || hasKeptRam;
        if (hasKeptRegisters)
        {
            core.SaveRegisters(registers);
        }
        if (hasKeptRam)
        {
            core.KeepRam();
        }
        BeginRound();
    }

    private void OnNotice(NoticeCause cause, uint address)
    {
        isDisturbing |= access.Notice != null;
        access.Notice = (cause, address);
        if (accessesLeft > 0)
        {
            noticedInRound.Add((cause, address));
        }
    }

    private void BeginRound()
    {
        (instructions, roundSteadyUntilNs) = (core.Instructions, Protocol.NeverNs);
        accessesLeft = mostAccesses;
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
