using System;
using System.Runtime.CompilerServices;
using Testbed.Wire;

namespace Testbed.Core;

/// <summary>Tells the air which of a chip's loads are on. testbed/chips has their currents.</summary>
public sealed class LoadMeter(Link link, int node, NodeTime time)
{
    private readonly ulong[] users = new ulong[Enum.GetValues<Load>().Length];
    private uint loads;
    private ulong sinceNs;

    /// <summary>A load is on while any of its users, such as a chip's timers, has it on.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Set(Load load, bool isOn, int user = 0)
    {
        ref var own = ref users[(int)load];
        var wasOn = own != 0;
        own = isOn ? own | 1UL << user : own & ~(1UL << user);
        if (own != 0 != wasOn)
        {
            Toggle(load);
        }
    }

    public void SetAllOff()
    {
        Array.Clear(users);
        Report(loads = 0, time.UnnoticedNowNs);
    }

    /// <summary>For a load that is on from now while the core is held, so that nothing changes.</summary>
    public void Pulse(Load load, ulong durationNs)
    {
        Report(loads | 1u << (int)load, time.UnnoticedNowNs);
        Report(loads, sinceNs + durationNs);
    }

    private void Toggle(Load load) => Report(loads ^= 1u << (int)load, time.UnnoticedNowNs);

    // The core ends its instruction before an alarm fires, so a time may lie a little behind the last.

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private void Report(uint combination, ulong atNs)
    {
        sinceNs = Math.Max(sinceNs, atNs);
        link.Send(node, sinceNs, new LoadsChanged(combination));
    }
}
