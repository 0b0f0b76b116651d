using System;
using Testbed.Core;
using Testbed.Hardware;

namespace Testbed.Chips.Nrf52840;

/// <summary>The SPI master. The firmware selects a device with a GPIO pin.</summary>
public sealed class Spim
{
    public const uint Rate = 0x524, Config = 0x554, Filler = 0x5C0; // FREQUENCY, CONFIG and ORC

    private const uint Start = 0x10, Stop = 0x14, LeastBitFirst = 1;
    private const int Stopped = 1, EndRx = 4, End = 6, EndTx = 8, Started = 19, EndStartShortcut = 17;

    private readonly NordicPeripheral owner;
    private readonly Spi bus;
    private readonly DmaBuffer sending, receiving;
    private readonly Alarm byteEnd;
    private bool isStopping;

    public Spim(NordicPeripheral owner, Spi bus)
    {
        (this.owner, this.bus) = (owner, bus);
        (sending, receiving) = (new(owner, DmaBuffer.Sending), new(owner, DmaBuffer.Receiving));
        byteEnd = owner.Node.NewAlarm(EndByte);
    }

    public static ReadOnlySpan<uint> Tasks => [Start, Stop];
    public static ReadOnlySpan<int> Events => [Stopped, EndRx, End, EndTx, Started];
    public static ReadOnlySpan<int> Shortcuts => [EndStartShortcut];

    private bool HasBytesLeft => sending.BytesLeft + receiving.BytesLeft > 0;

    public void RunTask(uint offset)
    {
        switch (offset)
        {
            case Start when !byteEnd.IsSet:
                sending.Begin();
                receiving.Begin();
                AwaitByte();
                owner.Raise(Started);
                break;
            case Stop when byteEnd.IsSet:
                isStopping = true;
                break;
            case Stop:
                owner.Raise(Stopped);
                break;
            case not Start:
                owner.NoticeUnmodelled(offset);
                break;
        }
    }

    public void Disable()
    {
        byteEnd.Cancel();
        isStopping = false;
        owner.UseDma(false);
    }

    private void AwaitByte()
    {
        var bitRate = RateRegister.BitRate(owner.Registers[Rate]);
        byteEnd.Set(owner.Node.NowNs + bitRate.NsToReach(HasBytesLeft ? 8u : 1));
        owner.UseDma(true);
    }

    private void EndByte()
    {
        if (HasBytesLeft)
        {
            var sent = sending.BytesLeft > 0 ? sending.Next() : (byte)owner.Registers[Filler];
            var answer = InWireOrder(bus.Exchange(InWireOrder(sent)));
            if (receiving.BytesLeft > 0)
            {
                receiving.Next() = answer;
            }
        }
        if (HasBytesLeft && !isStopping)
        {
            AwaitByte();
        }
        else
        {
            EndTransfer();
        }
    }

    private void EndTransfer()
    {
        var wasStopped = isStopping;
        Disable();
        sending.ShowAmount();
        receiving.ShowAmount();
        owner.Raise(EndTx);
        owner.Raise(EndRx);
        if (wasStopped)
        {
            owner.Raise(Stopped);
            return;
        }
        owner.Raise(End);
        owner.Shortcut(EndStartShortcut, Start);
    }

    private byte InWireOrder(byte bits)
    {
        if (!owner.Registers.IsSet(Config, LeastBitFirst))
        {
            return bits;
        }
        var reversed = 0;
        for (var bit = 0; bit < 8; bit++)
        {
            reversed = reversed << 1 | bits >> bit & 1;
        }
        return (byte)reversed;
    }
}
