using System;
using Testbed.Core;
using Testbed.Hardware;
using Testbed.Wire;
using static Testbed.Chips.Cc2538.RadioBit;
using static Testbed.Chips.Cc2538.RadioRegister;

namespace Testbed.Chips.Cc2538;

/// <summary>The RF core: its registers and strobes, and the states where it sends and receives.</summary>
public sealed class Radio : Peripheral, IRadio
{
    // 12 symbols: a calibration, the wait before an ACK, and the pause between two frames.
    private const ulong TurnaroundNs = 192_000;

    // The receiver needs only the end of a preamble (MDMCTRL0.DEM_NUM_ZEROS), so it may miss the first half.
    private const ulong SparePreambleNs = 2 * Antenna.ByteNs;

    private const int TxFifoBytes = 128, RssiOffsetDb = 73;
    private const uint CrcOk = 0x80, BestCorrelation = 110;
    private const ulong FreshNs = 4_000;
    private const uint ByRxOn = 0x80, ByTxOn = 0x40, ByMaskBit = 0x20; // who has set RXENABLE

    private readonly SystemControl system;
    private readonly MacTimer macTimer;
    private readonly FrameFilter filter;
    private readonly RxFifo rxFifo;
    private readonly Alarm transition, listening, rssiSettling;
    private readonly byte[] heard = new byte[RxFifo.Bytes], ack = new byte[FrameHeader.AckBytes];
    private RadioState state;
    private Strobe? orderedAck;
    private int channel, psduBytes, bytesHeard;
    private uint txBytes;
    private ulong listeningSinceNs = Protocol.NeverNs, frameStartNs, frameEndNs;
    private float frameRssiDbm;
    private bool sfdIsHigh, fifoPIsHigh, rssiIsValid, sampledCca;
    private bool isLocked, frameIsIntact, isAccepted, hasOverflowed;

    public Radio(Slot slot) : base(slot)
    {
        Keep(RxRam, LastTuning);
        Keep(ObsCtrl0, TxFiltCfg);
        foreach (var (offset, value) in ResetValues)
        {
            this[offset] = value;
        }
        system = Die.Find<SystemControl>();
        macTimer = new MacTimer(slot with { Interrupts = Interrupts[2..] });
        (filter, rxFifo) = (new FrameFilter(Registers), new RxFifo(Registers));
        transition = Node.NewAlarm(EndState);
        listening = Node.NewAlarm(Listen);
        rssiSettling = Node.NewAlarm(() => rssiIsValid = true);
        system.CrystalClock.FrequencyChanged += CheckCrystal;
    }

    private bool IsSending => state >= RadioState.TxCalibration;
    private bool IsReceiving => state is >= RadioState.RxCalibration and <= RadioState.RxWait;
    private FrameHeader Header => new(heard, psduBytes);

    public void OnFrameStart(ulong startNs, float rssiDbm, ReadOnlySpan<byte> psdu)
    {
        // The node has run ahead, and may have stopped listening since.
        if (listeningSinceNs <= startNs && !isLocked)
        {
            psdu.CopyTo(heard);
            (psduBytes, frameRssiDbm, frameStartNs) = (psdu.Length, rssiDbm, startNs);
            (isLocked, frameIsIntact) = (true, false);
            AwaitSfd();
        }
    }

    public void OnFrameEnd(bool intact) => frameIsIntact = intact;

    public override uint Read(uint offset) => offset switch
    {
        FsmStat1 => Status(),
        FsmStat0 => (uint)state | (IsCalibrating ? 0x40 : Bit(state != RadioState.Idle, 0x80)),
        Rssi => ReadRssi(),
        RssiStat => Bit(HasFreshRssi(), 1),
        RfRnd => RandomBits(),
        RfData => TakeFromRxFifo(),
        RxFirst => rxFifo.First,
        RxFifoCnt => rxFifo.Count,
        RxFirstPtr => rxFifo.FirstPointer,
        RxLastPtr => rxFifo.LastPointer,
        TxFifoCnt or TxLastPtr => txBytes,
        RfErrF or RfIrqF0 or RfIrqF1 => this[offset],
        >= MacTimer.First and <= MacTimer.Last => macTimer.Read(offset),
        _ => base.Read(offset),
    };

