using System;
using Testbed.Core;
using Testbed.Hardware;

namespace Testbed.Chips.Cc2538;

/// <summary>The RF core's RSSI, which is valid once the receiver has been on for long enough.</summary>
public sealed class RssiMeter
{
    private const int OffsetDb = 73;
    private const ulong FreshNs = 4_000;

    private readonly Node node;
    private readonly Antenna antenna;
    private readonly Alarm settling;
    private bool isValid;

    public RssiMeter(Node node, Antenna antenna)
    {
        (this.node, this.antenna) = (node, antenna);
        settling = node.NewAlarm(() => isValid = true);
    }

    public static uint ValueOf(float dbm) => (byte)(sbyte)Math.Clamp(MathF.Round(dbm + OffsetDb), -127, 127);

    public void SettleAt(ulong timeNs) => settling.Set(timeNs);

    public void Stop()
    {
        settling.Cancel();
        isValid = false;
    }

    // The air is known only up to the start of the core's slice. Whoever asks for the RSSI gets a new slice.
    public bool IsFresh()
    {
        if (isValid && node.NowNs > node.Time.SliceStartNs + FreshNs)
        {
            node.Time.EndSlice();
        }
        return isValid;
    }

    public uint Read() => IsFresh() ? ValueOf(antenna.RecentDbm) : 0x80;

    public bool IsBelow(sbyte threshold) => isValid && (sbyte)ValueOf(antenna.RecentDbm) < threshold;
}
