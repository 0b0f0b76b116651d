using System.Collections.Generic;
using System.Runtime.InteropServices;
using Testbed.Wire;

namespace Testbed;

/// <summary>Counts what a node does that its models cannot vouch for.</summary>
public sealed class Notices(Node node)
{
    private readonly Dictionary<(NoticeCause, uint), (ulong Count, ulong Reported)> counts = new();

    public ulong Total { get; private set; }

    public void Add(NoticeCause cause, uint address, ulong times)
    {
        ref var entry =
            ref CollectionsMarshal.GetValueRefOrAddDefault(counts, (cause, address), out var isKnown);
        entry.Count += times;
        Total += times;
        if (!isKnown)
        {
            node.Send(new Notice(cause, address, node.Core.Pc));
        }
    }

    public void Report()
    {
        foreach (var ((cause, address), (count, reported)) in counts)
        {
            if (count > reported)
            {
                node.Send(new NoticeCount(cause, address, count));
                CollectionsMarshal.GetValueRefOrNullRef(counts, (cause, address)).Reported = count;
            }
        }
    }
}
