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
    private readonly RenodeCore core;
    private readonly AlarmList alarms;
    private bool isCoresTime, wasSliceRead;
    private ulong eventNs, sliceStartNs, sliceEndNs, latestEndNs, busyNs;

    // While awake, the core's time follows from the instructions run since a base time, which stalls move.
    private ulong baseNs, baseInstructions, instructionSixteenthsNs, nextStallNs;

    public NodeTime(RenodeCore core) =>
        (this.core, alarms, Memory) = (core, new AlarmList(MoveSliceEnd), new MemoryMap(core.Memory));

    public MemoryMap Memory { get; }

    public ulong NowNs
    {
        get
        {
            WasRead = true;
            return UnnoticedNowNs;
        }
    }

    /// <summary>For bookkeeping, on which nothing that the firmware sees depends.</summary>
    public ulong UnnoticedNowNs => isCoresTime ? ExecutedNs : eventNs;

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

    private ulong ExecutedNs => NsAfter(core.State.Instructions);

    /// <summary>Between runs of the core: how many more start before that time, which lies ahead.</summary>
    public ulong InstructionsUntil(ulong timeNs) =>
        ((timeNs - baseNs) * 16 + instructionSixteenthsNs - 1) / instructionSixteenthsNs -
        (core.State.Instructions - baseInstructions);

    public Alarm? NextAlarmBut(Alarm? passed) => alarms.NextBut(passed);

    public Alarm NewAlarm(Action action) => new(alarms, action);

    public void BeginAccess() =>
        (WasRead, wasSliceRead, alarms.HasFired, alarms.SoonestSetNs) =
            (false, false, false, Protocol.NeverNs);

    public void FireNextAlarm()
    {
        eventNs = alarms.NextNs;
        alarms.First!.Fire();
    }

    /// <summary>Fires the alarms with slack that the core has passed. False if there was none.</summary>
    public bool FirePassedAlarms()
    {
        if (alarms.First is not { SlackNs: > 0 } first || !isCoresTime)
        {
            return false;
        }
        var nowNs = ExecutedNs;
        if (first.AtNs > nowNs)
        {
            return false;
        }
        (isCoresTime, alarms.SliceEndNs) = (false, 0);
        while (alarms.First is { SlackNs: > 0 } next && next.AtNs <= nowNs)
        {
            FireNextAlarm();
        }
        isCoresTime = true;
        MoveSliceEnd(alarms.NextCutNs(latestEndNs));
        return true;
    }

    public void WakeCore()
    {
        baseNs = CoreNs = Math.Max(CoreNs, eventNs);
        baseInstructions = core.State.Instructions;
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
        (sliceStartNs, latestEndNs, isCoresTime) = (CoreNs, CoreNs + Protocol.LookaheadNs, true);
        alarms.SliceEndNs = sliceEndNs = alarms.NextCutNs(latestEndNs);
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
        CoreNs = NsAfter(core.State.Instructions);
    }

    public void SkipToSliceEnd()
    {
        baseNs += sliceEndNs - CoreNs;
        CoreNs = sliceEndNs;
    }

    public void FinishSlice()
    {
        (isCoresTime, alarms.SliceEndNs) = (false, 0);
        eventNs = CoreNs;
        busyNs += CoreNs - sliceStartNs;
    }

    /// <summary>Behind the instruction that the core is in.</summary>
    public void EndSlice()
    {
        if (isCoresTime)
        {
            latestEndNs = 0;
            MoveSliceEnd(0);
        }
    }

    /// <summary>Holds the core, but not its peripherals, from the end of its present instruction.</summary>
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
            (baseNs, baseInstructions) = (ExecutedNs, core.State.Instructions);
            instructionSixteenthsNs = sixteenthsNs;
            EndSlice();
        }
    }

    /// <summary>How many more the core can start before that time.</summary>
    public ulong InstructionsBefore(ulong timeNs)
    {
        var untilNs = Math.Min(Math.Min(timeNs, sliceEndNs), alarms.NextNs);
        var nowNs = ExecutedNs + 1; // which is rounded down
        return untilNs > nowNs ? (untilNs - nowNs) * 16 / instructionSixteenthsNs : 0;
    }

    public ulong BusyNsUntil(ulong atNs) => busyNs - (CoreNs > atNs ? CoreNs - atNs : 0);

    private ulong NsAfter(ulong instructions) =>
        baseNs + (instructions - baseInstructions) * instructionSixteenthsNs / 16;

    private void MoveSliceEnd(ulong endNs)
    {
        if (endNs != sliceEndNs)
        {
            alarms.SliceEndNs = sliceEndNs = endNs;
            core.RequestReturn();
        }
    }
}