    public override void Write(uint offset, uint value)
    {
        value &= 0xFF;
        switch (offset)
        {
            case RfSt:
                Obey((Strobe)value);
                break;
            case RfData when txBytes < TxFifoBytes:
                this[TxRam + 4 * txBytes++] = value;
                break;
            case RfData:
                Raise(RfErrF, TxOverflow);
                break;
            case RfErrF or RfIrqF0 or RfIrqF1:
                this[offset] &= value;
                break;
            case RxMaskSet or RxMaskClr:
                EnableRx(offset == RxMaskSet ? this[RxEnable] | value : this[RxEnable] & ~value);
                break;
            case RxEnable:
                break;
            case FrmCtrl0:
                this[offset] = value;
                OnRxModeChanged();
                break;
            case >= MacTimer.First and <= MacTimer.Last:
                macTimer.Write(offset, value);
                break;
            default:
                base.Write(offset, value);
                break;
        }
        UpdateFifoP();
        UpdateInterrupts();
    }

    private bool IsCalibrating =>
        state is RadioState.RxCalibration or RadioState.TxCalibration or RadioState.AckCalibration;

    private uint Status() =>
        Bit(rxFifo.Count > 0 && !hasOverflowed, 0x80) | Bit(fifoPIsHigh, 0x40) | Bit(sfdIsHigh, 0x20) |
        Bit(IsChannelClear(), 0x10) | Bit(sampledCca, 0x08) |
        Bit(state != RadioState.Idle && !IsCalibrating, 0x04) | Bit(IsSending, 0x02) | Bit(IsReceiving, 0x01);

    private void Raise(uint flags, uint bits)
    {
        this[flags] |= bits;
        UpdateInterrupts();
    }

    private void UpdateInterrupts()
    {
        system.SetLine(Interrupts[0], IsSet(RfIrqF0, this[RfIrqM0]) || IsSet(RfIrqF1, this[RfIrqM1]));
        system.SetLine(Interrupts[1], IsSet(RfErrF, this[RfErrM]));
    }

    private void Obey(Strobe strobe)
    {
        switch (strobe)
        {
            case Strobe.RxOn:
                this[RxEnable] |= ByRxOn;
                AbortFrame();
                Resume();
                break;
            case Strobe.RxMaskBitSet or Strobe.RxMaskBitClear:
                EnableRx(this[RxEnable] & ~ByMaskBit | Bit(strobe == Strobe.RxMaskBitSet, ByMaskBit));
                break;
            case Strobe.RfOff when state == RadioState.Idle:
            case Strobe.Ack or Strobe.AckPending or Strobe.NoAck when state != RadioState.Rx:
                Raise(RfErrF, StrobeError);
                break;
            case Strobe.RfOff:
                AbortFrame();
                EnableRx(0);
                Resume();
                break;
            case Strobe.Ack or Strobe.AckPending or Strobe.NoAck:
                orderedAck = strobe;
                break;
            case Strobe.TxOn:
                this[RxEnable] |= Bit(IsSet(FrmCtrl1, RxAfterTx), ByTxOn);
                StartSending();
                break;
            case Strobe.TxOnCca or Strobe.SampleCca:
                sampledCca = IsChannelClear();
                if (sampledCca && strobe == Strobe.TxOnCca)
                {
                    StartSending();
                }
                break;
            case Strobe.FlushRx:
                FlushRx();
                break;
            case Strobe.FlushTx:
                txBytes = 0;
                if (state == RadioState.TxUnderflow)
                {
                    Resume();
                }
                break;
            case Strobe.Stop or Strobe.Clear: // no program of the strobe processor ever runs
                break;
            default:
                NoticeUnmodelled(RfSt);
                break;
        }
    }

