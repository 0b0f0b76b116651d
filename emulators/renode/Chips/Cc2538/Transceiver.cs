using System;
using Testbed.Core;
using Testbed.Hardware;
using Testbed.Wire;
using static Testbed.Chips.Cc2538.RadioBit;
using static Testbed.Chips.Cc2538.RadioRegister;
using static Testbed.Hardware.Registers;

namespace Testbed.Chips.Cc2538;

/// <summary>The states in which the RF core sends and receives, with its FIFOs and flags.</summary>
public sealed class Transceiver
{
    // 12 symbols: a calibration, the wait before an ACK, and the pause between two frames.
    private const ulong TurnaroundNs = 192_000;

    // The receiver needs only the end of a preamble (MDMCTRL0.DEM_NUM_ZEROS), so it may miss the first half.
    private const ulong SparePreambleNs = 2 * Antenna.ByteNs;

    private const int TxFifoBytes = 128;
    private const uint CrcOk = 0x80, BestCorrelation = 110;
    private const uint ByRxOn = 0x80, ByTxOn = 0x40, ByMaskBit = 0x20; // who has set RXENABLE

    private readonly Node node;
    private readonly Antenna antenna;
    private readonly Registers registers;
    private readonly uint baseAddress;
    private readonly int[] interrupts;
    private readonly SystemControl system;
    private readonly MacTimer macTimer;
    private readonly FrameFilter filter;
    private readonly Alarm transition, listening;
    private readonly byte[] heard = new byte[RxFifo.Bytes], ack = new byte[FrameHeader.AckBytes];
    private int channel, psduBytes, bytesHeard;
    private ulong listeningSinceNs = Protocol.NeverNs, frameStartNs, frameEndNs;
    private float frameRssiDbm;
    private bool fifoPIsHigh, sampledCca;
    private Strobe? orderedAck;
    private bool isLocked, frameIsIntact, isAccepted, hasOverflowed;

    public Transceiver(Slot slot, Registers registers, MacTimer macTimer)
    {
        (node, antenna, system) = (slot.Die.Node, slot.Die.Antenna, slot.Die.Find<SystemControl>());
        (baseAddress, interrupts) = (slot.Address, slot.Interrupts);
        (this.registers, this.macTimer) = (registers, macTimer);
        (filter, RxFifo) = (new FrameFilter(registers), new RxFifo(registers));
        transition = node.NewAlarm(EndState);
        listening = node.NewAlarm(Listen);
        RssiMeter = new RssiMeter(node, antenna);
        RssiMeter.Updated += () => SignalsChanged?.Invoke();
        system.CrystalClock.FrequencyChanged += CheckCrystal;
    }

    /// <summary>The SFD, or whether the RSSI is valid, may have changed.</summary>
    public event Action? SignalsChanged;

    public RxFifo RxFifo { get; }
    public RssiMeter RssiMeter { get; }
    public RadioState State { get; private set; }
    public uint TxBytes { get; private set; }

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

    public void OnFrameAmended(ReadOnlySpan<byte> psdu)
    {
        if (isLocked)
        {
            psdu.CopyTo(heard);
            psduBytes = psdu.Length;
        }
    }

    public void OnFrameEnd(bool intact) => frameIsIntact = intact;

    public bool IsCalibrating =>
        State is RadioState.RxCalibration or RadioState.TxCalibration or RadioState.AckCalibration;

    public uint Status() =>
        Bit(RxFifo.Count > 0 && !hasOverflowed, 0x80) | Bit(fifoPIsHigh, 0x40) | Bit(SfdIsHigh, 0x20) |
        Bit(IsChannelClear(atAGlance: true), 0x10) | Bit(sampledCca, 0x08) |
        Bit(State != RadioState.Idle && !IsCalibrating, 0x04) | Bit(IsSending, 0x02) | Bit(IsReceiving, 0x01);

    public void Raise(uint flags, uint bits)
    {
        registers[flags] |= bits;
        UpdateInterrupts();
    }

