using System;
using Testbed.Core.Loops;
using Testbed.Wire;

namespace Testbed.Core;

/// <summary>
/// Where a node is in the air's time. Its events are alarms, and slices of the core's work. A slice lasts at
/// most the lookahead and is cut only by the node's own alarms, so a run does not depend on when the air
/// steps in.
/// </summary>
public sealed class NodeTime
{
    private const uint NearCut = 64; // instructions

    private readonly RenodeCore core;
    private readonly AlarmList alarms;
    private bool isInSlice, wasSliceRead;
    private ulong eventNs, sliceStartNs, sliceEndNs, busyNs, nearCutUntil;

    // While awake, the core's time follows from the instructions run since a base time, which stalls move.
    private ulong baseNs, baseInstructions, instructionSixteenthsNs, nextStallNs;

    public NodeTime(RenodeCore core) =>
        (this.core, alarms, Memory) = (core, new AlarmList(CutSlice), new MemoryMap(core.Memory));

    public MemoryMap Memory { get; }

    /// <summary>How far a debugger has stepped into the block that the core is about to run.</summary>
    public uint PreviewedInstructions { get; set; }

    public ulong NowNs
    {
        get
        {
            WasRead = true;
            return UnnoticedNowNs;
        }
    }

    /// <summary>For bookkeeping, on which nothing that the firmware sees depends.</summary>
    public ulong UnnoticedNowNs => isInSlice ? ExecutedNs : eventNs;

    /// <summary>Whether `NowNs` was looked at since `BeginAccess`.</summary>
    public bool WasRead { get; private set; }

    /// <summary>Whether an alarm fired or `SliceStartNs` was looked at since `BeginAccess`.</summary>
    public bool WasEventful => alarms.HasFired || wasSliceRead;

    /// <summary>Of the alarms that were set since `BeginAccess`.</summary>
    public ulong SoonestSetNs => alarms.SoonestSetNs;

    /// <summary>How far the core had come when it last returned.</summary>
    public ulong CoreNs { get; private set; }

    public ulong SliceStartNs
    {
        get
        {
            wasSliceRead = true;
            return sliceStartNs;
        }
    }

    public ulong SliceEndNs => sliceEndNs;
    public ulong InstructionSixteenthsNs => instructionSixteenthsNs;
    public ulong NextAlarmNs => alarms.NextNs;
    public Alarm? NextAlarm => alarms.First;
    public bool HasSliceLeft => CoreNs < sliceEndNs;

    public ulong InstructionsToSliceEnd => InstructionsUntil(sliceEndNs);

    private ulong ExecutedNs => baseNs + (Executed - baseInstructions) * instructionSixteenthsNs / 16;

    // All of a block happens at its start. But how tlib splits a block that was cut depends on all earlier
    // cuts, those of skipped slices too. So around a cut each instruction has its own time.
    private ulong Executed
    {
        get
        {
            var (before, left) = (core.State.Instructions, core.State.InstructionsFromBlock);
            var mostInBlock = core.State.Block.Instructions + PreviewedInstructions;
            if (before >= nearCutUntil && left > NearCut + mostInBlock)
            {
                return before;
            }
            var own = before + IndexInBlock;
            return left <= NearCut + own - before ? own : Math.Clamp(nearCutUntil, before, own);
        }
    }

    private uint IndexInBlock =>
        PreviewedInstructions +
        Memory.CountInstructions(core.State.Block.Start, core.Pc, core.State.Block.Instructions);

    /// <summary>Between runs of the core: how many more start before that time, which lies ahead.</summary>
    public ulong InstructionsUntil(ulong timeNs) =>
        ((timeNs - baseNs) * 16 + instructionSixteenthsNs - 1) / instructionSixteenthsNs -
        (core.State.Instructions - baseInstructions);

    public ulong NextAlarmNsBut(Alarm? passed) => alarms.NextNsBut(passed);

    public Alarm NewAlarm(Action action) => new(alarms, action);

    public void BeginAccess() =>
        (WasRead, wasSliceRead, alarms.HasFired, alarms.SoonestSetNs) =
            (false, false, false, Protocol.NeverNs);

    public void FireNextAlarm()
    {
        eventNs = alarms.NextNs;
        alarms.First!.Fire();
    }

    public void WakeCore()
    {
        baseNs = CoreNs = Math.Max(CoreNs, eventNs);
        (baseInstructions, nearCutUntil) = (core.State.Instructions, 0);
    }

    /// <summary>Forgets every alarm, and what the core has run ahead.</summary>
    public void StopAll()
    {
        busyNs = BusyNsUntil(eventNs);
        CoreNs = eventNs;
        alarms.Clear();
    }

    public void BeginSlice()
    {
        sliceStartNs = CoreNs;
        sliceEndNs = Math.Min(CoreNs + Protocol.LookaheadNs, alarms.NextNs);
        isInSlice = true;
    }

    /// <summary>The core goes on where the end of a slice may have cut a block.</summary>
    public void OnResume() => nearCutUntil = core.State.Instructions + NearCut;

    /// <summary>Such an interrupt comes at the end of the block, but around a cut at once.</summary>
    public void OnInterruptLetIn()
    {
        var (state, index) = (core.State, IndexInBlock);
        if (index + 1 < state.Block.Instructions &&
            (state.Instructions + index < nearCutUntil || state.InstructionsFromBlock <= NearCut + index))
        {
            state.EndBlock();
        }
    }

    public void OnCoreReturned()
    {
        baseNs += nextStallNs;
        nextStallNs = 0;
        CoreNs = ExecutedNs;
    }

    public void SkipInstructions(ulong count)
    {
        core.State.CountBetweenRuns(count);
        CoreNs = baseNs + (core.State.Instructions - baseInstructions) * instructionSixteenthsNs / 16;
    }

    public void SkipToSliceEnd()
    {
        baseNs += sliceEndNs - CoreNs;
        CoreNs = sliceEndNs;
    }

    public void FinishSlice()
    {
        isInSlice = false;
        eventNs = CoreNs;
        busyNs += CoreNs - sliceStartNs;
        OnResume();
    }

    /// <summary>At the end of the block that the core is in.</summary>
    public void EndSlice() => CutSlice(0);

    /// <summary>Holds the core, but not its peripherals, from the end of the block that it is in.</summary>
    public void Stall(ulong durationNs)
    {
        nextStallNs += durationNs;
        EndSlice();
    }

    public void StallForInstructions(ulong count) => Stall(count * instructionSixteenthsNs / 16);

    public void SetInstructionTime(ulong sixteenthsNs)
    {
        if (sixteenthsNs != instructionSixteenthsNs)
        {
            (baseNs, baseInstructions) = (ExecutedNs, Executed);
            instructionSixteenthsNs = sixteenthsNs;
            EndSlice();
        }
    }

    /// <summary>How many more the core can start before that time.</summary>
    public ulong InstructionsBefore(ulong timeNs)
    {
        var untilNs = Math.Min(timeNs, sliceEndNs);
        var nowNs = ExecutedNs + 1; // which is rounded down
        return untilNs > nowNs ? (untilNs - nowNs) * 16 / instructionSixteenthsNs : 0;
    }

    public ulong BusyNsUntil(ulong atNs) => busyNs - (CoreNs > atNs ? CoreNs - atNs : 0);

    private void CutSlice(ulong atNs)
    {
        if (isInSlice && atNs < sliceEndNs)
        {
            sliceEndNs = atNs;
            core.RequestReturn();
        }
    }
}
