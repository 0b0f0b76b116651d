using System;
using System.Runtime.CompilerServices;
using Testbed.Core.Loops;
using Testbed.Wire;

namespace Testbed.Core;

/// <summary>Something that a node will do at a set time.</summary>
public sealed class Alarm(AlarmList list, Action action)
{
    public ulong AtNs { get; private set; } = Protocol.NeverNs;

    public bool IsSet
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get => AtNs != Protocol.NeverNs;
    }

    internal Alarm? Next;

    /// <summary>
    /// For one that neither interrupts nor tells anything outside the node. It cuts no slice for that long,
    /// but fires, as at its own time, before the core's next access to the bus.
    /// </summary>
    public ulong SlackNs { get; private set; }

    /// <summary>No slice goes past it.</summary>
    public ulong CutNs => AtNs + SlackNs;

    /// <summary>
    /// For one that changes no register. It gives the RAM that this and its later firings use, or null if
    /// they may have an effect outside the node. A loop that leaves that RAM alone stays parked through them.
    /// </summary>
    public Func<Cell?>? UsedRam { get; set; }

    public void Set(ulong atNs, ulong slackNs = 0)
    {
        slackNs = atNs == Protocol.NeverNs ? 0 : slackNs;
        if (atNs == AtNs && slackNs == SlackNs)
        {
            return;
        }
        if (IsSet)
        {
            list.Remove(this);
        }
        (AtNs, SlackNs) = (atNs, slackNs);
        if (IsSet)
        {
            list.Insert(this);
        }
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Cancel()
    {
        if (IsSet)
        {
            list.Remove(this);
            (AtNs, SlackNs) = (Protocol.NeverNs, 0);
        }
    }

    /// <summary>For what must come first among the things of one instant.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void FireIfDue(ulong nowNs)
    {
        if (AtNs <= nowNs)
        {
            Fire();
        }
    }

    public void Fire()
    {
        Cancel();
        list.HasFired = true;
        action();
    }
}

/// <summary>The few alarms that are set, soonest first; those of one time as they were set.</summary>
public sealed class AlarmList(Action<ulong> cutSlice)
{
    internal Alarm? First;

    public ulong NextNs { get; private set; } = Protocol.NeverNs;

    /// <summary>The time of the first alarm, if that has slack.</summary>
    public ulong SlackFromNs { get; private set; } = Protocol.NeverNs;

    /// <summary>Since this was cleared.</summary>
    public bool HasFired { get; set; }

    /// <summary>Of the alarms that were set since this was last given a value.</summary>
    public ulong SoonestSetNs { get; set; }

    /// <summary>Of the slice that runs, or else 0.</summary>
    public ulong SliceEndNs { get; set; }

    public Alarm? NextBut(Alarm? passed) => First == passed ? First?.Next : First;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public ulong NextCutNs(ulong latestNs)
    {
        for (var alarm = First; alarm != null && alarm.AtNs < latestNs; alarm = alarm.Next)
        {
            latestNs = Math.Min(latestNs, alarm.CutNs);
        }
        return latestNs;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Insert(Alarm alarm)
    {
        SoonestSetNs = Math.Min(SoonestSetNs, alarm.AtNs);
        ref var link = ref First;
        while (link != null && link.AtNs <= alarm.AtNs)
        {
            link = ref link.Next;
        }
        alarm.Next = link;
        link = alarm;
        NoteFirst();
        if (alarm.CutNs < SliceEndNs)
        {
            cutSlice(alarm.CutNs);
        }
    }

    public void Remove(Alarm alarm)
    {
        ref var link = ref First;
        while (link != alarm)
        {
            link = ref link!.Next;
        }
        link = alarm.Next;
        NoteFirst();
    }

    public void Clear()
    {
        while (First != null)
        {
            First.Cancel();
        }
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private void NoteFirst()
    {
        NextNs = First?.AtNs ?? Protocol.NeverNs;
        SlackFromNs = First?.SlackNs > 0 ? NextNs : Protocol.NeverNs;
    }
}
