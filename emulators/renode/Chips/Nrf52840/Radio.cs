using System;
using System.Numerics;
using Testbed.Core;
using Testbed.Hardware;
using Testbed.Wire;
using static Testbed.Chips.Nrf52840.RadioRegister;

namespace Testbed.Chips.Nrf52840;

/// <summary>
/// The RADIO: its states, and the events of the frames that it sends and receives. In any mode but IEEE
/// 802.15.4 it takes its time and current, but the air carries nothing to it or from it.
/// </summary>
public sealed class Radio : NordicPeripheral, IRadio, ISleepListener
{
    // Product specification, "IEEE 802.15.4 operation": tTXEN and tRXEN, their fast kinds, and tTXDISABLE.
    private const ulong RampUpNs = 130_000, FastRampUpNs = 40_000, TxDisableNs = 21_000;

    // Nordic's nrf_802154 driver: how long after the signal a receiver's events come, and the fast ramp-up
    // of a transmitter when the receiver was on.
    private const ulong RxChainDelayNs = 23_000, RxToTxNs = 20_000;

    // The other modes' tTXEN and tTXDISABLE at 1 Mbit/s, as recalled from the product specification.
    private const ulong OtherRampUpNs = 140_000, OtherTxDisableNs = 6_000;

    // Assumed: TIFS has a receiver ready a symbol before the answer is due.
    private const ulong ListensEarlyNs = 16_000;

    // The length and three bytes, as the pattern for ACKs in nrf_802154_core.c shows.
    private const int MatchedBytes = 4;

    // A transmitter that waits this long for its first START is meant as a carrier, which the air lacks.
    private const ulong CarrierNs = 100_000_000;

    private const int WeakestDbm = -40, StrongestDbm = 8;
    private const uint FastRampUp = 1, CcaTestMode = 4, WhiteningFixedBit = 0x40;

    private readonly Clock clock;
    private readonly Ppi ppi;
    private readonly RadioMeasurements measurements;
    private readonly RadioPacket packet;
    private readonly Alarm transition, framePart, bitMatch, headerMatch;
    private RadioState state;
    private RadioFormat format;
    private int channel, payloadBytes, nextFrameEvent;
    private ulong? lastBitNs; // of the frame whose end has disabled the radio by a shortcut
    private ulong listeningSinceNs, frameStartNs, countingSinceNs = Protocol.NeverNs;
    private float frameRssiDbm;
    private bool isIeee802154, frameIsIntact;

    public Radio(Slot slot) : base(slot)
    {
        Declare(RadioTask.All, RadioEvent.All, RadioShortcuts.Bits);
        Show(CrcStatus);
        Show(RxMatch, RxCrc); // this mode has one logical address, and no device address
        Show(DeviceAddressIndex);
        Show(PduStatus);
        Show(RssiSample);
        Show(EdSample);
        Keep(PacketPtr, Pcnf1);
        Keep(CrcCnf, CrcInit);
        Keep(Tifs);
        Disregard(Base0, RxAddresses); // these serve other modes, whose use is noticed
        Disregard(Whitening);
        Disregard(FirstDeviceAddress, DeviceAddressConfiguration - 4);
        Keep(DeviceAddressConfiguration, HeaderMask);
        Keep(Bcc);
        Keep(ModeCnf0);
        Keep(Sfd, EdCnt);
        Keep(CcaCtrl);
        Keep(Power);
        transition = Node.NewAlarm(EndTransition);
        framePart = Node.NewAlarm(EndFramePart);
        bitMatch = Node.NewAlarm(() => Signal(RadioEvent.BcMatch));
        headerMatch = Node.NewAlarm(MatchHeader);
        packet = new RadioPacket(this);
        measurements = new RadioMeasurements(this, number => Signal(number));
        (clock, ppi) = (Die.Find<Clock>(), Die.Find<Ppi>());
        clock.CrystalStopped += CheckCrystal;
        ResetRegisters();
    }

    public void OnFrameStart(ulong startNs, float rssiDbm, ReadOnlySpan<byte> psdu)
    {
        // The node has run ahead, and may have stopped listening since.
        if (state == RadioState.Rx && isIeee802154 && listeningSinceNs <= startNs && !framePart.IsSet)
        {
            (frameRssiDbm, frameIsIntact) = (rssiDbm, false);
            packet.Receive(startNs + RxChainDelayNs, psdu);
            BeginFrame(startNs + RxChainDelayNs);
        }
    }

    public void OnFrameAmended(ReadOnlySpan<byte> psdu) => packet.Amend(psdu);

    public void OnFrameEnd(bool intact) => frameIsIntact = intact;

    public void OnMeasured(Measured measured) => measurements.OnMeasured(measured);

    public void OnSleep() => packet.OnSleep();

    public void OnWake() => packet.OnWake();

    protected override uint ReadRegister(uint offset) =>
        offset == State ? (uint)state : base.ReadRegister(offset);

