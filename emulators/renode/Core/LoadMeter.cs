using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;
using Testbed.Wire;

namespace Testbed.Core;

/// <summary>How long each combination of a chip's loads was on. testbed/chips has their currents.</summary>
public sealed class LoadMeter(NodeTime time)
{
    private readonly Dictionary<uint, ulong> spentNs = [];
    private readonly ulong[] users = new ulong[Enum.GetValues<Load>().Length];
    private uint loads;
    private ulong sinceNs;

    /// <summary>A load is on while any of its users, such as a chip's timers, has it on.</summary>
    public void Set(Load load, bool isOn, int user = 0)
    {
        ref var own = ref users[(int)load];
        own = isOn ? own | 1UL << user : own & ~(1UL << user);
        var next = own != 0 ? loads | 1u << (int)load : loads & ~(1u << (int)load);
        if (next != loads)
        {
            CountUntil(time.UnnoticedNowNs);
            loads = next;
        }
    }

    public void SetAllOff()
    {
        CountUntil(time.UnnoticedNowNs);
        Array.Clear(users);
        loads = 0;
    }

    /// <summary>For a load that is on from now while the core is held, so that nothing changes.</summary>
    public void Pulse(Load load, ulong durationNs)
    {
        CountUntil(time.UnnoticedNowNs);
        Spent(loads | 1u << (int)load) += durationNs;
        sinceNs += durationNs;
    }

    public IEnumerable<LoadTime> Sample(ushort node, ulong atNs)
    {
        CountUntil(atNs);
        return spentNs.Select(pair => new LoadTime(node, pair.Key, pair.Value));
    }

    private ref ulong Spent(uint combination) =>
        ref CollectionsMarshal.GetValueRefOrAddDefault(spentNs, combination, out _);

    // The core ends its block before an alarm fires, so a time may lie a little behind the last.
    private void CountUntil(ulong nowNs)
    {
        if (nowNs > sinceNs)
        {
            Spent(loads) += nowNs - sinceNs;
            sinceNs = nowNs;
        }
    }
}
