using System;
using Testbed.Core;
using Testbed.Hardware;
using Testbed.Wire;
using static Testbed.Chips.Cc2538.RadioBit;
using static Testbed.Chips.Cc2538.RadioRegister;
using static Testbed.Hardware.Registers;

namespace Testbed.Chips.Cc2538;

/// <summary>The states in which the RF core sends and receives.</summary>
public sealed class Transceiver
{
    // 12 symbols: a calibration, the wait before an ACK, and the pause between two frames.
    private const ulong TurnaroundNs = 192_000;

    // The receiver needs only the end of a preamble (MDMCTRL0.DEM_NUM_ZEROS), so it may miss the first half.
    private const ulong SparePreambleNs = 2 * Antenna.ByteNs;

    private const uint ByRxOn = 0x80, ByTxOn = 0x40, ByMaskBit = 0x20; // who has set RXENABLE

    private readonly Node node;
    private readonly Antenna antenna;
    private readonly Registers registers;
    private readonly RadioFlags flags;
    private readonly SystemControl system;
    private readonly MacTimer macTimer;
    private readonly Alarm transition, listening;
    private readonly byte[] ack = new byte[FrameHeader.AckBytes];
    private int channel;
    private ulong listeningSinceNs = Protocol.NeverNs, frameEndNs;
    private Strobe? orderedAck;
    private bool isLocked, sampledCca;
    private bool wasLookedAt; // since the last byte that had an alarm

    public Transceiver(Slot slot, Registers registers, RadioFlags flags, MacTimer macTimer)
    {
        (node, antenna, system) = (slot.Die.Node, slot.Die.Antenna, slot.Die.Find<SystemControl>());
        (this.registers, this.flags, this.macTimer) = (registers, flags, macTimer);
        (Reception, TxFifo) = (new Reception(registers, flags), new TxFifo(registers, flags));
        transition = node.NewAlarm(EndState);
        listening = node.NewAlarm(Listen);
        RssiMeter = new RssiMeter(node, antenna);
        RssiMeter.Updated += () => SignalsChanged?.Invoke();
        system.CrystalClock.FrequencyChanged += CheckCrystal;
    }

    /// <summary>The SFD, or whether the RSSI is valid, may have changed.</summary>
    public event Action? SignalsChanged;

    public Reception Reception { get; }
    public TxFifo TxFifo { get; }
    public RssiMeter RssiMeter { get; }
    public RadioState State { get; private set; }

    public bool SfdIsHigh
    {
        get;
        private set
        {
            field = value;
            SignalsChanged?.Invoke();
        }
    }

    private bool IsSending => State >= RadioState.TxCalibration;
    public bool IsReceiving => State is >= RadioState.RxCalibration and <= RadioState.RxWait;

    public void OnFrameStart(ulong startNs, float rssiDbm, ReadOnlySpan<byte> psdu)
    {
        // The node has run ahead, and may have stopped listening since.
        if (listeningSinceNs <= startNs && !isLocked)
        {
            Reception.Expect(startNs, rssiDbm, psdu);
            isLocked = true;
            AwaitSfd();
        }
    }

    public void OnFrameAmended(ReadOnlySpan<byte> psdu)
    {
        if (isLocked)
        {
            Reception.Amend(psdu);
            if (Reception.IsArriving)
            {
                transition.Set(Math.Min(transition.AtNs, Reception.NextEventfulByteNs));
            }
        }
    }

    /// <summary>Before any use of the radio. While it is in use, each byte has an alarm.</summary>
    public void CatchUp()
    {
        if (Reception.IsArriving && !wasLookedAt)
        {
            wasLookedAt = true;
            node.Spins.Disturb();
            if (Reception.StoreBytesBefore(Math.Min(node.NowNs + 1, transition.AtNs)))
            {
                node.Time.EndSlice(); // so that the air can still amend them
            }
            transition.Set(Reception.NextByteNs);
        }
    }

    public bool IsCalibrating =>
        State is RadioState.RxCalibration or RadioState.TxCalibration or RadioState.AckCalibration;

    public uint Status() =>
        Bit(Reception.Fifo.Count > 0 && !Reception.HasOverflowed, 0x80) | Bit(Reception.FifoPIsHigh, 0x40) |
        Bit(SfdIsHigh, 0x20) | Bit(IsChannelClear(atAGlance: true), 0x10) | Bit(sampledCca, 0x08) |
        Bit(State != RadioState.Idle && !IsCalibrating, 0x04) | Bit(IsSending, 0x02) | Bit(IsReceiving, 0x01);

