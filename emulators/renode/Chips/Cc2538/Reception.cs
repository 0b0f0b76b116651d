using System;
using Testbed.Hardware;
using Testbed.Wire;
using static Testbed.Chips.Cc2538.RadioBit;
using static Testbed.Chips.Cc2538.RadioRegister;
using static Testbed.Hardware.Registers;

namespace Testbed.Chips.Cc2538;

/// <summary>
/// The way of a frame's bytes through the filter into the RX FIFO. The length is byte 0. Most bytes only fill
/// the FIFO, so they can wait until something looks at it.
/// </summary>
public sealed class Reception(Registers registers, RadioFlags flags)
{
    private const uint CrcOk = 0x80, BestCorrelation = 110;
    private const int FrameControlEnd = 2;
    private const int BytesInSlice = (int)(Protocol.LookaheadNs / Antenna.ByteNs) + 1;

    private readonly FrameFilter filter = new(registers);
    private readonly byte[] heard = new byte[RxFifo.Bytes];
    private int psduBytes, nextByte;
    private ulong startNs;
    private float rssiDbm;

    public enum Outcome
    {
        GoesOn,
        Overflowed,
        Rejected,
        Whole,
    }

    public RxFifo Fifo { get; } = new(registers);
    public bool IsArriving { get; private set; }
    public bool IsAccepted { get; private set; }
    public bool IsIntact { get; set; }
    public bool HasOverflowed { get; private set; }
    public bool FifoPIsHigh { get; private set; }
    public FrameHeader Header => new(heard, psduBytes);
    public byte SequenceNumber => heard[2];

    public ulong SfdNs => startNs + Antenna.SyncHeaderNs;
    public ulong EndNs => EndOfByteNs(psduBytes);
    public ulong NextByteNs => EndOfByteNs(nextByte);

    /// <summary>When the next byte ends that may do more than fill the FIFO.</summary>
    public ulong NextEventfulByteNs
    {
        get
        {
            var index = Math.Min(psduBytes, nextByte + RxFifo.Bytes - (int)Fifo.Count);
            if (!IsAccepted)
            {
                // Until the frame control field is in, the sender may still change the header's length.
                index = Math.Min(index, nextByte <= FrameControlEnd ? FrameControlEnd : Header.Bytes);
            }
            else if (!FifoPIsHigh)
            {
                index = Math.Min(index, nextByte + (int)(registers[FifoPCtrl] - Fifo.Count));
            }
            return EndOfByteNs(Math.Max(index, nextByte));
        }
    }

    public void Expect(ulong frameStartNs, float frameRssiDbm, ReadOnlySpan<byte> psdu)
    {
        (startNs, rssiDbm, IsIntact) = (frameStartNs, frameRssiDbm, false);
        Amend(psdu);
    }

    public void Amend(ReadOnlySpan<byte> psdu)
    {
        psdu.CopyTo(heard);
        psduBytes = psdu.Length;
        // A core that has run ahead of the air may have had these stored too soon.
        for (var index = Math.Max(nextByte - BytesInSlice, 0); IsArriving && index < nextByte; index++)
        {
            Fifo.Replace(index, ByteToStore(index));
        }
    }

    public void Begin()
    {
        (IsArriving, IsAccepted, nextByte) = (true, !registers.IsSet(FrmFilt0, FilterOn), 0);
        Fifo.BeginFrame();
        registers[SrcResIndex] = FrameFilter.NoMatch;
    }

    public void Stop() => IsArriving = false;

    /// <summary>The time must not lie past `NextEventfulByteNs`. False if there were none.</summary>
    public bool StoreBytesBefore(ulong timeNs)
    {
        var first = nextByte;
        for (; NextByteNs < timeNs; nextByte++)
        {
            Fifo.Store(ByteToStore(nextByte));
        }
        return nextByte > first;
    }

    public Outcome ReceiveByte()
    {
        if (Fifo.Count == RxFifo.Bytes)
        {
            HasOverflowed = true;
            return Outcome.Overflowed;
        }
        Fifo.Store(ByteToStore(nextByte));
        if (!IsAccepted && nextByte == Math.Min(Header.Bytes, psduBytes) && !Filter())
        {
            Fifo.DropFrame();
            IsArriving = false;
            return Outcome.Rejected;
        }
        if (nextByte++ < psduBytes)
        {
            return Outcome.GoesOn;
        }
        Fifo.EndFrame();
        flags.Raise(RfIrqF0, RxDone | FifoP);
        return Outcome.Whole;
    }

    public uint Take()
    {
        // Drivers also choose an endless reception to draw random bits, and then never read a byte.
        flags.ExpectSetting(FrmCtrl0, (registers[FrmCtrl0] & RxModes) is 0 or RxModes);
        if (Fifo.Count == 0)
        {
            flags.Raise(RfErrF, RxUnderflow);
            return 0;
        }
        var value = Fifo.Take();
        flags.Raise(RfIrqF0, Bit(Fifo.IsAtWholeFrame, FifoP));
        UpdateFifoP();
        return value;
    }

    public void Flush()
    {
        Fifo.Flush();
        HasOverflowed = false;
    }

    public void UpdateFifoP()
    {
        var passed = IsArriving && !IsAccepted ? Fifo.CountBeforeFrame : Fifo.Count;
        var wasHigh = FifoPIsHigh;
        FifoPIsHigh = HasOverflowed || Fifo.HasWholeFrame || passed > registers[FifoPCtrl];
        if (FifoPIsHigh && !wasHigh)
        {
            flags.Raise(RfIrqF0, FifoP);
        }
    }

    private ulong EndOfByteNs(int index) => startNs + Antenna.HeaderNs + (ulong)index * Antenna.ByteNs;

    private bool Filter()
    {
        IsAccepted = filter.Accepts(Header);
        if (IsAccepted)
        {
            flags.Raise(RfIrqF0, Accepted | filter.MatchSource(Header));
        }
        return IsAccepted;
    }

    // With AUTOCRC, the RSSI and a status byte stand for the FCS.
    private uint ByteToStore(int index) => (psduBytes - index) switch
    {
        _ when index == 0 => (uint)psduBytes,
        1 when registers.IsSet(FrmCtrl0, AutoCrc) => RssiMeter.ValueOf(rssiDbm),
        0 when registers.IsSet(FrmCtrl0, AutoCrc) =>
            Bit(IsIntact, CrcOk) |
            (registers.IsSet(FrmCtrl0, AppendsMatch) ? registers[SrcResIndex] : BestCorrelation),
        0 when !IsIntact => ~(uint)heard[index - 1] & 0xFF,
        _ => heard[index - 1],
    };
}
