using System;
using Testbed.Core;
using Testbed.Hardware;
using Testbed.Wire;

namespace Testbed.Chips.Cc2538;

/// <summary>The RF core's RSSI, which is valid once the receiver has been on for long enough.</summary>
public sealed class RssiMeter
{
    /// <summary>How often it is looked at for those who watch it: each symbol.</summary>
    public const ulong UpdateNs = 16_000;

    private const int OffsetDb = 73;
    private const ulong FreshNs = 4_000;
    private const int GlancesOfPoller = 16; // those of one slice count as one

    private readonly Node node;
    private readonly Antenna antenna;
    private readonly Alarm update, renewal;
    private ulong measuredNs, changedNs, glancedSliceNs;
    private int glances;
    private float heldDbm;
    private float? peakDbm; // null unless an energy scan runs

    public RssiMeter(Node node, Antenna antenna)
    {
        (this.node, this.antenna) = (node, antenna);
        update = node.NewAlarm(Update);
        renewal = node.NewAlarm(RenewHeld);
    }

    public event Action? Updated;

    public bool IsValid { get; private set; }

    private float Dbm => antenna.Energy.MeanDbm(Math.Max(node.Time.SliceStartNs, measuredNs));

    public static uint ValueOf(float dbm) => (byte)(sbyte)Math.Clamp(MathF.Round(dbm + OffsetDb), -127, 127);

    public void SettleAt(ulong timeNs) => update.Set(timeNs);

    public void Stop()
    {
        update.Cancel();
        (IsValid, glances) = (false, 0);
    }

    /// <summary>Only in an alarm, where the air is known up to the present.</summary>
    public void MeasureNow() => measuredNs = node.NowNs;

    /// <summary>While it scans, the RSSI is the highest since the scan began.</summary>
    public void Scan(bool scans)
    {
        peakDbm = scans ? peakDbm ?? float.NegativeInfinity : null;
        if (scans && IsValid && !update.IsSet)
        {
            update.Set(node.NowNs);
        }
    }

    // The air is known only up to the start of the core's slice. Whoever asks for the RSSI gets a new slice.
    public bool IsFresh()
    {
        EndPolling();
        if (IsValid && node.NowNs > node.Time.SliceStartNs + FreshNs)
        {
            node.Time.EndSlice();
        }
        return IsValid;
    }

    public uint Read() => IsFresh() ? ValueOf(Math.Max(Dbm, peakDbm ?? float.NegativeInfinity)) : 0x80;

    public bool IsBelow(sbyte threshold) => IsValid && (sbyte)ValueOf(Dbm) < threshold;

    /// <summary>
    /// For a status register that is mostly read for its other bits. A core that keeps reading it gets a
    /// value that changes only in an alarm, so that its loop need not be run.
    /// </summary>
    public bool IsBelowAtAGlance(sbyte threshold)
    {
        if (IsValid && glances < GlancesOfPoller &&
            (glances == 0 || glancedSliceNs != node.Time.SliceStartNs))
        {
            node.Spins.Disturb();
            (heldDbm, glancedSliceNs) = (Dbm, node.Time.SliceStartNs);
            if (++glances == GlancesOfPoller)
            {
                renewal.Set(node.NowNs + Protocol.LookaheadNs);
            }
        }
        return IsValid && (sbyte)ValueOf(heldDbm) < threshold;
    }

    public void EndPolling() => glances = 0;

    public void OnEnergyChanged(ulong timeNs)
    {
        changedNs = timeNs;
        if (glances == GlancesOfPoller && !renewal.IsSet)
        {
            renewal.Set(timeNs + Protocol.LookaheadNs);
        }
    }

    private void RenewHeld()
    {
        MeasureNow();
        heldDbm = Dbm;
        if (changedNs + Antenna.CcaNs > node.NowNs)
        {
            renewal.Set(changedNs + Protocol.LookaheadNs);
        }
    }

    private void Update()
    {
        IsValid = true;
        if (peakDbm is { } peak)
        {
            MeasureNow();
            peakDbm = Math.Max(peak, Dbm);
            update.Set(node.NowNs + UpdateNs);
        }
        Updated?.Invoke();
    }
}