    public void Obey(Strobe strobe)
    {
        RssiMeter.EndPolling();
        switch (strobe)
        {
            case Strobe.RxOn:
                registers[RxEnable] |= ByRxOn;
                AbortFrame();
                Resume();
                break;
            case Strobe.RxMaskBitSet or Strobe.RxMaskBitClear:
                var maskBit = Bit(strobe == Strobe.RxMaskBitSet, ByMaskBit);
                EnableRx(registers[RxEnable] & ~ByMaskBit | maskBit);
                break;
            case Strobe.RfOff when State == RadioState.Idle:
            case Strobe.Ack or Strobe.AckPending or Strobe.NoAck when State != RadioState.Rx:
                flags.Raise(RfErrF, StrobeError);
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
                registers[RxEnable] |= Bit(IsSet(FrmCtrl1, RxAfterTx), ByTxOn);
                StartSending();
                break;
            case Strobe.TxOnCca or Strobe.SampleCca:
                if (SampleCca() && strobe == Strobe.TxOnCca)
                {
                    StartSending();
                }
                break;
            case Strobe.FlushRx:
                FlushRx();
                break;
            case Strobe.FlushTx:
                FlushTx();
                break;
            default:
                flags.Notice(NoticeCause.UnmodelledRegister, RfSt);
                break;
        }
        Reception.UpdateFifoP();
    }

    private bool SampleCca() => sampledCca = IsChannelClear();

    private void FlushTx()
    {
        TxFifo.Flush();
        if (State == RadioState.TxUnderflow)
        {
            Resume();
        }
    }

    public void EnableRx(uint reasons)
    {
        flags.Raise(RfIrqF0, Bit(reasons == 0 && registers[RxEnable] != 0, RxMaskZero));
        registers[RxEnable] = reasons;
        if (reasons == 0 ? IsReceiving && State != RadioState.Rx : State == RadioState.Idle)
        {
            Resume();
        }
    }

    private void AbortFrame()
    {
        if (State == RadioState.Rx && SfdIsHigh)
        {
            flags.Raise(RfErrF, RxAborted);
        }
    }

    private void Enter(RadioState next, RadioMode mode)
    {
        (State, SfdIsHigh, isLocked, listeningSinceNs) = (next, false, false, Protocol.NeverNs);
        Reception.Stop();
        transition.Cancel();
        listening.Cancel();
        if (!IsReceiving || IsCalibrating)
        {
            RssiMeter.Stop();
        }
        antenna.Tune(mode, channel);
    }

    /// <summary>Goes on to receive or to rest, as RXENABLE says.</summary>
    private void Resume()
    {
        if (registers[RxEnable] == 0)
        {
            Enter(RadioState.Idle, RadioMode.Off);
            flags.Raise(RfIrqF1, BecameIdle);
        }
        else if (Reception.HasOverflowed)
        {
            Enter(RadioState.RxOverflow, RadioMode.RxIdle);
        }
        else
        {
            Calibrate(RadioState.RxCalibration, RadioMode.RxIdle);
            listening.Set(node.NowNs + TurnaroundNs - SparePreambleNs);
            RssiMeter.SettleAt(node.NowNs + TurnaroundNs + Antenna.CcaNs);
            antenna.WatchEnergy(channel);
        }
    }

    private void StartSending()
    {
        AbortFrame();
        flags.ExpectSetting(FrmCtrl0, (registers[FrmCtrl0] & (TxModes | AutoCrc)) == AutoCrc);
        Calibrate(RadioState.TxCalibration, RadioMode.TxIdle);
    }

    private void Calibrate(RadioState next, RadioMode mode)
    {
        channel = (int)Math.Clamp((registers[FreqCtrl] + 44) / 5, 11, 26);
        flags.ExpectSetting(FreqCtrl, registers[FreqCtrl] == 11 + 5 * (channel - 11));
        flags.ExpectSetting(MdmCtrl0, (registers[MdmCtrl0] >> 1 & 0xF) == 2); // the preamble's length
        flags.ExpectSetting(MdmCtrl1, (registers[MdmCtrl1] & 0x1F) == 0x14); // it sets the sensitivity
        flags.ExpectSetting(CcaCtrl1, (registers[CcaCtrl1] & 7) <= 2); // more hysteresis than at reset
        Enter(next, mode);
        transition.Set(node.NowNs + TurnaroundNs);
        CheckCrystal();
    }

    private void CheckCrystal()
    {
        if (State != RadioState.Idle && !system.RunsOnCrystal)
        {
            flags.Notice(NoticeCause.RadioWithoutCrystal, 0);
        }
    }

    private void EndState()
    {
        switch (State)
        {
            case RadioState.RxCalibration or RadioState.RxWait:
                State = RadioState.SfdWait;
                AwaitSfd();
                break;
            case RadioState.SfdWait:
                BeginReception();
                break;
            case RadioState.Rx when Reception.IsArriving:
                ReceiveByte();
                break;
            case RadioState.Rx: // the end of a frame that was rejected
                EndReception();
                break;
            case RadioState.TxCalibration:
                SendTxFifo();
                break;
            case RadioState.AckCalibration:
                Send(RadioState.Ack, ack);
                break;
            case RadioState.Tx or RadioState.Ack when !SfdIsHigh:
                RaiseSfd();
                transition.Set(frameEndNs);
                break;
            default:
                flags.Raise(RfIrqF1, State == RadioState.Ack ? AckDone : TxDone);
                Resume();
                break;
        }
    }

