using System;
using Testbed.Core;
using Testbed.Wire;

namespace Testbed.Hardware;

/// <summary>A radio model's side of the air.</summary>
public sealed class Antenna(Node node)
{
    // IEEE 802.15.4-2015, 12.1 and 10.2.8: four bytes of preamble, the delimiter, then the length.
    public const ulong ByteNs = 32_000;
    public const ulong SyncHeaderNs = 5 * ByteNs;
    public const ulong HeaderNs = 6 * ByteNs;
    public const uint CcaNs = 128_000;
    public const int FcsBytes = 2;

    private int watchedChannel;

    public EnergyHistory Energy { get; } = new(CcaNs);

    /// <summary>The mean over the CCA period before the core's slice. The air knows nothing later.</summary>
    public float RecentDbm => Energy.MeanDbm(node.Time.SliceStartNs);

    public void Tune(RadioMode mode, int channel)
    {
        node.Reporter.Send(new Tune(mode, (byte)channel));
        node.Loads.Set(Load.Tx, mode == RadioMode.TxIdle);
        node.Loads.Set(Load.Rx, mode != RadioMode.Off && mode != RadioMode.TxIdle);
    }

    /// <summary>For a radio that measures all the time, and not on request.</summary>
    public void WatchEnergy(int channel)
    {
        if (channel != watchedChannel)
        {
            watchedChannel = channel;
            node.Reporter.Send(new WatchEnergy((byte)channel));
            node.Reporter.YieldAfter(1);
        }
    }

    /// <summary>Fills in the last two bytes with the FCS.</summary>
    public void Transmit(Span<byte> psdu, int powerDbm)
    {
        if (psdu.Length >= FcsBytes)
        {
            BitConverter.TryWriteBytes(psdu[^FcsBytes..], Fcs(psdu[..^FcsBytes]));
        }
        node.Reporter.Send(new Transmit((sbyte)powerDbm), psdu);
        node.Reporter.YieldAfter(1);
    }

    public void Measure(uint durationNs)
    {
        node.Reporter.Send(new Measure(durationNs));
        node.Reporter.YieldAfter(durationNs);
    }

    // IEEE 802.15.4-2015, 7.2.10: the ITU-T CRC, least significant bit first, a byte at a time.
    private static ushort Fcs(ReadOnlySpan<byte> bytes)
    {
        var crc = 0;
        foreach (var next in bytes)
        {
            var low = (crc ^ next) & 0xFF;
            low = (low ^ low << 4) & 0xFF;
            crc = crc >> 8 ^ low << 8 ^ low << 3 ^ low >> 4;
        }
        return (ushort)crc;
    }
}
