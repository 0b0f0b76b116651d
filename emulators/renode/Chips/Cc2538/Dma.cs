using System.Numerics;
using Testbed.Hardware;

namespace Testbed.Chips.Cc2538;

/// <summary>The µDMA's basic and automatic transfers on a request by software. They take no time.</summary>
public sealed class Dma : Peripheral
{
    private const uint Status = 0x00, Config = 0x04, Table = 0x08, AlternateTable = 0x0C, Request = 0x14;
    private const uint BusError = 0x4C, Assignments = 0x500, Completed = 0x504, FirstMap = 0x510;
    private const uint LastMap = 0x51C;

    // Each of these sets bits, and the next register clears them.
    private const uint Bursts = 0x18, RequestMasks = 0x20, Enables = 0x28, Alternates = 0x30;
    private const uint Priorities = 0x38;

    private const uint Basic = 1, Automatic = 2, Channels = 32, EntryBytes = 16, NoIncrement = 3;

    public Dma(Slot slot) : base(slot)
    {
        Keep(Config, Table);
        Disregard(Assignments); // these choose among the requests of peripherals, which are noticed
        Disregard(FirstMap, LastMap);
    }

    public override uint Read(uint offset) => offset switch
    {
        Status => Channels - 1 << 16 | this[Config] & 1,
        AlternateTable => this[Table] + Channels * EntryBytes,
        Request or BusError => 0,
        >= Bursts and <= Priorities + 4 => this[offset & ~4u],
        Completed => this[Completed],
        _ => base.Read(offset),
    };

    public override void Write(uint offset, uint value)
    {
        switch (offset)
        {
            case Request:
                for (var bits = Bit(IsSet(Config, 1), value & this[Enables]); bits != 0; bits &= bits - 1)
                {
                    Transfer(BitOperations.TrailingZeroCount(bits));
                }
                break;
            case >= Bursts and <= Priorities + 4:
                this[offset & ~4u] = SetOrClear(offset & ~4u, value, offset % 8 == 0);
                NoticePeripheralRequests(Bit(offset == Enables, value & ~this[RequestMasks]));
                break;
            case Completed:
                this[Completed] &= ~value;
                break;
            case BusError:
                break;
            default:
                base.Write(offset, value);
                break;
        }
        Node.Interrupts.SetLine(Interrupts[0], this[Completed] != 0);
    }

    private uint Entry(int channel) =>
        this[Table] + EntryBytes * ((uint)channel + Bit(IsSet(Alternates, 1u << channel), Channels));

    private void NoticePeripheralRequests(uint channels)
    {
        for (; channels != 0; channels &= channels - 1)
        {
            if ((Die.Bus.Load(Entry(BitOperations.TrailingZeroCount(channels)) + 8, 4) & 7) != Automatic)
            {
                NoticeUnmodelled(Enables);
            }
        }
    }

    private void Transfer(int channel)
    {
        var entry = Entry(channel);
        var (sourceEnd, targetEnd, control) =
            (Die.Bus.Load(entry, 4), Die.Bus.Load(entry + 4, 4), Die.Bus.Load(entry + 8, 4));
        this[Enables] &= ~(1u << channel);
        if ((control & 7) is not (Basic or Automatic))
        {
            NoticeUnmodelled(Request);
            return;
        }
        var itemBytes = 1u << (int)(control >> 24 & 3) % 3;
        for (var left = (int)(control >> 4 & 0x3FF); left >= 0; left--)
        {
            var item = Die.Bus.Load(Before(sourceEnd, left, control >> 26 & 3), itemBytes);
            Die.Bus.Store(Before(targetEnd, left, control >> 30), itemBytes, item);
        }
        Die.Bus.Store(entry + 8, 4, control & ~0x3FF7u); // no items left, and stopped
        this[Completed] |= 1u << channel;
    }

    private static uint Before(uint end, int items, uint increment) =>
        increment == NoIncrement ? end : (end & ~0u << (int)increment) - ((uint)items << (int)increment);
}
