using System;
using System.Runtime.CompilerServices;
using Testbed.Wire;

namespace Testbed.Core;

/// <summary>Tells a core that hangs from one that is only busy, or that polls and never sleeps.</summary>
public sealed class HangWatch(
    RenodeCore core, InterruptController interrupts, Reporter reporter, ProbeInputs inputs, ulong limitNs,
    bool mustSleep)
{
    private const ulong SecondNs = 1_000_000_000;
    private const uint MostResetsInSecond = 100; // each makes Renode translate all code anew

    private record struct Wait(uint Address, ulong SinceNs, ulong LatestNs);

    // One for each depth of interrupts, so that a tick's handler does not hide the wait beneath it.
    private readonly Wait[] waits = new Wait[ExceptionSet.Capacity];
    private readonly byte[] registers = new byte[TlibState.RegisterBytes];
    private byte[]? memory;
    private ulong sliceNs, quietSinceNs, resetsSinceNs;
    private uint resets;
    private bool registersCameBack, hasWaited;

    private ref Wait PresentWait => ref waits[interrupts.Depth];

    public void BeginSlice(ulong startNs) => sliceNs = startNs;

    public void Reset(ulong nowNs)
    {
        Array.Clear(waits);
        EndQuiet(nowNs);
    }

    public void OnOwnReset(ulong nowNs)
    {
        (resets, resetsSinceNs) = nowNs - resetsSinceNs < SecondNs ? (resets + 1, resetsSinceNs) : (1, nowNs);
        if (resets == MostResetsInSecond)
        {
            reporter.Fail(FaultCause.ResetLoop, resets);
        }
    }

    public void OnWake(ulong nowNs) => EndWait(nowNs);
    public void OnProgress() => EndWait(sliceNs);

    /// <summary>One that gets a waiting loop no further: a read, or feeding the watchdog.</summary>
    public void OnIdleAccess() => EndQuiet(sliceNs);

    public void OnUnmodelledRead(uint address)
    {
        hasWaited = true;
        PresentWait = new Wait(address, PresentWait.Address == 0 ? sliceNs : PresentWait.SinceNs, sliceNs);
        EndQuiet(sliceNs);
    }

    /// <summary>The unmodelled register on which the core has waited for that long, or 0.</summary>
    public uint AwaitedFor(ulong durationNs) =>
        PresentWait.LatestNs - PresentWait.SinceNs > durationNs ? PresentWait.Address : 0;

    /// <summary>Until then, `Judge` has nothing to do in a loop that goes on as it is.</summary>
    public ulong CalmUntilNs(bool usesBus, bool readsUnmodelled)
    {
        if (usesBus)
        {
            var waits = readsUnmodelled && PresentWait.Address != 0;
            return waits ? PresentWait.SinceNs + limitNs : Protocol.NeverNs;
        }
        return quietSinceNs + (memory == null ? limitNs / 2 : registersCameBack ? limitNs : 0);
    }

    /// <summary>Until then, `Judge` does not look at a core that only computes.</summary>
    public ulong BlindUntilNs(ulong wokeNs) =>
        Math.Min(CalmUntilNs(false, false), mustSleep ? wokeNs + limitNs : Protocol.NeverNs);

    public void Judge(ulong wokeNs, ulong nowNs)
    {
        if (nowNs - wokeNs <= limitNs / 2)
        {
            return;
        }
        if (AwaitedFor(limitNs) != 0 || (mustSleep && nowNs - wokeNs > limitNs) || IsStuck(nowNs))
        {
            reporter.Fail(FaultCause.Spinning, AwaitedFor(limitNs / 2));
        }
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private void EndWait(ulong nowNs)
    {
        if (hasWaited)
        {
            PresentWait = default;
        }
        EndQuiet(nowNs);
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private void EndQuiet(ulong nowNs) => (quietSinceNs, memory) = (nowNs, null);

    // No interrupt and no peripheral all along, and through the second half the same state again and again.
    private bool IsStuck(ulong nowNs)
    {
        if (nowNs - quietSinceNs <= limitNs / 2)
        {
            return false;
        }
        if (memory == null)
        {
            (memory, registersCameBack) = (core.SaveMemory(), false);
            core.State.SaveRegisters(registers);
            return false;
        }
        registersCameBack |= core.State.HasRegisters(registers);
        if (nowNs - quietSinceNs <= limitNs)
        {
            return false;
        }
        var isStuck = registersCameBack && memory.AsSpan().SequenceEqual(core.SaveMemory());
        EndQuiet(nowNs);
        return isStuck && !inputs.ArePolled;
    }
}
