using System;
using System.Numerics;
using Testbed.Core;
using Testbed.Hardware;
using Testbed.Wire;
using static Testbed.Chips.Nrf52840.RadioRegister;

namespace Testbed.Chips.Nrf52840;

/// <summary>The RADIO in IEEE 802.15.4 mode: its states, and the frames that it sends and receives.</summary>
public sealed class Radio : NordicPeripheral, IRadio
{
    // Product specification, "IEEE 802.15.4 operation": tTXEN and tRXEN, their fast kinds, and tTXDISABLE.
    private const ulong RampUpNs = 130_000, FastRampUpNs = 40_000, TxDisableNs = 21_000;

    // Nordic's nrf_802154 driver: how long after the signal a receiver's events come, and the fast ramp-up
    // of a transmitter when the receiver was on.
    private const ulong RxChainDelayNs = 23_000, RxToTxNs = 20_000;

    private const uint MaxPsduBytes = 127;

    private readonly Clock clock;
    private readonly RadioMeasurements measurements;
    private readonly Alarm transition, framePart, bitMatch;
    private readonly byte[] frame = new byte[MaxPsduBytes];
    private RadioState state;
    private int channel, psduBytes, nextFrameEvent;
    private uint packetAddress;
    private ulong listeningSinceNs, frameStartNs, countingSinceNs = Protocol.NeverNs;
    private float frameRssiDbm;
    private bool frameIsIntact;

    public Radio(Slot slot) : base(slot)
    {
        Declare(RadioTask.All, RadioEvent.All, RadioShortcuts.Bits);
        Show(CrcStatus);
        Show(RxMatch); // this mode has one logical address, and no device address
        Show(DeviceAddressIndex);
        Show(PduStatus);
        Show(RssiSample);
        Show(EdSample);
        Keep(PacketPtr, Tifs); // the addresses among them serve other modes, as do the next two
        Keep(Whitening);
        Keep(FirstDeviceAddress, HeaderMatchMask); // a header match only raises an event, which is noticed
        Keep(Bcc);
        Keep(ModeCnf0);
        Keep(Sfd, EdCnt);
        Keep(CcaCtrl);
        Keep(Power);
        transition = Node.NewAlarm(EndTransition);
        framePart = Node.NewAlarm(EndFramePart);
        bitMatch = Node.NewAlarm(() => Signal(RadioEvent.BcMatch));
        measurements = new RadioMeasurements(this, number => Signal(number));
        clock = Die.Find<Clock>();
        clock.CrystalStopped += CheckCrystal;
        ResetRegisters();
    }

    public void OnFrameStart(ulong startNs, float rssiDbm, ReadOnlySpan<byte> psdu)
    {
        // The node has run ahead, and may have stopped listening since.
        if (state == RadioState.Rx && listeningSinceNs <= startNs && !framePart.IsSet)
        {
            psdu.CopyTo(frame);
            (psduBytes, frameRssiDbm, frameIsIntact) = (psdu.Length, rssiDbm, false);
            BeginFrame(startNs + RxChainDelayNs);
        }
    }

    public void OnFrameEnd(bool intact) => frameIsIntact = intact;

    public void OnMeasured(Measured measured) => measurements.OnMeasured(measured);

    protected override uint ReadRegister(uint offset) =>
        offset == State ? (uint)state : base.ReadRegister(offset);

    protected override void WriteRegister(uint offset, uint value)
    {
        if (offset == Power && (value & 1) != this[Power])
        {
            Enter(RadioState.Disabled, RadioMode.Off);
            ResetRegisters();
        }
        base.WriteRegister(offset, offset == Power ? value & 1 : value);
        if (offset == Bcc)
        {
            AwaitBitCount();
        }
        else if (offset == Tifs && value != 0)
        {
            NoticeUnmodelled(offset);
        }
    }

