using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using Testbed.Wire;

namespace Testbed.Core;

/// <summary>
/// Follows what an image's handler makes of a fault. One that it deals with is reported, and the run goes on.
/// If the node cannot get past it, the run ends with the first fault, whatever followed from that.
/// </summary>
public sealed class FaultWatch
{
    private const ulong FirstLookNs = 100_000, LongestBetweenLooksNs = 10_000_000, WarnsAfterNs = 1_000_000;

    // What a handler has handed to a UART's DMA gets out first: 230 bytes, at 115200 baud.
    private const ulong DrainNs = 20_000_000;

    private const uint MostRetries = 100, MostResetsAtOnePlace = 3, MostResets = 10, MostReports = 100;

    private readonly RenodeCore core;
    private readonly NodeTime time;
    private readonly InterruptController interrupts;
    private readonly Reporter reporter;
    private readonly ulong limitNs;
    private readonly bool endsAtOnce;
    private readonly Alarm nextLook;
    private readonly Dictionary<(Trap, uint Pc), uint> counts = [];
    private readonly List<(Trap, uint Pc)> resets = []; // what has ended each of the last boots
    private CoreFault? open;
    private ulong openedNs, quietSinceNs, accessesAtFault, accessesAtLook;
    private (uint Pc, ulong Instructions) lastReturn;
    private uint retries;
    private bool hasWarned;
    private uint[] registers = [];
    private byte[]? memory;

    /// <summary>The built-in firmware has no handlers, so its faults end the run at once.</summary>
    public FaultWatch(
        RenodeCore core, NodeTime time, InterruptController interrupts, Reporter reporter, AddNode settings)
    {
        (this.core, this.time, this.interrupts, this.reporter) = (core, time, interrupts, reporter);
        (limitNs, endsAtOnce, nextLook) = (settings.BusyLimitNs, settings.MustSleep, time.NewAlarm(Look));
    }

    public bool HasEndedRun => reporter.HasFailed;

    public void OnFault(Mishap mishap)
    {
        if (open != null)
        {
            return;
        }
        var processor = core.Processor;
        var isAstray = mishap.Trap == Trap.InvalidState && processor.Thumb == 0;
        var pc = isAstray ? processor.LastBranch : processor.Pc;
        var isRetry = processor.Pc == lastReturn.Pc && core.State.Instructions - lastReturn.Instructions <= 1;
        retries = isRetry ? retries + 1 : 0;
        ref var count = ref CollectionsMarshal.GetValueRefOrAddDefault(counts, (mishap.Trap, pc), out _);
        count += isRetry ? 0 : 1u;
        open = new CoreFault(mishap.Trap, Aftermath.None, mishap.Address, pc, processor.Lr, count, 0);
        (openedNs, hasWarned, registers) = (time.NowNs, false, []);
        (quietSinceNs, accessesAtFault, accessesAtLook) = (openedNs, core.BusAccesses, core.BusAccesses);
        nextLook.Set(openedNs + Math.Min(FirstLookNs, limitNs));
        if (endsAtOnce || retries == MostRetries)
        {
            End(endsAtOnce ? Aftermath.None : Aftermath.Retries);
        }
    }

    public void OnLockup() => End(Aftermath.Lockup);

    /// <summary>From any exception.</summary>
    public void OnReturn()
    {
        if (open != null && !interrupts.HasFault)
        {
            if (retries == 0)
            {
                Warn(Aftermath.Returned);
            }
            (open, lastReturn) = (null, (core.Pc, core.State.Instructions));
            nextLook.Cancel();
        }
    }

    /// <summary>Comes before the core is reset.</summary>
    public void OnBoot(ResetCause cause)
    {
        if (open is { } fault && cause is ResetCause.Software or ResetCause.Watchdog)
        {
            resets.Add((fault.Trap, fault.Pc));
            var here = resets.FindAll(place => place == resets[^1]).Count;
            if (here == MostResetsAtOnePlace || resets.Count == MostResets)
            {
                open = fault with { Count = (uint)resets.Count };
                End(Aftermath.ResetsAgain);
            }
            Warn(Aftermath.Reset);
        }
        else
        {
            Warn(Aftermath.InHandler);
            resets.Clear();
        }
        (open, lastReturn) = (null, default);
    }

    private void Warn(Aftermath aftermath)
    {
        if (open is { Count: <= MostReports } fault && !HasEndedRun)
        {
            reporter.Send(fault with { Aftermath = aftermath, AgoNs = time.NowNs - openedNs });
        }
    }

    private void End(Aftermath aftermath)
    {
        if (open is not { } fault)
        {
            return;
        }
        fault = fault with { Aftermath = aftermath, AgoNs = Math.Max(time.NowNs, openedNs) - openedNs };
        var (cause, detail) = fault.Trap switch
        {
            Trap.BusError => (FaultCause.BadAddress, fault.Address),
            Trap.FetchError => (FaultCause.Aborted, fault.Address),
            Trap.SupervisorCall => (FaultCause.Exception, (uint)InterruptController.HardFault),
            _ => (FaultCause.Exception, (uint)InterruptController.HandlerOf(fault.Trap)),
        };
        reporter.Fail(new Fault(cause, detail, fault.Pc, fault.Lr), MemoryMarshal.AsBytes([fault]));
    }

    private void Look()
    {
        var nowNs = time.NowNs;
        if (core.BusAccesses != accessesAtLook)
        {
            (accessesAtLook, quietSinceNs, registers) = (core.BusAccesses, nowNs, []);
        }
        var hasDrained = accessesAtLook == accessesAtFault || nowNs - quietSinceNs >= DrainNs;
        var isInHandler = InterruptController.IsFault((int)core.Processor.Exception);
        if (hasDrained && isInHandler && (IsInEmptyLoop() || StandsStill()))
        {
            End(Aftermath.Loops);
        }
        else if (nowNs - openedNs >= limitNs)
        {
            End(Aftermath.InHandler);
        }
        else
        {
            if (!hasWarned && nowNs - openedNs >= WarnsAfterNs)
            {
                hasWarned = true;
                Warn(Aftermath.InHandler);
            }
            var pauseNs = Math.Min(nowNs - openedNs, LongestBetweenLooksNs);
            nextLook.Set(Math.Min(nowNs + pauseNs, openedNs + limitNs));
        }
    }

    // Nothing but hints such as NOP and WFI, barriers, CPSID and plain branches.
    private bool IsInEmptyLoop()
    {
        const int mostInstructions = 16;
        var seen = new HashSet<uint>();
        var pc = core.Pc;
        while (seen.Count < mostInstructions && seen.Add(pc))
        {
            switch (core.HalfWordAt(pc))
            {
                case var code when (code & 0xFF0F) == 0xBF00 || (code & 0xFFFC) == 0xB670:
                    pc += 2;
                    break;
                case 0xF3BF:
                    pc += 4;
                    break;
                case var code when code >> 11 == 0x1C:
                    pc += (uint)(4 + (code << 21 >> 20));
                    break;
                default:
                    return false;
            }
        }
        return seen.Contains(pc);
    }

    // It runs, and three looks in a row have found the same.
    private bool StandsStill()
    {
        var present = core.Processor.R[..15];
        if (core.Processor.IsWaiting || !present.SequenceEqual(registers))
        {
            (registers, memory) = (present.ToArray(), null);
            return false;
        }
        var before = memory;
        memory = core.SaveMemory();
        return memory.AsSpan().SequenceEqual(before);
    }
}