    private void EnableRx(uint reasons)
    {
        Raise(RfIrqF0, Bit(reasons == 0 && this[RxEnable] != 0, RxMaskZero));
        this[RxEnable] = reasons;
        if (reasons == 0 ? IsReceiving && state != RadioState.Rx : state == RadioState.Idle)
        {
            Resume();
        }
    }

    private void AbortFrame()
    {
        if (state == RadioState.Rx && sfdIsHigh)
        {
            Raise(RfErrF, RxAborted);
        }
    }

    private void Enter(RadioState next, RadioMode mode)
    {
        (state, sfdIsHigh, isLocked, listeningSinceNs) = (next, false, false, Protocol.NeverNs);
        transition.Cancel();
        listening.Cancel();
        if (!IsReceiving || IsCalibrating)
        {
            rssiSettling.Cancel();
            rssiIsValid = false;
        }
        Die.Antenna.Tune(mode, channel);
    }

    /// <summary>Goes on to receive or to rest, as RXENABLE says.</summary>
    private void Resume()
    {
        if (this[RxEnable] == 0)
        {
            Enter(RadioState.Idle, RadioMode.Off);
            Raise(RfIrqF1, BecameIdle);
        }
        else if (hasOverflowed)
        {
            Enter(RadioState.RxOverflow, RadioMode.RxIdle);
        }
        else
        {
            Calibrate(RadioState.RxCalibration, RadioMode.RxIdle);
            listening.Set(Node.NowNs + TurnaroundNs - SparePreambleNs);
            rssiSettling.Set(Node.NowNs + TurnaroundNs + Antenna.CcaNs);
            Die.Antenna.WatchEnergy(channel);
        }
    }

    private void StartSending()
    {
        AbortFrame();
        ExpectSetting(FrmCtrl0, (this[FrmCtrl0] & (TxModes | AutoCrc)) == AutoCrc);
        Calibrate(RadioState.TxCalibration, RadioMode.TxIdle);
    }

    private void Calibrate(RadioState next, RadioMode mode)
    {
        channel = (int)Math.Clamp((this[FreqCtrl] + 44) / 5, 11, 26);
        ExpectSetting(FreqCtrl, this[FreqCtrl] == 11 + 5 * (channel - 11));
        ExpectSetting(MdmCtrl0, (this[MdmCtrl0] >> 1 & 0xF) == 2); // the preamble's length
        Enter(next, mode);
        transition.Set(Node.NowNs + TurnaroundNs);
        CheckCrystal();
    }

    private void ExpectSetting(uint register, bool isModelled)
    {
        if (!isModelled)
        {
            Node.Notice(NoticeCause.UnmodelledRadioMode, BaseAddress + register);
        }
    }

    private void CheckCrystal()
    {
        if (state != RadioState.Idle && !system.RunsOnCrystal)
        {
            Node.Notice(NoticeCause.RadioWithoutCrystal, BaseAddress);
        }
    }

    private void EndState()
    {
        switch (state)
        {
            case RadioState.RxCalibration or RadioState.RxWait:
                state = RadioState.SfdWait;
                AwaitSfd();
                break;
            case RadioState.SfdWait:
                BeginReception();
                break;
            case RadioState.Rx:
                ReceiveByte();
                break;
            case RadioState.TxCalibration:
                SendTxFifo();
                break;
            case RadioState.AckCalibration:
                Send(RadioState.Ack, ack);
                break;
            case RadioState.Tx or RadioState.Ack when !sfdIsHigh:
                RaiseSfd();
                transition.Set(frameEndNs);
                break;
            default:
                Raise(RfIrqF1, state == RadioState.Ack ? AckDone : TxDone);
                Resume();
                break;
        }
    }

    private void RaiseSfd()
    {
        sfdIsHigh = true;
        macTimer.Capture();
        Raise(RfIrqF0, Sfd);
    }

