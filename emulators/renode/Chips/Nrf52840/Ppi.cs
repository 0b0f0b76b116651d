using System;
using System.Collections.Generic;
using System.Numerics;
using Testbed.Core;
using Testbed.Hardware;

namespace Testbed.Chips.Nrf52840;

/// <summary>
/// Lets an event start tasks, without the core. A channel takes no time here, but keeps its place: a task's
/// own events pass after those that were already on their way.
/// </summary>
public sealed class Ppi : Peripheral
{
    private const uint ChEn = 0x500, ChEnSet = 0x504, ChEnClr = 0x508;
    private const uint FirstEndPoint = 0x510, FirstGroup = 0x800, FirstFork = 0x910;
    private const uint Channels = 32, ProgrammableChannels = 20, Groups = 6;
    private const uint FirstPeripheral = 0x40000000, Peripherals = 48, PeripheralBytes = 0x1000;
    private const uint FirstTask = 0x000, FirstEvent = 0x100, TasksOrEventsBytes = 0x100;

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

    private readonly Queue<(uint Channel, uint CausingChannels)> passing = new();
    private readonly uint[] checkedEvents = new uint[ProgrammableChannels];
    private readonly ulong[] awaited = new ulong[Peripherals]; // a bit for each event
    private readonly Action?[] watchers = new Action?[Peripherals];
    private readonly Window?[] targets = new Window?[Peripherals];
    private ulong awaitedPeripherals;
    private uint causingChannels;
    private int holds;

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

    /// <summary>A bit for each of a peripheral's events for which a channel waits.</summary>
    public ulong AwaitedOf(uint peripheral) => awaited[NumberOf(peripheral)];

    /// <summary>Tells when `AwaitedOf` may have changed. Some events are worth an alarm only then.</summary>
    public void Watch(uint peripheral, Action onChange) => watchers[NumberOf(peripheral)] += onChange;

    /// <summary>Until `Release`, events wait. That lets a peripheral's shortcuts come first.</summary>
    public void Hold() => holds++;

    public void Release()
    {
        while (holds == 1 && passing.TryDequeue(out var next))
        {
            Pass(next.Channel, next.CausingChannels);
        }
        holds--;
    }

    public void Route(uint eventAddress)
    {
        Hold();
        for (var channels = ChannelsOf(eventAddress); channels != 0; channels &= channels - 1)
        {
            passing.Enqueue(((uint)BitOperations.TrailingZeroCount(channels), causingChannels));
        }
        Release();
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
        var changed = FindAwaited();
        CheckEvents();
        for (; changed != 0; changed &= changed - 1)
        {
            watchers[BitOperations.TrailingZeroCount(changed)]?.Invoke();
        }
    }

    private static int NumberOf(uint address) => (int)((address - FirstPeripheral) / PeripheralBytes);

    private static bool IsAmong(uint firstOffset, uint address) =>
        address - FirstPeripheral < Peripherals * PeripheralBytes && address % 4 == 0 &&
        (address & 0xFFF) - firstOffset < TasksOrEventsBytes;

    // Gives the peripherals whose events were awaited before, or are now.
    private ulong FindAwaited()
    {
        var before = awaitedPeripherals;
        for (; awaitedPeripherals != 0; awaitedPeripherals &= awaitedPeripherals - 1)
        {
            awaited[BitOperations.TrailingZeroCount(awaitedPeripherals)] = 0;
        }
        for (var channels = this[ChEn]; channels != 0; channels &= channels - 1)
        {
            var address = this[FirstEndPoint + 8 * (uint)BitOperations.TrailingZeroCount(channels)];
            if (IsAmong(FirstEvent, address))
            {
                awaited[NumberOf(address)] |= 1UL << (int)(address % PeripheralBytes - FirstEvent) / 4;
                awaitedPeripherals |= 1UL << NumberOf(address);
            }
        }
        return before | awaitedPeripherals;
    }

    private uint ChannelsOf(uint eventAddress)
    {
        var found = 0u;
        for (var channels = this[ChEn]; channels != 0; channels &= channels - 1)
        {
            var channel = BitOperations.TrailingZeroCount(channels);
            found |= Bit(this[FirstEndPoint + 8 * (uint)channel] == eventAddress, 1u << channel);
        }
        return found;
    }

    private void CheckEvents()
    {
        var channels = this[ChEn] & (1u << (int)ProgrammableChannels) - 1;
        for (; channels != 0; channels &= channels - 1)
        {
            var channel = (uint)BitOperations.TrailingZeroCount(channels);
            var address = this[FirstEndPoint + 8 * channel];
            if (address == 0 || address == checkedEvents[channel])
            {
                continue;
            }
            checkedEvents[channel] = address;
            if (IsAmong(FirstEvent, address))
            {
                // A read of an event that is not modelled is noticed, but for the first after a write.
                Die.Bus.Read(address);
                Die.Bus.Read(address);
            }
            else
            {
                NoticeUnmodelled(FirstEndPoint + 8 * channel);
            }
        }
    }

    private void Pass(uint channel, uint causes)
    {
        var bit = 1u << (int)channel;
        if ((causes & bit) != 0) // it leads back to its own event, which would never end
        {
            NoticeUnmodelled(FirstEndPoint + 8 * channel);
            return;
        }
        causingChannels = causes | bit;
        Trigger(FirstEndPoint + 8 * channel + 4);
        Trigger(FirstFork + 4 * channel);
        causingChannels = 0;
    }

    private void Trigger(uint endPoint)
    {
        var task = this[endPoint];
        if (IsAmong(FirstTask, task))
        {
            var target = targets[NumberOf(task)] ??= Die.Bus.WindowAt(task);
            target?.Model.Write(task - target.Start, 1);
        }
        else if (task != 0)
        {
            NoticeUnmodelled(endPoint);
        }
    }
}