    protected override void WriteRegister(uint offset, uint value)
    {
        if (offset == Power && (value & 1) != this[Power])
        {
            Enter(RadioState.Disabled, RadioMode.Off);
            ResetRegisters();
        }
        base.WriteRegister(offset, offset switch
        {
            Power => value & 1,
            Whitening => value | WhiteningFixedBit,
            _ => value,
        });
        if (offset == Bcc)
        {
            AwaitBitCount();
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
                StartPacket();
                listeningSinceNs = Node.NowNs;
                EnterWhileMeasuring(RadioState.Rx, isIeee802154 ? RadioMode.Listen : RadioMode.RxIdle);
                break;
            case (RadioTask.Stop, RadioState.Rx):
                EnterWhileMeasuring(RadioState.RxIdle, RadioMode.RxIdle);
                break;
            case (RadioTask.Stop, RadioState.Tx):
                Enter(RadioState.TxIdle, RadioMode.TxIdle);
                break;
            case (RadioTask.Disable, RadioState.TxRu or RadioState.TxIdle or RadioState.Tx):
                Enter(RadioState.TxDisable, RadioMode.TxIdle);
                transition.Set(Node.NowNs + (isIeee802154 ? TxDisableNs : OtherTxDisableNs));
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
            (2, 0x200, Antenna.StandardDelimiter, 0x052D0000, 1);
        (this[Whitening], lastBitNs) = (WhiteningFixedBit, null);
    }

    /// <summary>Raises events that come together, and runs each of their shortcuts' tasks once.</summary>
    private void Signal(params ReadOnlySpan<int> numbers)
    {
        packet.StoreArrivedBytes(); // the PPI may start another peripheral that reads them
        ppi.Hold();
        var (raised, tasksRun) = (0UL, 0UL);
        foreach (var number in numbers)
        {
            Raise(number);
            raised |= 1UL << number;
        }
        for (var bits = ShortcutBits & (1u << RadioShortcuts.All.Length) - 1; bits != 0; bits &= bits - 1)
        {
            var (source, task) = RadioShortcuts.All[BitOperations.TrailingZeroCount(bits)];
            if ((raised >> source & 1) != 0 && (tasksRun >> (int)task & 1) == 0)
            {
                tasksRun |= 1UL << (int)task;
                RunTask(task);
            }
        }
        ppi.Release();
    }

    private void Enter(RadioState next, RadioMode mode)
    {
        measurements.Cancel();
        EnterWhileMeasuring(next, mode);
    }

    private void EnterWhileMeasuring(RadioState next, RadioMode mode)
    {
        state = next;
        transition.Cancel();
        framePart.Cancel();
        headerMatch.Cancel();
        packet.Stop();
        StopBitCounter();
        Die.Antenna.Tune(mode, channel);
        measurements.GoOn();
    }

    private void RunMeasurementTask(uint task)
    {
        NoticeUnless(task != RadioTask.CcaStart || (this[CcaCtrl] & 7) < CcaTestMode, CcaCtrl);
        measurements.RunTask(task, state, IsPastAddress ? frameRssiDbm : null);
    }

    private void RampUp(RadioState next, RadioMode mode)
    {
        channel = (int)Math.Clamp((this[Megahertz] & 0x7F) / 5 + 10, 11, 26);
        isIeee802154 = (this[Mode] & 0xF) == RadioFormat.Ieee802154Mode;
        CheckSettings();
        var readyNs = ReadyNs(next);
        Enter(next, mode);
        transition.Set(readyNs);
    }

    // As recalled from the product specification, TIFS holds only with the default ramp-up, and only where
    // shortcuts lead from a frame's end through DISABLED to the next ramp-up.
    private ulong ReadyNs(RadioState rampUp)
    {
        if (IsSet(ModeCnf0, FastRampUp))
        {
            return Node.NowNs + (state is RadioState.RxIdle or RadioState.Rx ? RxToTxNs : FastRampUpNs);
        }
        var soonestNs = Node.NowNs + (isIeee802154 ? RampUpNs : OtherRampUpNs);
        var earlyNs = rampUp == RadioState.RxRu ? ListensEarlyNs : 0;
        return lastBitNs is { } sinceNs && (ShortcutBits & RadioShortcuts.AfterDisabled) != 0
            ? Math.Max(soonestNs, sinceNs + (this[Tifs] & 0x3FF) * 1000UL - earlyNs)
            : soonestNs;
    }

    private void CheckSettings()
    {
        ExpectSetting(Mode, isIeee802154);
        if (isIeee802154)
        {
            ExpectSetting(Megahertz, this[Megahertz] == 5 * (channel - 10));
            foreach (var (register, mask, value) in RadioFormat.Ieee802154Settings)
            {
                ExpectSetting(register, (this[register] & mask) == value);
            }
        }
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
        lastBitNs = null;
    }

    private void EndTransition()
    {
        if (state == RadioState.TxDisable)
        {
            Disable();
            return;
        }
        if (state == RadioState.TxIdle)
        {
            Node.Notice(NoticeCause.UnmodelledRadioMode, BaseAddress + State);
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
        if (state == RadioState.TxIdle)
        {
            transition.Set(Node.NowNs + CarrierNs);
        }
    }

    private void StartPacket()
    {
        format = isIeee802154 ? RadioFormat.Ieee802154 : RadioFormat.Of(Registers);
        packet.Start();
        Die.Antenna.UseDelimiter((byte)this[Sfd]);
    }

    private void Transmit()
    {
        var listedDbm = RadioPower.Dbm((sbyte)this[TxPower]);
        NoticeUnless(listedDbm != null, TxPower);
        var powerDbm = listedDbm ?? Math.Clamp((int)(sbyte)this[TxPower], WeakestDbm, StrongestDbm);
        StartPacket();
        state = RadioState.Tx;
        transition.Cancel();
        if (isIeee802154)
        {
            packet.Send(powerDbm);
        }
        else
        {
            Die.Antenna.TransmitUnheard(powerDbm);
        }
        BeginFrame(Node.NowNs);
    }

    private void BeginFrame(ulong startNs)
    {
        frameStartNs = startNs;
        AwaitFramePart(RadioEvent.Address, format.AddressEndNs);
    }

    private void AwaitFramePart(int number, ulong sinceStartNs)
    {
        nextFrameEvent = number;
        framePart.Set(frameStartNs + sinceStartNs);
    }

    private void EndFramePart()
    {
        switch (nextFrameEvent)
        {
            case RadioEvent.Address:
                AwaitFramePart(RadioEvent.FrameStart, format.HeaderEndNs);
                // SYNC belongs in the preamble, but no frame can show here before its delimiter.
                Signal(state == RadioState.Rx ? [RadioEvent.Sync, RadioEvent.Address] : [RadioEvent.Address]);
                break;
            case RadioEvent.FrameStart:
                payloadBytes =
                    isIeee802154 ? packet.PayloadBytes : RadioFormat.PayloadBytes(Registers, packet.InRam(2));
                AwaitHeader();
                AwaitFramePart(RadioEvent.Payload, format.PayloadEndNs(payloadBytes));
                Signal(RadioEvent.FrameStart);
                break;
            case RadioEvent.Payload:
                AwaitFramePart(RadioEvent.End, FrameNs);
                Signal(RadioEvent.Payload);
                break;
            default:
                EndFrame();
                break;
        }
    }

    private ulong FrameNs => isIeee802154
        ? format.PayloadEndNs(packet.PsduBytes)
        : format.PayloadEndNs(payloadBytes) + format.TrailerNs;

    private void AwaitHeader()
    {
        if (state == RadioState.Rx && this[HeaderMask] != 0 && 1 + packet.PsduBytes >= MatchedBytes)
        {
            headerMatch.Set(frameStartNs + format.PayloadEndNs(MatchedBytes - 1));
        }
    }

    private void MatchHeader()
    {
        if (((packet.FirstWord ^ this[HeaderPattern]) & this[HeaderMask]) == 0)
        {
            Signal(RadioEvent.MhrMatch);
        }
    }

    private bool IsPastAddress => framePart.IsSet && nextFrameEvent != RadioEvent.Address;

    // It counts on after a match, so a handler can ask for a later one.
    private void AwaitBitCount()
    {
        var matchNs = countingSinceNs + this[Bcc] * format.BitNs;
        var isAhead = countingSinceNs != Protocol.NeverNs && matchNs > Node.NowNs;
        bitMatch.Set(isAhead ? matchNs : Protocol.NeverNs);
    }

    private void StopBitCounter()
    {
        countingSinceNs = Protocol.NeverNs;
        bitMatch.Cancel();
    }

    private void EndFrame()
    {
        bitMatch.FireIfDue(Node.NowNs);
        if (state is not (RadioState.Tx or RadioState.Rx)) // the match has stopped it, through the PPI
        {
            return;
        }
        StopBitCounter();
        packet.Stop();
        if ((ShortcutBits & RadioShortcuts.DisableAtEnd) != 0)
        {
            lastBitNs = Node.NowNs - (state == RadioState.Rx ? RxChainDelayNs : 0);
        }
        if (state == RadioState.Tx)
        {
            state = RadioState.TxIdle;
            Signal(RadioEvent.End, RadioEvent.PhyEnd);
            return;
        }
        packet.EndReception(frameIsIntact, (byte)RadioMeasurements.EnergyLevel(frameRssiDbm));
        state = RadioState.RxIdle;
        var isGood = frameIsIntact && packet.HasFcs && !packet.IsTooLong;
        (this[PduStatus], this[CrcStatus], this[RxCrc]) =
            (Bit(packet.IsTooLong, 1), Bit(isGood, 1), packet.Fcs);
        Signal(isGood ? RadioEvent.CrcOk : RadioEvent.CrcError, RadioEvent.End, RadioEvent.PhyEnd);
    }
}