    private void SendTxFifo()
    {
        Span<byte> frame = stackalloc byte[(int)this[TxRam] & 0x7F];
        if (txBytes < 1 + Math.Max(frame.Length - Antenna.FcsBytes, 0) && !IsSet(FrmCtrl1, IgnoresUnderflow))
        {
            state = RadioState.TxUnderflow;
            Raise(RfErrF, TxUnderflow);
            return;
        }
        for (var index = 0; index < frame.Length; index++)
        {
            frame[index] = (byte)this[TxRam + 4 * (uint)(1 + index)];
        }
        Send(RadioState.Tx, frame);
    }

    private void Send(RadioState next, Span<byte> frame)
    {
        state = next;
        Die.Antenna.Transmit(frame, Array.Find(OutputPowers, power => power.Setting <= this[TxPower]).Dbm);
        frameEndNs = Node.NowNs + Antenna.HeaderNs + (ulong)frame.Length * Antenna.ByteNs;
        transition.Set(Node.NowNs + Antenna.SyncHeaderNs);
    }

    private void Listen()
    {
        if (!IsSet(FrmCtrl0, RxModes))
        {
            listeningSinceNs = Node.NowNs;
            Die.Antenna.Tune(RadioMode.Listen, channel);
        }
    }

    private void OnRxModeChanged()
    {
        ExpectSetting(FrmCtrl0, !IsSet(FrmCtrl0, EnergyScan));
        if (state == RadioState.SfdWait && IsSet(FrmCtrl0, RxModes) == (listeningSinceNs != Protocol.NeverNs))
        {
            SearchAgain();
        }
    }

    private void SearchAgain()
    {
        Enter(RadioState.SfdWait, RadioMode.RxIdle);
        Listen();
    }

    private void AwaitSfd()
    {
        if (isLocked && state == RadioState.SfdWait)
        {
            transition.Set(frameStartNs + Antenna.SyncHeaderNs);
        }
    }

    private void BeginReception()
    {
        (state, bytesHeard, orderedAck) = (RadioState.Rx, 0, null);
        rxFifo.BeginFrame();
        isAccepted = !IsSet(FrmFilt0, FilterOn);
        this[SrcResIndex] = FrameFilter.NoMatch;
        RaiseSfd();
        transition.Set(Node.NowNs + Antenna.ByteNs);
    }

    // The length is byte 0.
    private void ReceiveByte()
    {
        if (!sfdIsHigh) // the end of a frame that was rejected
        {
            EndReception();
            return;
        }
        if (rxFifo.Count == RxFifo.Bytes)
        {
            hasOverflowed = true;
            Enter(RadioState.RxOverflow, RadioMode.RxIdle);
            Raise(RfErrF, RxOverflow);
            UpdateFifoP();
            return;
        }
        rxFifo.Store(ByteToStore());
        if (!isAccepted && bytesHeard == Math.Min(Header.Bytes, psduBytes) && !Filter())
        {
            rxFifo.DropFrame();
            sfdIsHigh = false;
            transition.Set(frameStartNs + Antenna.HeaderNs + (ulong)psduBytes * Antenna.ByteNs);
        }
        else if (bytesHeard++ < psduBytes)
        {
            transition.Set(Node.NowNs + Antenna.ByteNs);
        }
        else
        {
            rxFifo.EndFrame();
            Raise(RfIrqF0, RxDone | FifoP);
            EndReception();
        }
        UpdateFifoP();
    }

    private bool Filter()
    {
        isAccepted = filter.Accepts(Header);
        if (isAccepted)
        {
            Raise(RfIrqF0, Accepted | filter.MatchSource(Header));
        }
        return isAccepted;
    }

    // With AUTOCRC, the RSSI and a status byte stand for the FCS.
    private uint ByteToStore() => (psduBytes - bytesHeard) switch
    {
        _ when bytesHeard == 0 => (uint)psduBytes,
        1 when IsSet(FrmCtrl0, AutoCrc) => RssiValue(frameRssiDbm),
        0 when IsSet(FrmCtrl0, AutoCrc) =>
            Bit(frameIsIntact, CrcOk) | (IsSet(FrmCtrl0, AppendsMatch) ? this[SrcResIndex] : BestCorrelation),
        0 when !frameIsIntact => ~(uint)heard[bytesHeard - 1] & 0xFF,
        _ => heard[bytesHeard - 1],
    };

