using System;
using Testbed.Wire;

namespace Testbed.Core;

/// <summary>Takes a node through its events: alarms, and slices of the core's work.</summary>
public sealed class Slices(RenodeCore core, NodeTime time, SpinShortcut spins, HangWatch hangs)
{
    private ulong wokeNs;

    /// <summary>Before each run of the core, and after it.</summary>
    public event Action? Entering, Left;

    public event Action? Woke, FellAsleep, Aborted;

    /// <summary>Who changes RAM here must call `SpinShortcut.Disturb`.</summary>
    public event Action? Ended;

    public bool IsAwake { get; private set; }
    public ulong NextNs => Math.Min(time.NextAlarmNs, IsAwake ? time.CoreNs : Protocol.NeverNs);

    /// <summary>What follows the present slice, in place of any judgement of it.</summary>
    public Action? Sequel { get; set; }

    public void Step()
    {
        if (IsAwake && time.CoreNs < time.NextAlarmNs)
        {
            RunSlice();
        }
        else
        {
            time.FireNextAlarm();
        }
    }

    public void Stop()
    {
        IsAwake = false;
        time.StopAll();
    }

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

    private void RunSlice()
    {
        time.BeginSlice();
        hangs.BeginSlice(time.SliceStartNs);
        while (IsAwake && time.HasSliceLeft)
        {
            Execute(time.InstructionsToSliceEnd);
        }
        time.FinishSlice();
        Ended?.Invoke();
        if (Sequel is { } sequel)
        {
            Sequel = null;
            time.NewAlarm(sequel).Set(time.CoreNs);
        }
        else if (IsAwake)
        {
            hangs.Judge(wokeNs, time.CoreNs);
        }
    }

    private void Execute(ulong instructions)
    {
        spins.Disturb(); // alarms and the air have had their turn
        Entering?.Invoke();
        var stop = core.Execute(instructions);
        Left?.Invoke();
        time.OnCoreReturned();
        if (stop == CoreStop.Asleep)
        {
            IsAwake = false;
            FellAsleep?.Invoke();
        }
        else if (stop == CoreStop.Looping)
        {
            time.SkipToSliceEnd(); // busy, but only an interrupt can change anything
        }
        else if (stop == CoreStop.Aborted)
        {
            Aborted?.Invoke();
        }
    }
}
