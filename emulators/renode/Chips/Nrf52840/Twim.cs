using System;
using Testbed.Core;
using Testbed.Hardware;

namespace Testbed.Chips.Nrf52840;

/// <summary>
/// The I²C master. A task that comes during a byte waits for its end. As the product specification says, it
/// stops neither after its last byte nor after an error, but holds the bus until STOP.
/// </summary>
public sealed class Twim
{
    // The legacy master has these too.
    public const uint StartRx = 0x00, StartTx = 0x08, Stop = 0x14, Suspend = 0x1C, Resume = 0x20;
    public const uint ErrorSource = 0x4C4, Rate = 0x524, Address = 0x588, AddressRefused = 2, DataRefused = 4;
    public const int Stopped = 1, Error = 9, Suspended = 18;
    public const uint ConditionBits = 1, ByteBits = 9; // a start or stop; a byte and its acknowledgement

    private const int RxStarted = 19, TxStarted = 20, LastRx = 23, LastTx = 24;
    private const int LastTxStartRx = 7, LastTxSuspend = 8, LastTxStop = 9;
    private const int LastRxStartTx = 10, LastRxSuspend = 11, LastRxStop = 12;

    private readonly NordicPeripheral owner;
    private readonly I2c bus;
    private readonly DmaBuffer sending, receiving;
    private readonly Alarm stepEnd;
    private Step step;
    private II2cDevice? device; // null after a refusal
    private uint? nextStart;
    private bool isReading, wantsStop, wantsSuspend, isSuspended;

    public Twim(NordicPeripheral owner, I2c bus)
    {
        (this.owner, this.bus) = (owner, bus);
        (sending, receiving) = (new(owner, DmaBuffer.Sending), new(owner, DmaBuffer.Receiving));
        stepEnd = owner.Node.NewAlarm(EndStep);
    }

    private enum Step
    {
        Idle,
        Address,
        Byte,
        Holding,
        Stop,
    }

    public static ReadOnlySpan<uint> Tasks => [StartRx, StartTx, Stop, Suspend, Resume];

    public static ReadOnlySpan<int> Events =>
        [Stopped, Error, Suspended, RxStarted, TxStarted, LastRx, LastTx];

    public static ReadOnlySpan<int> Shortcuts =>
        [LastTxStartRx, LastTxSuspend, LastTxStop, LastRxStartTx, LastRxSuspend, LastRxStop];

    private DmaBuffer Buffer => isReading ? receiving : sending;

    public void RunTask(uint offset)
    {
        switch (offset)
        {
            case StartRx or StartTx:
                nextStart = offset;
                break;
            case Stop:
                wantsStop |= !isSuspended && step != Step.Stop;
                break;
            case Suspend:
                wantsSuspend = step is not (Step.Idle or Step.Stop);
                break;
            case Resume:
                wantsSuspend = isSuspended = false;
                break;
            default:
                owner.NoticeUnmodelled(offset);
                break;
        }
        Proceed();
    }

    public void Disable()
    {
        stepEnd.Cancel();
        (step, device, nextStart) = (Step.Idle, null, null);
        wantsStop = wantsSuspend = isSuspended = false;
        owner.UseDma(false);
    }

    private void Proceed()
    {
        if (step is not (Step.Idle or Step.Holding) || isSuspended)
        {
            return;
        }
        if (wantsStop)
        {
            (wantsStop, wantsSuspend, nextStart) = (false, false, null);
            Begin(Step.Stop, ConditionBits);
        }
        else if (wantsSuspend)
        {
            (wantsSuspend, isSuspended) = (false, true);
            owner.Raise(Suspended);
        }
        else if (nextStart is { } task)
        {
            BeginBuffer(task == StartRx);
        }
        else if (device != null && Buffer.BytesLeft > 0)
        {
            BeginByte();
        }
    }

    private void Begin(Step next, uint bits)
    {
        step = next;
        stepEnd.Set(owner.Node.NowNs + RateRegister.BitRate(owner.Registers[Rate]).NsToReach(bits));
        owner.UseDma(true);
    }

    private void BeginBuffer(bool isRead)
    {
        (nextStart, isReading) = (null, isRead);
        Buffer.Begin();
        Buffer.ShowAmount();
        Begin(Step.Address, ConditionBits + ByteBits);
        owner.Raise(isRead ? RxStarted : TxStarted);
    }

    private void BeginByte()
    {
        Begin(Step.Byte, ByteBits);
        if (Buffer.BytesLeft == 1)
        {
            owner.Raise(isReading ? LastRx : LastTx);
            owner.Shortcut(isReading ? LastRxStartTx : LastTxStartRx, isReading ? StartTx : StartRx);
            owner.Shortcut(isReading ? LastRxSuspend : LastTxSuspend, Suspend);
            owner.Shortcut(isReading ? LastRxStop : LastTxStop, Stop);
        }
    }

    private void EndStep()
    {
        var ended = step;
        step = ended == Step.Stop ? Step.Idle : Step.Holding;
        var error = 0u;
        if (ended == Step.Stop)
        {
            device = null;
            owner.UseDma(false);
            owner.Raise(Stopped);
        }
        else if (ended == Step.Address)
        {
            device = bus.Start((int)owner.Registers[Address] & 0x7F, isReading);
            error = device == null ? AddressRefused : 0;
        }
        else
        {
            error = MoveByte(device!) ? 0 : DataRefused;
            Buffer.ShowAmount();
        }
        if (error != 0)
        {
            (device, nextStart) = (null, null);
            owner.Registers[ErrorSource] |= error;
            owner.Raise(Error);
        }
        Proceed();
    }

    private bool MoveByte(II2cDevice addressed)
    {
        if (!isReading)
        {
            return addressed.Write(sending.Next());
        }
        receiving.Next() = addressed.Read();
        return true;
    }
}