    private void EndReception()
    {
        var isAsked = IsSet(FrmCtrl0, AutoAck) && IsSet(FrmFilt0, FilterOn) && Header.AsksForAck;
        if (isAccepted && frameIsIntact && (orderedAck == null ? isAsked : orderedAck != Strobe.NoAck))
        {
            var isPending = IsSet(FrmCtrl1, AlwaysPending) || orderedAck == Strobe.AckPending ||
                            (orderedAck == null && IsSet(SrcResIndex, FrameFilter.PendsMatch));
            (ack[0], ack[2]) = ((byte)(FrameHeader.AckType | Bit(isPending, 0x10)), heard[2]);
            ExpectSetting(FsmCtrl, !IsSet(FsmCtrl, SlottedAck));
            Calibrate(RadioState.AckCalibration, RadioMode.TxIdle);
        }
        else if (this[RxEnable] == 0)
        {
            Resume();
        }
        else if (isAccepted && IsSet(FsmCtrl, RxToRxWait))
        {
            Enter(RadioState.RxWait, RadioMode.RxIdle);
            transition.Set(Node.NowNs + TurnaroundNs);
            listening.Set(Node.NowNs + TurnaroundNs - SparePreambleNs);
        }
        else
        {
            SearchAgain();
        }
    }

    private uint TakeFromRxFifo()
    {
        Node.Spins.Disturb();
        if (rxFifo.Count == 0)
        {
            Raise(RfErrF, RxUnderflow);
            return 0;
        }
        var value = rxFifo.Take();
        Raise(RfIrqF0, Bit(rxFifo.IsAtWholeFrame, FifoP));
        UpdateFifoP();
        return value;
    }

    private void FlushRx()
    {
        rxFifo.Flush();
        hasOverflowed = false;
        if (state == RadioState.RxOverflow || (state == RadioState.Rx && this[RxEnable] == 0))
        {
            Resume();
        }
        else if (state == RadioState.Rx)
        {
            SearchAgain();
        }
    }

    private void UpdateFifoP()
    {
        var passed = state == RadioState.Rx && !isAccepted ? rxFifo.CountBeforeFrame : rxFifo.Count;
        var wasHigh = fifoPIsHigh;
        fifoPIsHigh = hasOverflowed || rxFifo.HasWholeFrame || passed > this[FifoPCtrl];
        if (fifoPIsHigh && !wasHigh)
        {
            Raise(RfIrqF0, FifoP);
        }
    }

    private static uint RssiValue(float dbm) =>
        (byte)(sbyte)Math.Clamp(MathF.Round(dbm + RssiOffsetDb), -127, 127);

    // The air is known only up to the start of the core's slice. Whoever asks for the RSSI gets a new slice.
    private bool HasFreshRssi()
    {
        if (rssiIsValid && Node.NowNs > Node.Time.SliceStartNs + FreshNs)
        {
            Node.Time.EndSlice();
        }
        return rssiIsValid;
    }

    private uint ReadRssi() => HasFreshRssi() ? RssiValue(Die.Antenna.RecentDbm) : 0x80;

    private bool IsChannelClear()
    {
        var isQuiet = !IsSet(CcaCtrl1, CcaByEnergy) ||
                      (rssiIsValid && (sbyte)RssiValue(Die.Antenna.RecentDbm) < (sbyte)this[CcaCtrl0]);
        return isQuiet && !(IsSet(CcaCtrl1, CcaByFrame) && state == RadioState.Rx && sfdIsHigh);
    }

    private uint RandomBits()
    {
        Node.Spins.Disturb();
        return IsReceiving ? (uint)Die.Random.Next(4) : 0;
    }
}
