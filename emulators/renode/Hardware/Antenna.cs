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
    public const byte StandardDelimiter = 0xA7;

    private int watchedChannel;
    private byte delimiter = StandardDelimiter;
    private ulong frameStartNs, frameEndNs;

    public EnergyHistory Energy { get; } = new(CcaNs);

    /// <summary>The mean over the CCA period before the core's slice. The air knows nothing later.</summary>
    public float RecentDbm => Energy.MeanDbm(node.Time.SliceStartNs);

    public void Tune(RadioMode mode, int channel)
    {
        if (node.NowNs < frameEndNs)
        {
            node.Reporter.Send(new CutFrame());
            node.Reporter.YieldAfter(1);
        }
        frameEndNs = 0;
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
        frameStartNs = node.NowNs;
        Send(new Transmit((sbyte)powerDbm), psdu);
    }

    /// <summary>
    /// For bytes that have not begun yet. Call it from an alarm: all nodes' alarms come in the order of their
    /// times, so a receiver that takes each byte in a later one has it right.
    /// </summary>
    public void Amend(Span<byte> psdu) => Send(new AmendFrame(), psdu);

    /// <summary>For a packet that draws current, but that the air does not carry.</summary>
    public void TransmitUnheard(int powerDbm) => node.Reporter.Send(new SetTxPower((sbyte)powerDbm));

    public void UseDelimiter(byte value)
    {
        if (value != delimiter)
        {
            node.Reporter.Send(new SetDelimiter(delimiter = value));
        }
    }

    public void Measure(uint durationNs)
    {
        node.Reporter.Send(new Measure(durationNs));
        node.Reporter.YieldAfter(durationNs);
    }

    private void Send<T>(in T message, Span<byte> psdu)
        where T : unmanaged, IMessage
    {
        if (psdu.Length >= FcsBytes)
        {
            BitConverter.TryWriteBytes(psdu[^FcsBytes..], Fcs(psdu[..^FcsBytes]));
        }
        frameEndNs = frameStartNs + HeaderNs + (ulong)psdu.Length * ByteNs;
        node.Reporter.Send(message, psdu);
        node.Reporter.YieldAfter(1);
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