    public void UpdateInterrupts()
    {
        var isRaised = IsSet(RfIrqF0, registers[RfIrqM0]) || IsSet(RfIrqF1, registers[RfIrqM1]);
        system.SetLine(interrupts[0], isRaised);
        system.SetLine(interrupts[1], IsSet(RfErrF, registers[RfErrM]));
    }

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
                node.Notice(NoticeCause.UnmodelledRegister, baseAddress + RfSt);
                break;
        }
        UpdateFifoP();
    }

    private bool SampleCca() => sampledCca = IsChannelClear();

    public void PutInTxFifo(uint value)
    {
        if (TxBytes < TxFifoBytes)
        {
            registers[TxRam + 4 * TxBytes++] = value;
        }
        else
        {
            Raise(RfErrF, TxOverflow);
        }
    }

    private void FlushTx()
    {
        TxBytes = 0;
        if (State == RadioState.TxUnderflow)
        {
            Resume();
        }
    }

    public void EnableRx(uint reasons)
    {
        Raise(RfIrqF0, Bit(reasons == 0 && registers[RxEnable] != 0, RxMaskZero));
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
            Raise(RfErrF, RxAborted);
        }
    }

    private void Enter(RadioState next, RadioMode mode)
    {
        (State, SfdIsHigh, isLocked, listeningSinceNs) = (next, false, false, Protocol.NeverNs);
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
            Raise(RfIrqF1, BecameIdle);
        }
        else if (hasOverflowed)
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
        ExpectSetting(FrmCtrl0, (registers[FrmCtrl0] & (TxModes | AutoCrc)) == AutoCrc);
        Calibrate(RadioState.TxCalibration, RadioMode.TxIdle);
    }

    private void Calibrate(RadioState next, RadioMode mode)
    {
        channel = (int)Math.Clamp((registers[FreqCtrl] + 44) / 5, 11, 26);
        ExpectSetting(FreqCtrl, registers[FreqCtrl] == 11 + 5 * (channel - 11));
        ExpectSetting(MdmCtrl0, (registers[MdmCtrl0] >> 1 & 0xF) == 2); // the preamble's length
        ExpectSetting(MdmCtrl1, (registers[MdmCtrl1] & 0x1F) == 0x14); // it sets the sensitivity
        ExpectSetting(CcaCtrl1, (registers[CcaCtrl1] & 7) <= 2); // more hysteresis than at reset
        Enter(next, mode);
        transition.Set(node.NowNs + TurnaroundNs);
        CheckCrystal();
    }

    private void ExpectSetting(uint register, bool isModelled)
    {
        if (!isModelled)
        {
            node.Notice(NoticeCause.UnmodelledRadioMode, baseAddress + register);
        }
    }

    private void CheckCrystal()
    {
        if (State != RadioState.Idle && !system.RunsOnCrystal)
        {
            node.Notice(NoticeCause.RadioWithoutCrystal, baseAddress);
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
            case RadioState.Rx:
                ReceiveByte();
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
                Raise(RfIrqF1, State == RadioState.Ack ? AckDone : TxDone);
                Resume();
                break;
        }
    }

    private void RaiseSfd()
    {
        SfdIsHigh = true;
        macTimer.Capture();
        Raise(RfIrqF0, Sfd);
    }

    private void SendTxFifo()
    {
        Span<byte> frame = stackalloc byte[(int)registers[TxRam] & 0x7F];
        if (TxBytes < 1 + Math.Max(frame.Length - Antenna.FcsBytes, 0) && !IsSet(FrmCtrl1, IgnoresUnderflow))
        {
            State = RadioState.TxUnderflow;
            Raise(RfErrF, TxUnderflow);
            return;
        }
        for (var index = 0; index < frame.Length; index++)
        {
            frame[index] = (byte)registers[TxRam + 4 * (uint)(1 + index)];
        }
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
            transition.Set(frameStartNs + Antenna.SyncHeaderNs);
        }
    }

    private void BeginReception()
    {
        (State, bytesHeard, orderedAck) = (RadioState.Rx, 0, null);
        RxFifo.BeginFrame();
        isAccepted = !IsSet(FrmFilt0, FilterOn);
        registers[SrcResIndex] = FrameFilter.NoMatch;
        RaiseSfd();
        transition.Set(node.NowNs + Antenna.ByteNs);
    }

    // The length is byte 0.
    private void ReceiveByte()
    {
        if (!SfdIsHigh) // the end of a frame that was rejected
        {
            EndReception();
            return;
        }
        if (RxFifo.Count == RxFifo.Bytes)
        {
            hasOverflowed = true;
            Enter(RadioState.RxOverflow, RadioMode.RxIdle);
            Raise(RfErrF, RxOverflow);
            UpdateFifoP();
            return;
        }
        RxFifo.Store(ByteToStore());
        if (!isAccepted && bytesHeard == Math.Min(Header.Bytes, psduBytes) && !Filter())
        {
            RxFifo.DropFrame();
            SfdIsHigh = false;
            transition.Set(frameStartNs + Antenna.HeaderNs + (ulong)psduBytes * Antenna.ByteNs);
        }
        else if (bytesHeard++ < psduBytes)
        {
            transition.Set(node.NowNs + Antenna.ByteNs);
        }
        else
        {
            RxFifo.EndFrame();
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
        1 when IsSet(FrmCtrl0, AutoCrc) => RssiMeter.ValueOf(frameRssiDbm),
        0 when IsSet(FrmCtrl0, AutoCrc) =>
            Bit(frameIsIntact, CrcOk) |
            (IsSet(FrmCtrl0, AppendsMatch) ? registers[SrcResIndex] : BestCorrelation),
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
        else if (registers[RxEnable] == 0)
        {
            Resume();
        }
        else if (isAccepted && IsSet(FsmCtrl, RxToRxWait))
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

    public uint TakeFromRxFifo()
    {
        // Drivers also choose an endless reception to draw random bits, and then never read a byte.
        ExpectSetting(FrmCtrl0, (registers[FrmCtrl0] & RxModes) is 0 or RxModes);
        node.Spins.Disturb();
        if (RxFifo.Count == 0)
        {
            Raise(RfErrF, RxUnderflow);
            return 0;
        }
        var value = RxFifo.Take();
        Raise(RfIrqF0, Bit(RxFifo.IsAtWholeFrame, FifoP));
        UpdateFifoP();
        return value;
    }

    private void FlushRx()
    {
        RxFifo.Flush();
        hasOverflowed = false;
        if (State == RadioState.RxOverflow || (State == RadioState.Rx && registers[RxEnable] == 0))
        {
            Resume();
        }
        else if (State == RadioState.Rx)
        {
            SearchAgain();
        }
    }

    public void UpdateFifoP()
    {
        var passed = State == RadioState.Rx && !isAccepted ? RxFifo.CountBeforeFrame : RxFifo.Count;
        var wasHigh = fifoPIsHigh;
        fifoPIsHigh = hasOverflowed || RxFifo.HasWholeFrame || passed > registers[FifoPCtrl];
        if (fifoPIsHigh && !wasHigh)
        {
            Raise(RfIrqF0, FifoP);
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
