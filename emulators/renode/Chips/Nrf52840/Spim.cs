using System;
using Testbed.Core;

namespace Testbed.Chips.Nrf52840;

/// <summary>
/// The SPI master with EasyDMA. The firmware selects a device with a GPIO pin, or leaves that to SPIM3, which
/// alone gets `gpio` for its CSN and DCX pins.
/// </summary>
public sealed class Spim
{
    public const uint SelectPin = 0x514, SelectTime = 0x564, SelectsHigh = 0x568;
    public const uint CommandPin = 0x56C, CommandBytes = 0x570, Filler = 0x5C0;

    private const uint Start = 0x10, Stop = 0x14, Suspend = 0x1C, Resume = 0x20, AllAreCommands = 0xF;
    private const int Stopped = 1, EndRx = 4, End = 6, EndTx = 8, Started = 19, EndStartShortcut = 17;

    private static readonly Frequency SelectClock = Frequency.Hertz(64_000_000);

    private readonly NordicPeripheral owner;
    private readonly SpiWire wire;
    private readonly Gpio? gpio;
    private readonly DmaBuffer sending, receiving;
    private readonly Alarm byteEnd, transferEnd;
    private bool isRunning, isStopping, isSuspended, hasEndedTx, hasEndedRx;
    private uint movedBytes;

    public Spim(NordicPeripheral owner, SpiWire wire, Gpio? gpio)
    {
        (this.owner, this.wire, this.gpio) = (owner, wire, gpio);
        (sending, receiving) = (new(owner, DmaBuffer.Sending), new(owner, DmaBuffer.Receiving));
        (byteEnd, transferEnd) = (owner.Node.NewAlarm(EndByte), owner.Node.NewAlarm(EndTransfer));
    }

    public static ReadOnlySpan<uint> Tasks => [Start, Stop, Suspend, Resume];
    public static ReadOnlySpan<int> Events => [Stopped, EndRx, End, EndTx, Started];
    public static ReadOnlySpan<int> Shortcuts => [EndStartShortcut];

    private bool HasBytesLeft => sending.BytesLeft + receiving.BytesLeft > 0;

    // CSNDUR lies between the select line's edges and the clock's.
    private ulong SelectNs => gpio != null && Gpio.IsPin(owner.Registers[SelectPin])
        ? SelectClock.NsToReach(owner.Registers[SelectTime] & 0xFF)
        : 0;

    public void RunTask(uint offset)
    {
        switch (offset)
        {
            case Start when !isRunning:
                Begin();
                break;
            case Stop when isRunning:
                isStopping = true;
                Proceed();
                break;
            case Stop:
                owner.Raise(Stopped);
                break;
            case Suspend or Resume:
                isSuspended = isRunning && offset == Suspend;
                Proceed();
                break;
            case not Start:
                owner.NoticeUnmodelled(offset);
                break;
        }
    }

    public void Disable()
    {
        Halt();
        gpio?.Lend(owner.Registers[SelectPin], null);
        gpio?.Lend(owner.Registers[CommandPin], null);
    }

    /// <summary>While it is enabled.</summary>
    public void DrivePins()
    {
        var commands = owner.Registers[CommandBytes] & AllAreCommands;
        var isCommand = isRunning && (commands == AllAreCommands || movedBytes < commands);
        gpio?.Lend(owner.Registers[CommandPin], !isCommand);
        gpio?.Lend(owner.Registers[SelectPin], isRunning == owner.Registers.IsSet(SelectsHigh, 1));
    }

    private void Begin()
    {
        sending.Begin();
        receiving.Begin();
        (isRunning, hasEndedTx, hasEndedRx, movedBytes) = (true, false, false, 0);
        DrivePins();
        owner.UseDma(true);
        var (first, bits) = HasBytesLeft ? (byteEnd, 8u) : (transferEnd, 1);
        first.Set(owner.Node.NowNs + SelectNs + wire.NsOf(bits));
        owner.Raise(Started);
    }

    private void Halt()
    {
        byteEnd.Cancel();
        transferEnd.Cancel();
        isRunning = isStopping = isSuspended = false;
        owner.UseDma(false);
    }

    private void Proceed()
    {
        if (!isRunning || byteEnd.IsSet || transferEnd.IsSet)
        {
            return;
        }
        if (isStopping || !HasBytesLeft)
        {
            transferEnd.Set(owner.Node.NowNs + SelectNs);
        }
        else if (!isSuspended)
        {
            DrivePins();
            byteEnd.Set(owner.Node.NowNs + wire.NsOf(8));
        }
    }

    private void EndByte()
    {
        var answer = wire.Exchange(sending.BytesLeft > 0 ? sending.Next() : (byte)owner.Registers[Filler]);
        if (receiving.BytesLeft > 0)
        {
            receiving.Next() = answer;
        }
        movedBytes++;
        Proceed();
        if (HasBytesLeft)
        {
            EndBuffers(sending.BytesLeft == 0, receiving.BytesLeft == 0);
        }
    }

    private void EndBuffers(bool endsTx, bool endsRx)
    {
        if (endsTx && !hasEndedTx)
        {
            hasEndedTx = true;
            sending.ShowAmount();
            owner.Raise(EndTx);
        }
        if (endsRx && !hasEndedRx)
        {
            hasEndedRx = true;
            receiving.ShowAmount();
            owner.Raise(EndRx);
        }
    }

    private void EndTransfer()
    {
        var wasStopped = isStopping;
        EndBuffers(true, true);
        Halt();
        DrivePins();
        if (wasStopped)
        {
            owner.Raise(Stopped);
            return;
        }
        owner.Raise(End);
        owner.Shortcut(EndStartShortcut, Start);
    }
}