    protected override void RunTask(uint offset)
    {
        switch (offset, state)
        {
            case (_, _) when this[Power] == 0:
                break;
            case (RadioTask.TxEn, RadioState.Disabled or RadioState.RxIdle or RadioState.Rx):
                RampUp(RadioState.TxRu, RadioMode.TxIdle);
                break;
            case (RadioTask.RxEn, RadioState.Disabled or RadioState.TxIdle):
                RampUp(RadioState.RxRu, RadioMode.RxIdle);
                break;
            case (RadioTask.Start, RadioState.TxIdle):
                Transmit();
                break;
            case (RadioTask.Start, RadioState.RxIdle):
                (packetAddress, listeningSinceNs) = (this[PacketPtr], Node.NowNs);
                Dma(packetAddress, 1); // a bad pointer fails here, in the function that gave it
                EnterWhileMeasuring(RadioState.Rx, RadioMode.Listen);
                break;
            case (RadioTask.Stop, RadioState.Rx):
                EnterWhileMeasuring(RadioState.RxIdle, RadioMode.RxIdle);
                break;
            case (RadioTask.Stop, RadioState.Tx):
                Enter(RadioState.TxIdle, RadioMode.TxIdle);
                break;
            case (RadioTask.Disable, RadioState.TxRu or RadioState.TxIdle or RadioState.Tx):
                Enter(RadioState.TxDisable, RadioMode.TxIdle);
                transition.Set(Node.NowNs + TxDisableNs);
                break;
            case (RadioTask.Disable, not RadioState.TxDisable):
                Disable();
                break;
            case (RadioTask.BcStart, _) when IsPastAddress:
                countingSinceNs = Node.NowNs;
                AwaitBitCount();
                break;
            case (RadioTask.BcStop, _):
                StopBitCounter();
                break;
            default:
                RunMeasurementTask(offset);
                break;
        }
    }

    private void ResetRegisters()
    {
        ClearRegisters();
        (this[Megahertz], this[ModeCnf0], this[Sfd], this[CcaCtrl], this[Power]) =
            (2, 0x200, 0xA7, 0x052D0000, 1);
    }

    /// <summary>Raises events that happen together, then runs each task of their shortcuts once.</summary>
    private void Signal(params ReadOnlySpan<int> numbers)
    {
        foreach (var number in numbers)
        {
            Raise(number);
        }
        var tasksRun = 0UL;
        for (var bits = ShortcutBits & (1u << RadioShortcuts.All.Length) - 1; bits != 0; bits &= bits - 1)
        {
            var (source, task) = RadioShortcuts.All[BitOperations.TrailingZeroCount(bits)];
            if (numbers.Contains(source) && (tasksRun >> (int)task & 1) == 0)
            {
                tasksRun |= 1UL << (int)task;
                RunTask(task);
            }
        }
    }

    private void Enter(RadioState next, RadioMode mode)
    {
        state = next;
        transition.Cancel();
        framePart.Cancel();
        measurements.Cancel();
        StopBitCounter();
        Die.Antenna.Tune(mode, channel);
    }

    private void EnterWhileMeasuring(RadioState next, RadioMode mode)
    {
        var endNs = measurements.EndNs;
        Enter(next, mode);
        measurements.GoOnUntil(endNs);
    }

    private void RunMeasurementTask(uint task) =>
        measurements.RunTask(task, state, IsPastAddress ? frameRssiDbm : null);

    private void RampUp(RadioState next, RadioMode mode)
    {
        var megahertz = this[Megahertz];
        channel = (int)Math.Clamp(megahertz / 5 + 10, 11, 26);
        ExpectSetting(Megahertz, megahertz == 5 * (channel - 10));
        foreach (var (register, mask, value) in RadioFormat.Ieee802154)
        {
            ExpectSetting(register, (this[register] & mask) == value);
        }
        var fastNs = state is RadioState.RxIdle or RadioState.Rx ? RxToTxNs : FastRampUpNs;
        Enter(next, mode);
        transition.Set(Node.NowNs + ((this[ModeCnf0] & 1) != 0 ? fastNs : RampUpNs));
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
        if (!clock.CrystalRuns &&
            state is RadioState.RxIdle or RadioState.Rx or RadioState.TxIdle or RadioState.Tx)
        {
            Node.Notice(NoticeCause.RadioWithoutCrystal, BaseAddress);
        }
    }

    private void Disable()
    {
        Enter(RadioState.Disabled, RadioMode.Off);
        Signal(RadioEvent.Disabled);
    }

