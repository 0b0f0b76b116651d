using System;
using Testbed.Core;

namespace Testbed.Devices;

/// <summary>The charge that one device has drawn. It draws none while the node has no power.</summary>
public sealed class CurrentMeter(NodeTime time)
{
    private double restingUa, workingUa, drawnUaNs;
    private ulong sinceNs, worksUntilNs;
    private bool hasPower;

    /// <summary>What it draws from now on, whenever it does not work.</summary>
    public void Rest(double currentUa)
    {
        Count();
        restingUa = currentUa;
    }

    /// <summary>What it draws instead for that long, such as during a measurement.</summary>
    public void Work(double currentUa, ulong durationNs)
    {
        Count();
        (workingUa, worksUntilNs) = (currentUa, sinceNs + durationNs);
    }

    public void SetPower(bool isOn)
    {
        Count();
        (hasPower, worksUntilNs) = (isOn, 0);
    }

    public double ChargeUc(ulong atNs) => (drawnUaNs + UncountedUaNs(atNs)) / 1e9;

    // The core ends its instruction before an alarm fires, so a time may lie a little behind the last.
    private double UncountedUaNs(ulong atNs)
    {
        if (!hasPower || atNs <= sinceNs)
        {
            return 0;
        }
        var workedNs = Math.Clamp(worksUntilNs, sinceNs, atNs) - sinceNs;
        return workedNs * workingUa + (atNs - sinceNs - workedNs) * restingUa;
    }

    private void Count()
    {
        var nowNs = Math.Max(sinceNs, time.UnnoticedNowNs);
        (drawnUaNs, sinceNs) = (drawnUaNs + UncountedUaNs(nowNs), nowNs);
    }
}
