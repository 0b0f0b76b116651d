using System.Numerics;
using Testbed.Hardware;

namespace Testbed.Chips.Nrf52840;

/// <summary>Lets an event start tasks, without the core.</summary>
public sealed class Ppi : Peripheral
{
    private const uint ChEn = 0x500, ChEnSet = 0x504, ChEnClr = 0x508;
    private const uint FirstEndPoint = 0x510, FirstGroup = 0x800, FirstFork = 0x910;
    private const uint Channels = 32, ProgrammableChannels = 20, Groups = 6;

    // Channels 20 to 31, from the product specification's table of pre-programmed channels.
    private static readonly (uint Event, uint Task)[] Fixed =
    [
        (0x40008140, 0x40001000),
        (0x40008140, 0x40001004),
        (0x40008144, 0x40001010),
        (0x40001128, 0x4000F000),
        (0x40001100, 0x4000F000),
        (0x40001104, 0x4000F004),
        (0x40001104, 0x40008044),
        (0x4000110C, 0x40008048),
        (0x4000B140, 0x40001000),
        (0x4000B140, 0x40001004),
        (0x4000B140, 0x4000800C),
        (0x4000B140, 0x40008000),
    ];

    private uint busyChannels;

    public Ppi(Slot slot) : base(slot)
    {
        Keep(ChEn);
        Keep(FirstEndPoint, FirstEndPoint + 8 * ProgrammableChannels - 4);
        Keep(FirstGroup, FirstGroup + 4 * (Groups - 1));
        Keep(FirstFork, FirstFork + 4 * (Channels - 1));
        var endPoint = FirstEndPoint + 8 * ProgrammableChannels;
        foreach (var channel in Fixed)
        {
            (this[endPoint], this[endPoint + 4]) = channel;
            endPoint += 8;
        }
    }

    public void Route(uint eventAddress)
    {
        for (var channels = this[ChEn]; channels != 0; channels &= channels - 1)
        {
            var channel = (uint)BitOperations.TrailingZeroCount(channels);
            if (this[FirstEndPoint + 8 * channel] == eventAddress)
            {
                Pass(channel);
            }
        }
    }

    public override uint Read(uint offset) => base.Read(offset is ChEnSet or ChEnClr ? ChEn : offset);

    public override void Write(uint offset, uint value)
    {
        switch (offset)
        {
            case < 8 * Groups: // each group has a task that enables its channels, then one that disables them
                var group = Bit((value & 1) != 0, this[FirstGroup + offset / 8 * 4]);
                this[ChEn] = SetOrClear(ChEn, group, offset % 8 == 0);
                break;
            case ChEnSet or ChEnClr:
                this[ChEn] = SetOrClear(ChEn, value, offset == ChEnSet);
                break;
            default:
                base.Write(offset, value);
                break;
        }
    }

    // A channel takes no time here, so one that leads back to its own event would never end.
    private void Pass(uint channel)
    {
        var bit = 1u << (int)channel;
        if ((busyChannels & bit) != 0)
        {
            NoticeUnmodelled(FirstEndPoint + 8 * channel);
            return;
        }
        busyChannels |= bit;
        Trigger(this[FirstEndPoint + 8 * channel + 4]);
        Trigger(this[FirstFork + 4 * channel]);
        busyChannels &= ~bit;
    }

    private void Trigger(uint taskAddress)
    {
        if (taskAddress != 0)
        {
            Die.Bus.Write(taskAddress, 1);
        }
    }
}
