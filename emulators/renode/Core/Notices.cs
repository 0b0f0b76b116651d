using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using Testbed.Wire;

namespace Testbed.Core;

/// <summary>Counts what a node does that its models cannot vouch for.</summary>
public sealed class Notices(Reporter reporter, RenodeCore core)
{
    private readonly Dictionary<(NoticeCause, uint), (ulong Count, ulong Reported)> counts = [];

    public event Action<NoticeCause, uint>? Added;

    /// <summary>Of those that can matter.</summary>
    public ulong Total { get; private set; }

    public void Add(NoticeCause cause, uint address)
    {
        if (counts.TryAdd((cause, address), default))
        {
            reporter.Send(new Notice(cause, address, core.Pc));
        }
        Repeat(cause, address, 1);
        Added?.Invoke(cause, address);
    }

    /// <summary>Counts one that was added before.</summary>
    public void Repeat(NoticeCause cause, uint address, ulong times)
    {
        CollectionsMarshal.GetValueRefOrNullRef(counts, (cause, address)).Count += times;
        Total += cause == NoticeCause.HarmlessRegister ? 0 : times;
    }

    public void Report()
    {
        foreach (var ((cause, address), (count, reported)) in counts)
        {
            if (count > reported)
            {
                reporter.Send(new NoticeCount(cause, address, count));
                CollectionsMarshal.GetValueRefOrNullRef(counts, (cause, address)).Reported = count;
            }
        }
    }
}
