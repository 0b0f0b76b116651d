using System;
using System.Collections.Generic;

namespace Testbed.Hardware;

/// <summary>The power on a radio's channel over its last period, from the air's news.</summary>
public sealed class EnergyHistory(uint periodNs)
{
    private readonly List<(ulong SinceNs, double Milliwatts)> levels = [];
    private (ulong EndNs, float Dbm) latest;

    public void Add(ulong timeNs, double milliwatts)
    {
        while (levels.Count > 1 && levels[1].SinceNs + periodNs <= timeNs)
        {
            levels.RemoveAt(0);
        }
        levels.Add((timeNs, milliwatts));
    }

    public float MeanDbm(ulong endNs)
    {
        if (endNs != latest.EndNs)
        {
            var (sum, untilNs) = (0.0, endNs);
            for (var index = levels.Count - 1; index >= 0; index--)
            {
                var sinceNs = Math.Clamp(levels[index].SinceNs, endNs - periodNs, untilNs);
                sum += levels[index].Milliwatts * (untilNs - sinceNs);
                untilNs = sinceNs;
            }
            latest = (endNs, (float)(10 * Math.Log10(sum / periodNs)));
        }
        return latest.Dbm;
    }
}