    private void RaiseSfd()
    {
        SfdIsHigh = true;
        macTimer.Capture();
        flags.Raise(RfIrqF0, Sfd);
    }

    private void SendTxFifo()
    {
        if (!TxFifo.HasWholeFrame && !IsSet(FrmCtrl1, IgnoresUnderflow))
        {
            State = RadioState.TxUnderflow;
            flags.Raise(RfErrF, TxUnderflow);
            return;
        }
        Span<byte> frame = stackalloc byte[TxFifo.PsduBytes];
        TxFifo.CopyTo(frame);
        Send(RadioState.Tx, frame);
    }

    private void Send(RadioState next, Span<byte> frame)
    {
        State = next;
        antenna.Transmit(frame, Array.Find(OutputPowers, power => power.Setting <= registers[TxPower]).Dbm);
        frameEndNs = node.NowNs + Antenna.HeaderNs + (ulong)frame.Length * Antenna.ByteNs;
        transition.Set(node.NowNs + Antenna.SyncHeaderNs);
    }

    private void Listen()
    {
        if (!IsSet(FrmCtrl0, RxModes))
        {
            listeningSinceNs = node.NowNs;
            antenna.Tune(RadioMode.Listen, channel);
        }
    }

    public void OnRxModeChanged()
    {
        RssiMeter.Scan(IsSet(FrmCtrl0, EnergyScan));
        if (State == RadioState.SfdWait && IsSet(FrmCtrl0, RxModes) == (listeningSinceNs != Protocol.NeverNs))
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
        if (isLocked && State == RadioState.SfdWait)
        {
            transition.Set(Reception.SfdNs);
        }
    }

    private void BeginReception()
    {
        (State, orderedAck) = (RadioState.Rx, null);
        Reception.Begin();
        RaiseSfd();
        AwaitByte();
    }

    private void AwaitByte()
    {
        transition.Set(wasLookedAt ? Reception.NextByteNs : Reception.NextEventfulByteNs);
        wasLookedAt = false;
    }

    private void ReceiveByte()
    {
        Reception.StoreBytesBefore(node.NowNs);
        switch (Reception.ReceiveByte())
        {
            case Reception.Outcome.Overflowed:
                Enter(RadioState.RxOverflow, RadioMode.RxIdle);
                flags.Raise(RfErrF, RxOverflow);
                break;
            case Reception.Outcome.Rejected:
                SfdIsHigh = false;
                transition.Set(Reception.EndNs);
                break;
            case Reception.Outcome.Whole:
                EndReception();
                break;
        }
        Reception.UpdateFifoP();
        if (Reception.IsArriving)
        {
            AwaitByte();
        }
    }

    private void EndReception()
    {
        var isAsked = IsSet(FrmCtrl0, AutoAck) && IsSet(FrmFilt0, FilterOn) && Reception.Header.AsksForAck;
        var isWanted = orderedAck == null ? isAsked : orderedAck != Strobe.NoAck;
        if (Reception.IsAccepted && Reception.IsIntact && isWanted)
        {
            var isPending = IsSet(FrmCtrl1, AlwaysPending) || orderedAck == Strobe.AckPending ||
                            (orderedAck == null && IsSet(SrcResIndex, FrameFilter.PendsMatch));
            (ack[0], ack[2]) = ((byte)(FrameHeader.AckType | Bit(isPending, 0x10)), Reception.SequenceNumber);
            flags.ExpectSetting(FsmCtrl, !IsSet(FsmCtrl, SlottedAck));
            Calibrate(RadioState.AckCalibration, RadioMode.TxIdle);
        }
        else if (registers[RxEnable] == 0)
        {
            Resume();
        }
        else if (Reception.IsAccepted && IsSet(FsmCtrl, RxToRxWait))
        {
            Enter(RadioState.RxWait, RadioMode.RxIdle);
            transition.Set(node.NowNs + TurnaroundNs);
            listening.Set(node.NowNs + TurnaroundNs - SparePreambleNs);
        }
        else
        {
            SearchAgain();
        }
    }

    private void FlushRx()
    {
        Reception.Flush();
        if (State == RadioState.RxOverflow || (State == RadioState.Rx && registers[RxEnable] == 0))
        {
            Resume();
        }
        else if (State == RadioState.Rx)
        {
            SearchAgain();
        }
    }

    private bool IsSet(uint offset, uint bits) => registers.IsSet(offset, bits);

    public bool IsChannelClear(bool atAGlance = false)
    {
        var threshold = (sbyte)registers[CcaCtrl0];
        var isQuiet = !IsSet(CcaCtrl1, CcaByEnergy) ||
                      (atAGlance ? RssiMeter.IsBelowAtAGlance(threshold) : RssiMeter.IsBelow(threshold));
        return isQuiet && !(IsSet(CcaCtrl1, CcaByFrame) && State == RadioState.Rx && SfdIsHigh);
    }
}
