using System;
using Testbed.Hardware;
using static Testbed.Chips.Cc2538.RadioRegister;

namespace Testbed.Chips.Cc2538;

/// <summary>The RF core as firmware sees it: its registers.</summary>
public sealed class Radio : Peripheral, IRadio
{
    private readonly MacTimer macTimer;
    private readonly RadioFlags flags;
    private readonly Transceiver transceiver;
    private readonly Reception reception;
    private readonly StrobeProcessor processor;

    public Radio(Slot slot) : base(slot)
    {
        Keep(RxRam, RxMaskClr);
        Keep(FreqCtrl, TxPower);
        Keep(FifoPCtrl, CcaCtrl1);
        Keep(RfIrqM0, RfErrM);
        Keep(MdmCtrl0, MdmCtrl1);
        Show(FsmStat0, FsmStat1);
        Show(Rssi, RxLastPtr);
        Disregard(FreqTune);
        Disregard(TxCtrl);
        Disregard(RxCtrl, AdcTest2);
        Disregard(ATest);
        Disregard(ObsCtrl0, ObsCtrl2); // leading one to a pin is noticed
        Disregard(TxFiltCfg);
        foreach (var (offset, value) in ResetValues)
        {
            this[offset] = value;
        }
        macTimer = new MacTimer(slot with { Interrupts = Interrupts[2..] });
        flags = new RadioFlags(slot, Registers);
        transceiver = new Transceiver(slot, Registers, flags, macTimer);
        reception = transceiver.Reception;
        processor = new StrobeProcessor(slot, transceiver, flags, macTimer);
    }

    public void OnFrameStart(ulong startNs, float rssiDbm, ReadOnlySpan<byte> psdu) =>
        transceiver.OnFrameStart(startNs, rssiDbm, psdu);

    public void OnFrameAmended(ReadOnlySpan<byte> psdu) => transceiver.OnFrameAmended(psdu);
    public void OnEnergyChanged(ulong timeNs) => transceiver.RssiMeter.OnEnergyChanged(timeNs);
    public void OnFrameEnd(bool intact) => reception.IsIntact = intact;

    public override uint Read(uint offset)
    {
        transceiver.CatchUp();
        return ReadRegister(offset);
    }

    private uint ReadRegister(uint offset) => offset switch
    {
        FsmStat1 => transceiver.Status(),
        FsmStat0 => (uint)transceiver.State |
                    (transceiver.IsCalibrating ? 0x40 : Bit(transceiver.State != RadioState.Idle, 0x80)),
        Rssi => transceiver.RssiMeter.Read(),
        RssiStat => Bit(transceiver.RssiMeter.IsFresh(), 1),
        RfRnd => RandomBits(),
        RfData => TakeReceived(),
        RxFirst => reception.Fifo.First,
        RxFifoCnt => reception.Fifo.Count,
        RxFirstPtr => reception.Fifo.FirstPointer,
        RxLastPtr => reception.Fifo.LastPointer,
        TxFifoCnt or TxLastPtr => transceiver.TxFifo.Count,
        RfErrF or RfIrqF0 or RfIrqF1 => this[offset],
        RfSt => processor.Instruction,
        >= StrobeProcessor.First and <= StrobeProcessor.Last => processor.Read(offset),
        >= MacTimer.First and <= MacTimer.Last => macTimer.Read(offset),
        _ => base.Read(offset),
    };

    public override void Write(uint offset, uint value)
    {
        transceiver.CatchUp();
        value &= 0xFF;
        switch (offset)
        {
            case RfSt:
                processor.Take(value);
                break;
            case RfData:
                transceiver.TxFifo.Put(value);
                break;
            case RfErrF or RfIrqF0 or RfIrqF1:
                this[offset] &= value;
                break;
            case RxMaskSet or RxMaskClr:
                transceiver.EnableRx(offset == RxMaskSet ? this[RxEnable] | value : this[RxEnable] & ~value);
                break;
            case RfIrqM0 or RfIrqM1 or RfErrM:
                this[offset] = value;
                Node.Spins.Sets();
                break;
            case RxEnable:
                break;
            case FrmCtrl0:
                this[offset] = value;
                transceiver.OnRxModeChanged();
                break;
            case >= StrobeProcessor.First and <= StrobeProcessor.Last:
                processor.Write(offset, value);
                break;
            case >= MacTimer.First and <= MacTimer.Last:
                macTimer.Write(offset, value);
                break;
            default:
                base.Write(offset, value);
                break;
        }
        reception.UpdateFifoP();
        flags.UpdateInterrupts();
    }

    private uint TakeReceived()
    {
        Node.Spins.Disturb();
        return reception.Take();
    }

    private uint RandomBits()
    {
        Node.Spins.Disturb();
        return transceiver.IsReceiving ? (uint)Die.Random.Next(4) : 0;
    }
}
