using Testbed.Core;
using Testbed.Hardware;

namespace Testbed.Chips.Cc2538;

/// <summary>
/// A port of eight pins. Its own detectors of edges and levels need the system clock, so from PM1 on only a
/// power-up interrupt wakes the chip.
/// </summary>
public sealed class Gpio : Peripheral
{
    private const uint Data = 0x000, Direction = 0x400, ByLevel = 0x404, BothEdges = 0x408, WhenHigh = 0x40C;
    private const uint Mask = 0x410, Flags = 0x414, Masked = 0x418, Clear = 0x41C, Function = 0x420;
    private const uint Lock = 0x520, Commit = 0x524, ClockOutputs = 0x700, UsbEdge = 0x708, UsbFlag = 0x71C;
    private const uint Key = 0x4C4F434B, OutputsClockOrRegulator = 0x88;

    // These have a byte for each port, and every port shows the same ones.
    private const uint PowerUpOnFalling = 0x704, PowerUpMask = 0x710, PowerUpMasked = 0x718;
    private const uint PowerUpFlags = 0x720;

    private readonly Pads pads;
    private readonly SystemControl system;
    private readonly Registers shared;
    private readonly Alarm wakeUp;
    private readonly uint port;
    private uint levels, clockedLevels, edges;

    public Gpio(Slot slot, uint port) : base(slot)
    {
        (this.port, pads, system) = (port, Die.Find<Pads>(), Die.Find<SystemControl>());
        shared = port == 0 ? Registers : Die.Find<Gpio>().Registers;
        Keep(Direction, Mask);
        Keep(Function);
        Show(Clear);
        Show(Lock, Commit);
        Keep(ClockOutputs);
        Disregard(UsbEdge);
        Show(UsbFlag);
        (this[Lock], this[Commit]) = (1, 0xFF);
        levels = clockedLevels = pads.Levels(port);
        wakeUp = Node.NewAlarm(Signal);
        system.PowerModeChanged += Sense;
        for (var pin = 8 * port; pin < 8 * port + 8; pin++)
        {
            pads.Pins[pin].OnChangeInChip = Sense;
        }
    }

    private int Shift => 8 * (int)port;
    private uint RawFlags => edges & ~this[ByLevel] | ~(clockedLevels ^ this[WhenHigh]) & this[ByLevel];
    private uint PowerUps => (shared[PowerUpMasked] & shared[PowerUpMask]) >> Shift & 0xFF;

    // Bits 9 to 2 of the data register's address choose the pins.
    public override uint Read(uint offset) => offset switch
    {
        < Direction => (this[Data] & this[Direction] | levels & ~this[Direction]) & offset / 4,
        Flags => RawFlags,
        Masked => RawFlags & this[Mask],
        PowerUpOnFalling or PowerUpMask or PowerUpMasked or PowerUpFlags => shared[offset],
        _ => base.Read(offset),
    };

    public override void Write(uint offset, uint value)
    {
        switch (offset)
        {
            case < Direction:
                this[Data] = this[Data] & ~(offset / 4) | value & offset / 4;
                break;
            case Flags or Masked:
                break;
            case Clear:
                edges &= ~value;
                break;
            case Function:
                this[Function] = this[Function] & ~this[Commit] | value & this[Commit];
                break;
            case Lock:
                this[Lock] = Bit(value != Key, 1);
                break;
            case Commit:
                (this[Commit], this[Lock]) = (IsSet(Lock, 1) ? this[Commit] : value & 0xFF, 1);
                break;
            case PowerUpOnFalling or PowerUpMask:
                shared[offset] = value;
                break;
            case PowerUpMasked or PowerUpFlags:
                shared[PowerUpMasked] &= ~value;
                shared[PowerUpFlags] &= ~value;
                break;
            default:
                NoticeUnless(offset != ClockOutputs || (value & OutputsClockOrRegulator) == 0, offset);
                base.Write(offset, value & 0xFF);
                break;
        }
        if (offset is <= Direction or Function)
        {
            pads.SetPort(port, this[Direction], this[Data], this[Function]);
        }
        if (offset is PowerUpMask or PowerUpMasked or PowerUpFlags)
        {
            foreach (var part in Die.Parts)
            {
                (part as Gpio)?.Signal();
            }
        }
        Signal();
    }

    private void Sense()
    {
        var before = levels;
        levels = pads.Levels(port);
        var powerUps = ((before ^ levels) & (levels ^ shared[PowerUpOnFalling] >> Shift) & 0xFF) << Shift;
        shared[PowerUpFlags] |= powerUps;
        shared[PowerUpMasked] |= powerUps & shared[PowerUpMask];
        if (system.SleepMode == 0)
        {
            var wanted = this[BothEdges] | ~(levels ^ this[WhenHigh]);
            edges |= (clockedLevels ^ levels) & ~this[ByLevel] & wanted;
            clockedLevels = levels;
            Signal();
        }
        else if (PowerUps != 0 && system.HearsPort(port) && !wakeUp.IsSet)
        {
            wakeUp.Set(Node.NowNs + system.WakeUpNs);
        }
    }

    private void Signal() => Node.Interrupts.SetLine(Interrupts[0], (RawFlags & this[Mask] | PowerUps) != 0);
}
