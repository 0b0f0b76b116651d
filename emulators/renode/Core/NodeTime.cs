using System;
using System.Runtime.CompilerServices;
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
    private ulong baseNs, baseInstructions, nextStallNs;
    private Divisor instructionSixteenthsNs;

    public NodeTime(RenodeCore core) =>
        (this.core, alarms, Memory) = (core, new AlarmList(MoveSliceEnd), new MemoryMap(core.Memory));

    public MemoryMap Memory { get; }

    public ulong NowNs
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get
        {
            WasRead = true;
            return UnnoticedNowNs;
        }
    }

    /// <summary>For bookkeeping, on which nothing that the firmware sees depends.</summary>
    public ulong UnnoticedNowNs
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get => isCoresTime ? ExecutedNs : eventNs;
    }

    /// <summary>Whether `NowNs` was looked at since this was cleared.</summary>
    public bool WasRead { get; set; }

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
    public ulong InstructionSixteenthsNs => instructionSixteenthsNs.Value;
    public ulong NextAlarmNs => alarms.NextNs;
    public Alarm? NextAlarm => alarms.First;
    public bool HasSliceLeft => CoreNs < sliceEndNs;

    public ulong InstructionsToSliceEnd => InstructionsUntil(sliceEndNs);

    private ulong ExecutedNs
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get => NsAfter(core.State.Instructions);
    }

    /// <summary>Between runs of the core: how many more start before that time, which lies ahead.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public ulong InstructionsUntil(ulong timeNs) => InstructionsAt(timeNs) - core.State.Instructions;

    public Alarm? NextAlarmBut(Alarm? passed) => alarms.NextBut(passed);

    public Alarm NewAlarm(Action action) => new(alarms, action);

    public void BeginAccess() =>
        (wasSliceRead, alarms.HasFired, alarms.SoonestSetNs) = (false, false, Protocol.NeverNs);

    public void FireNextAlarm()
    {
        eventNs = alarms.NextNs;
        alarms.First!.Fire();
    }

    /// <summary>Fires the alarms with slack that the core has passed. False if there was none.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public bool FirePassedAlarms()
    {
        var hasPassed = alarms.SlackFromNs != Protocol.NeverNs && alarms.SlackFromNs <= ExecutedNs;
        if (hasPassed)
        {
            FireAlarmsWithSlack();
        }
        return hasPassed;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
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

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void BeginSlice()
    {
        (sliceStartNs, latestEndNs, isCoresTime) = (CoreNs, CoreNs + Protocol.LookaheadNs, true);
        alarms.SliceEndNs = sliceEndNs = alarms.NextCutNs(latestEndNs);
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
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

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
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

    public void StallForInstructions(ulong count) => Stall(count * InstructionSixteenthsNs / 16);

    public void SetInstructionTime(ulong sixteenthsNs)
    {
        if (sixteenthsNs != InstructionSixteenthsNs)
        {
            (baseNs, baseInstructions) = (ExecutedNs, core.State.Instructions);
            instructionSixteenthsNs = new(sixteenthsNs);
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

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private ulong NsAfter(ulong instructions) =>
        baseNs + (instructions - baseInstructions) * InstructionSixteenthsNs / 16;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private ulong InstructionsAt(ulong timeNs) =>
        baseInstructions + instructionSixteenthsNs.DivideRoundingUp((timeNs - baseNs) * 16);

    private void FireAlarmsWithSlack()
    {
        var nowNs = ExecutedNs;
        (isCoresTime, alarms.SliceEndNs) = (false, 0);
        while (alarms.SlackFromNs <= nowNs)
        {
            FireNextAlarm();
        }
        isCoresTime = true;
        MoveSliceEnd(alarms.NextCutNs(latestEndNs));
    }

    // A run may be meant to end before its slice does. But such a plan is void once an alarm has fired.
    private void MoveSliceEnd(ulong endNs)
    {
        var isLater = endNs > sliceEndNs;
        alarms.SliceEndNs = sliceEndNs = endNs;
        if (endNs <= ExecutedNs)
        {
            core.RequestReturn();
        }
        else if (InstructionsAt(endNs) is var limit && (isLater || limit < core.State.Limit))
        {
            core.State.Limit = limit;
        }
    }
}
