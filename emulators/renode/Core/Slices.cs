using System;
using System.Runtime.CompilerServices;
using Testbed.Wire;

namespace Testbed.Core;

/// <summary>Takes a node through its events: alarms, and slices of the core's work.</summary>
public sealed class Slices(
    RenodeCore core, NodeTime time, SpinShortcut spins, HangWatch hangs, Parking parking, Reporter reporter)
{
    private ulong wokeNs;
    private bool isRunning;

    public event Action? Woke, FellAsleep, Aborted;

    /// <summary>At the end of the slice in which the node has failed.</summary>
    public event Action? Failed;

    /// <summary>Who changes RAM here must call `SpinShortcut.Disturb`.</summary>
    public event Action? Ended;

    /// <summary>A parked node owes no `Ended` but for the slices that end at this time or later.</summary>
    public ulong WatchedFromNs { get; set; } = Protocol.NeverNs;

    /// <summary>Whether `Ended` may look at the RAM before `WatchedFromNs` too.</summary>
    public bool IsRamWatched { get; set; }

    public Lead Lead { get; } = new(core, time);
    public bool IsAwake { get; private set; }

    public ulong NextNs =>
        IsAwake && parking.ParkedUntilNs is var untilNs && untilNs > time.CoreNs
            ? Math.Min(parking.NextAlarmNs, untilNs)
            : Math.Min(time.NextAlarmNs, IsAwake ? time.CoreNs : Protocol.NeverNs);

    /// <summary>What follows the present slice, in place of any judgement of it.</summary>
    public Action? Sequel { get; set; }

    public void Step()
    {
        if (IsAwake && time.CoreNs < time.NextAlarmNs)
        {
            RunSlices(parking.ParkedUntilNs);
        }
        else
        {
            Lead.Settle();
            var alarm = time.NextAlarm!;
            if (alarm.UsedRam == null || (parking.IsInLoop && !parking.Passes(alarm)))
            {
                spins.Disturb();
            }
            time.FireNextAlarm();
        }
    }

    /// <summary>Before a look at a parked node: makes up for the slices that start before then.</summary>
    public void CatchUp(ulong nowNs)
    {
        var untilNs = Math.Min(nowNs, parking.ParkedUntilNs);
        if (IsAwake && !isRunning && time.CoreNs < untilNs)
        {
            RunSlices(untilNs);
        }
    }

    public void Stop()
    {
        IsAwake = false;
        time.StopAll();
        parking.Forget();
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Wake()
    {
        if (!IsAwake)
        {
            IsAwake = true;
            time.WakeCore();
            wokeNs = time.CoreNs;
            hangs.OnWake(wokeNs);
            Woke?.Invoke();
        }
    }

    // One slice, and all others that start before `parkedUntilNs`.
    private void RunSlices(ulong parkedUntilNs)
    {
        isRunning = true;
        do
        {
            while (time.NextAlarmNs <= time.CoreNs && parking.Passes(time.NextAlarm))
            {
                time.FireNextAlarm();
            }
            time.BeginSlice();
            hangs.BeginSlice(time.CoreNs);
            spins.BeginSlice(hasJustWoken: time.CoreNs < wokeNs + Protocol.LookaheadNs);
            if (time.CoreNs >= wokeNs + Protocol.LookaheadNs)
            {
                FollowLead();
            }
            while (IsAwake && time.HasSliceLeft)
            {
                if (parking.Skip(parkedUntilNs) is > 0 and var instructions)
                {
                    Execute(instructions);
                }
            }
            time.FinishSlice();
        }
        while (time.CoreNs < parkedUntilNs && IsAwake && parking.IsInLoop);
        isRunning = false;
        if (reporter.HasFailed)
        {
            Failed?.Invoke();
        }
        Ended?.Invoke();
        if (Sequel is { } sequel)
        {
            Sequel = null;
            time.NewAlarm(sequel).Set(time.CoreNs);
        }
        else if (IsAwake)
        {
            hangs.Judge(wokeNs, time.CoreNs);
            parking.OnSlicesEnded(WatchedFromNs);
        }
    }

    private void FollowLead()
    {
        if (!Lead.IsAhead && !parking.IsInLoop && !IsRamWatched && Lead.IsDue())
        {
            Lead.Begin(Math.Min(Math.Min(time.NextAlarmNs, WatchedFromNs), hangs.BlindUntilNs(wokeNs)));
        }
        if (Lead.IsAhead)
        {
            Lead.SkipSlice();
        }
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private void Execute(ulong instructions)
    {
        spins.BeginRun();
        var stop = core.Execute(instructions);
        time.OnCoreReturned();
        if (stop == CoreStop.Asleep)
        {
            spins.CatchUp();
            IsAwake = false;
            spins.OnSleep();
            FellAsleep?.Invoke();
        }
        else if (stop == CoreStop.Looping)
        {
            time.SkipToSliceEnd(); // busy, but only an interrupt can change anything
            parking.OnBranchToItself();
        }
        else if (stop == CoreStop.Aborted)
        {
            Aborted?.Invoke();
        }
    }
}
