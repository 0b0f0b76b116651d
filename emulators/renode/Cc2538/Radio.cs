using System;
using Testbed.Wire;
using static Testbed.Cc2538.RadioBit;
using static Testbed.Cc2538.RadioRegister;

namespace Testbed.Cc2538;

/// <summary>The RF core: its registers, strobes and states, and the frames that it sends.</summary>
public sealed partial class Radio : Peripheral, IRadio
{
    // 12 symbols: a calibration, the wait before an ACK, and the pause between two frames.
    private const ulong TurnaroundNs = 192_000;

    // The receiver needs only the end of a preamble (MDMCTRL0.DEM_NUM_ZEROS), so it may miss the first half.
    private const ulong SparePreambleNs = 2 * Antenna.ByteNs;

    private const int FifoBytes = 128;
    private const uint ByRxOn = 0x80, ByTxOn = 0x40, ByMaskBit = 0x20; // who has set RXENABLE

    private readonly MacTimer macTimer;
    private readonly Alarm transition, listening;
    private RadioState state;
    private int channel;
    private uint txBytes;
    private ulong frameEndNs;
    private bool sfdIsHigh;

    public Radio(Chip chip) : base(chip, 0x40088000)
    {
        Keep(RxRam, LastTuning);
        Keep(ObsCtrl0, TxFiltCfg);
        foreach (var (offset, value) in ResetValues)
        {
            this[offset] = value;
        }
        macTimer = new MacTimer(chip);
        transition = Node.NewAlarm(EndState);
        listening = Node.NewAlarm(Listen);
        rssiSettling = Node.NewAlarm(() => rssiIsValid = true);
        chip.System.CrystalClock.Changed += CheckCrystal;
    }

    private bool IsSending => state >= RadioState.TxCalibration;
    private bool IsReceiving => state is >= RadioState.RxCalibration and <= RadioState.RxWait;

    public override uint Read(uint offset) => offset switch {
        FsmStat1 => Status(),
        FsmStat0 => (uint)state | (IsCalibrating ? 0x40 : Bit(state != RadioState.Idle, 0x80)),
        Rssi => ReadRssi(),
        RssiStat => Bit(HasFreshRssi(), 1),
        RfRnd => RandomBits(),
        RfData => TakeFromRxFifo(),
        RxFirst => RxByte(taken),
        RxFifoCnt => (uint)(stored - taken),
        RxFirstPtr => (uint)(taken % FifoBytes),
        RxLastPtr => (uint)(stored % FifoBytes),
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
        case RfData when txBytes < FifoBytes:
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

    private uint Status() => Bit(stored > taken && !hasOverflowed, 0x80) | Bit(fifoPIsHigh, 0x40) |
                             Bit(sfdIsHigh, 0x20) | Bit(IsChannelClear(), 0x10) | Bit(sampledCca, 0x08) |
                             Bit(state != RadioState.Idle && !IsCalibrating, 0x04) | Bit(IsSending, 0x02) |
                             Bit(IsReceiving, 0x01);

    private void Raise(uint flags, uint bits)
    {
        this[flags] |= bits;
        UpdateInterrupts();
    }

    private void UpdateInterrupts()
    {
        Chip.SetLine(Interrupt.Radio, IsSet(RfIrqF0, this[RfIrqM0]) || IsSet(RfIrqF1, this[RfIrqM1]));
        Chip.SetLine(Interrupt.RadioError, IsSet(RfErrF, this[RfErrM]));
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
        Node.Antenna.Tune(mode, channel);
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
            Node.Antenna.WatchEnergy(channel);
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
        if (state != RadioState.Idle && !Chip.System.RunsOnCrystal)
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
        case RadioState.Tx or RadioState.Ack when!sfdIsHigh:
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
        Node.Antenna.Transmit(frame, Array.Find(OutputPowers, power => power.Setting <= this[TxPower]).Dbm);
        frameEndNs = Node.NowNs + Antenna.HeaderNs + (ulong)frame.Length * Antenna.ByteNs;
        transition.Set(Node.NowNs + Antenna.SyncHeaderNs);
    }
}
