using System;
using Testbed.Core;
using Testbed.Hardware;
using Testbed.Wire;

namespace Testbed.Chips.Nrf52840;

/// <summary>
/// The legacy I²C master, which moves single bytes through two registers. It holds the bus until TXD is
/// written or RXD is read. A task that comes during a byte waits for its end.
/// </summary>
public sealed class TwiMaster
{
    private const int Received = 2, Sent = 7, ByteBoundary = 14;
    private const int BoundarySuspend = 0, BoundaryStop = 1;

    private readonly NordicPeripheral owner;
    private readonly I2c bus;
    private readonly Alarm stepEnd;
    private Step step;
    private II2cDevice? device; // null after a refusal
    private uint? nextStart;
    private byte? unsent;
    private byte onWire, lastReceived;
    private bool isReading, isUnread, wantsStop, wantsSuspend, isSuspended;

    public TwiMaster(NordicPeripheral owner, I2c bus) =>
        (this.owner, this.bus, stepEnd) = (owner, bus, owner.Node.NewAlarm(EndStep));

    private enum Step
    {
        Idle,
        Address,
        Byte,
        Holding,
        Stop,
    }

    public static ReadOnlySpan<int> Events => [Received, Sent, ByteBoundary];
    public static ReadOnlySpan<int> Shortcuts => [BoundarySuspend, BoundaryStop];

    public void RunTask(uint offset)
    {
        switch (offset)
        {
            case Twim.StartRx or Twim.StartTx:
                nextStart = offset;
                break;
            case Twim.Stop:
                wantsStop |= step != Step.Stop;
                break;
            case Twim.Suspend:
                wantsSuspend = step is not (Step.Idle or Step.Stop);
                break;
            case Twim.Resume:
                wantsSuspend = isSuspended = false;
                break;
            default:
                owner.NoticeUnmodelled(offset);
                break;
        }
        Proceed();
    }

    public void Write(byte next)
    {
        unsent = next;
        Proceed();
    }

    public byte Read()
    {
        if (isUnread)
        {
            isUnread = false;
            owner.Node.Spins.Disturb();
            Proceed();
        }
        return lastReceived;
    }

    public void Disable()
    {
        stepEnd.Cancel();
        (step, device, nextStart, unsent) = (Step.Idle, null, null, null);
        isUnread = wantsStop = wantsSuspend = isSuspended = false;
    }

    private void Proceed()
    {
        if (step is not (Step.Idle or Step.Holding))
        {
            return;
        }
        if (wantsStop)
        {
            Disable();
            Begin(Step.Stop, Twim.ConditionBits);
        }
        else if (wantsSuspend)
        {
            (wantsSuspend, isSuspended) = (false, true);
            owner.Raise(Twim.Suspended);
        }
        else if (!isSuspended && nextStart is { } task)
        {
            (nextStart, isReading, isUnread) = (null, task == Twim.StartRx, false);
            Begin(Step.Address, Twim.ConditionBits + Twim.ByteBits);
        }
        else if (!isSuspended && device != null && (isReading ? !isUnread : unsent != null))
        {
            BeginByte();
        }
    }

    private void Begin(Step next, uint bits)
    {
        step = next;
        stepEnd.Set(owner.Node.NowNs + RateRegister.BitRate(owner.Registers[Twim.Rate]).NsToReach(bits));
        owner.Use(Load.FastClock, true);
    }

    private void BeginByte()
    {
        (onWire, unsent) = (unsent ?? 0, isReading ? unsent : null);
        Begin(Step.Byte, Twim.ByteBits);
        owner.Raise(ByteBoundary);
        owner.Shortcut(BoundarySuspend, Twim.Suspend);
        owner.Shortcut(BoundaryStop, Twim.Stop);
    }

    private void EndStep()
    {
        var ended = step;
        step = ended == Step.Stop ? Step.Idle : Step.Holding;
        if (ended == Step.Stop)
        {
            owner.Use(Load.FastClock, false);
            owner.Raise(Twim.Stopped);
        }
        else if (ended == Step.Address)
        {
            EndAddress();
        }
        else if (isReading)
        {
            (lastReceived, isUnread) = (device!.Read(), true);
            owner.Raise(Received);
        }
        else
        {
            RefuseUnless(device!.Write(onWire), Twim.DataRefused);
            owner.Raise(Sent);
        }
        Proceed();
    }

    // A device that agrees to be read drives the data line, so one byte follows whatever the firmware wants.
    private void EndAddress()
    {
        device = bus.Start((int)owner.Registers[Twim.Address] & 0x7F, isReading);
        RefuseUnless(device != null, Twim.AddressRefused);
        if (device != null && isReading && step == Step.Holding)
        {
            BeginByte();
        }
    }

    private void RefuseUnless(bool isAcknowledged, uint error)
    {
        if (!isAcknowledged)
        {
            (device, nextStart, unsent) = (null, null, null);
            owner.Registers[Twim.ErrorSource] |= error;
            owner.Raise(Twim.Error);
        }
    }
}
