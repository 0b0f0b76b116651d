using System;
using Testbed.Hardware;
using static Testbed.Chips.Cc2538.RadioBit;
using static Testbed.Chips.Cc2538.RadioRegister;

namespace Testbed.Chips.Cc2538;

/// <summary>The RF core as firmware sees it: its registers and strobes.</summary>
public sealed class Radio : Peripheral, IRadio
{
    private const uint ByRxOn = 0x80, ByTxOn = 0x40, ByMaskBit = 0x20; // who has set RXENABLE

    private readonly MacTimer macTimer;
    private readonly Transceiver transceiver;

    public Radio(Slot slot) : base(slot)
    {
        Keep(RxRam, LastTuning);
        Keep(ObsCtrl0, TxFiltCfg);
        foreach (var (offset, value) in ResetValues)
        {
            this[offset] = value;
        }
        macTimer = new MacTimer(slot with { Interrupts = Interrupts[2..] });
        transceiver = new Transceiver(slot, Registers, macTimer);
    }

    public void OnFrameStart(ulong startNs, float rssiDbm, ReadOnlySpan<byte> psdu) =>
        transceiver.OnFrameStart(startNs, rssiDbm, psdu);

    public void OnFrameEnd(bool intact) => transceiver.OnFrameEnd(intact);

    public override uint Read(uint offset) => offset switch
    {
        FsmStat1 => transceiver.Status(),
        FsmStat0 => (uint)transceiver.State |
                    (transceiver.IsCalibrating ? 0x40 : Bit(transceiver.State != RadioState.Idle, 0x80)),
        Rssi => transceiver.RssiMeter.Read(),
        RssiStat => Bit(transceiver.RssiMeter.IsFresh(), 1),
        RfRnd => RandomBits(),
        RfData => transceiver.TakeFromRxFifo(),
        RxFirst => transceiver.RxFifo.First,
        RxFifoCnt => transceiver.RxFifo.Count,
        RxFirstPtr => transceiver.RxFifo.FirstPointer,
        RxLastPtr => transceiver.RxFifo.LastPointer,
        TxFifoCnt or TxLastPtr => transceiver.TxBytes,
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
            case RfData:
                transceiver.PutInTxFifo(value);
                break;
            case RfErrF or RfIrqF0 or RfIrqF1:
                this[offset] &= value;
                break;
            case RxMaskSet or RxMaskClr:
                transceiver.EnableRx(offset == RxMaskSet ? this[RxEnable] | value : this[RxEnable] & ~value);
                break;
            case RxEnable:
                break;
            case FrmCtrl0:
                this[offset] = value;
                transceiver.OnRxModeChanged();
                break;
            case >= MacTimer.First and <= MacTimer.Last:
                macTimer.Write(offset, value);
                break;
            default:
                base.Write(offset, value);
                break;
        }
        transceiver.UpdateFifoP();
        transceiver.UpdateInterrupts();
    }

    private void Obey(Strobe strobe)
    {
        switch (strobe)
        {
            case Strobe.RxOn:
                this[RxEnable] |= ByRxOn;
                transceiver.AbortFrame();
                transceiver.Resume();
                break;
            case Strobe.RxMaskBitSet or Strobe.RxMaskBitClear:
                var maskBit = Bit(strobe == Strobe.RxMaskBitSet, ByMaskBit);
                transceiver.EnableRx(this[RxEnable] & ~ByMaskBit | maskBit);
                break;
            case Strobe.RfOff when transceiver.State == RadioState.Idle:
            case Strobe.Ack or Strobe.AckPending or Strobe.NoAck when transceiver.State != RadioState.Rx:
                transceiver.Raise(RfErrF, StrobeError);
                break;
            case Strobe.RfOff:
                transceiver.AbortFrame();
                transceiver.EnableRx(0);
                transceiver.Resume();
                break;
            case Strobe.Ack or Strobe.AckPending or Strobe.NoAck:
                transceiver.OrderedAck = strobe;
                break;
            case Strobe.TxOn:
                this[RxEnable] |= Bit(IsSet(FrmCtrl1, RxAfterTx), ByTxOn);
                transceiver.StartSending();
                break;
            case Strobe.TxOnCca or Strobe.SampleCca:
                if (transceiver.SampleCca() && strobe == Strobe.TxOnCca)
                {
                    transceiver.StartSending();
                }
                break;
            case Strobe.FlushRx:
                transceiver.FlushRx();
                break;
            case Strobe.FlushTx:
                transceiver.FlushTx();
                break;
            case Strobe.Stop or Strobe.Clear: // no program of the strobe processor ever runs
                break;
            default:
                NoticeUnmodelled(RfSt);
                break;
        }
    }

    private uint RandomBits()
    {
        Node.Spins.Disturb();
        return transceiver.IsReceiving ? (uint)Die.Random.Next(4) : 0;
    }
}