    private void EndTransition()
    {
        if (state == RadioState.TxDisable)
        {
            Disable();
            return;
        }
        state = state == RadioState.TxRu ? RadioState.TxIdle : RadioState.RxIdle;
        CheckCrystal();
        var waitingTask = measurements.TaskAfterRampUp;
        Signal(RadioEvent.Ready, state == RadioState.TxIdle ? RadioEvent.TxReady : RadioEvent.RxReady);
        if (waitingTask is { } task)
        {
            RunMeasurementTask(task);
        }
    }

    private int MaxLength => (int)Math.Min(this[Pcnf1] & 0xFF, MaxPsduBytes);

    private void Transmit()
    {
        psduBytes = Math.Min(Dma(this[PacketPtr], 1)[0] & (int)MaxPsduBytes, MaxLength);
        Dma(this[PacketPtr] + 1, (uint)Math.Max(psduBytes - Antenna.FcsBytes, 0)).CopyTo(frame);
        state = RadioState.Tx;
        Die.Antenna.Transmit(frame.AsSpan(0, psduBytes), (sbyte)this[TxPower]);
        BeginFrame(Node.NowNs);
    }

    private void BeginFrame(ulong startNs)
    {
        frameStartNs = startNs;
        AwaitFramePart(RadioEvent.Address, Antenna.SyncHeaderNs);
    }

    private void AwaitFramePart(int number, ulong sinceStartNs)
    {
        nextFrameEvent = number;
        framePart.Set(frameStartNs + sinceStartNs);
    }

    private void EndFramePart()
    {
        var payloadBytes = Math.Max(psduBytes - Antenna.FcsBytes, 0);
        var number = nextFrameEvent;
        switch (number)
        {
            case RadioEvent.Address:
                AwaitFramePart(RadioEvent.FrameStart, Antenna.HeaderNs);
                break;
            case RadioEvent.FrameStart:
                if (state == RadioState.Rx)
                {
                    var stored = Math.Min(payloadBytes, MaxLength);
                    var packet = Dma(packetAddress, 1 + (uint)stored);
                    packet[0] = (byte)psduBytes;
                    frame.AsSpan(0, stored).CopyTo(packet[1..]);
                }
                AwaitFramePart(RadioEvent.Payload, Antenna.HeaderNs + (ulong)payloadBytes * Antenna.ByteNs);
                break;
            case RadioEvent.Payload:
                AwaitFramePart(RadioEvent.End, Antenna.HeaderNs + (ulong)psduBytes * Antenna.ByteNs);
                break;
            default:
                EndFrame(payloadBytes);
                return;
        }
        Signal(number);
    }

    private bool IsPastAddress => framePart.IsSet && nextFrameEvent != RadioEvent.Address;

    // It counts on after a match, so a handler can ask for a later one.
    private void AwaitBitCount()
    {
        var matchNs = countingSinceNs + this[Bcc] * Antenna.ByteNs / 8;
        var isAhead = countingSinceNs != Protocol.NeverNs && matchNs > Node.NowNs;
        bitMatch.Set(isAhead ? matchNs : Protocol.NeverNs);
    }

    private void StopBitCounter()
    {
        countingSinceNs = Protocol.NeverNs;
        bitMatch.Cancel();
    }

    private void EndFrame(int payloadBytes)
    {
        bitMatch.FireIfDue(Node.NowNs);
        StopBitCounter();
        if (state == RadioState.Tx)
        {
            state = RadioState.TxIdle;
            Signal(RadioEvent.End, RadioEvent.PhyEnd);
            return;
        }
        var fits = psduBytes >= Antenna.FcsBytes && psduBytes <= MaxLength;
        if (fits)
        {
            Dma(packetAddress + 1 + (uint)payloadBytes, 1)[0] =
                (byte)RadioMeasurements.EnergyLevel(frameRssiDbm); // the LQI
        }
        state = RadioState.RxIdle;
        this[PduStatus] = Bit(psduBytes > MaxLength, 1);
        this[CrcStatus] = frameIsIntact && fits ? 1u : 0;
        var verdict = this[CrcStatus] == 1 ? RadioEvent.CrcOk : RadioEvent.CrcError;
        Signal(verdict, RadioEvent.End, RadioEvent.PhyEnd);
    }
}
