using Testbed.Hardware;

namespace Testbed.Chips.Cc2538;

/// <summary>A port with nothing attached: an input follows its pull-up, and none interrupts.</summary>
public sealed class Gpio : Peripheral
{
    private const uint Data = 0x000, Direction = 0x400, Flags = 0x414, Clear = 0x41C, Function = 0x420;
    private const uint Lock = 0x520, Commit = 0x524, FirstPowerUp = 0x700;
    private const uint PowerUpAck = 0x718, LastPowerUp = 0x720;

    private readonly Pads pads;
    private readonly uint port;

    public Gpio(Slot slot, uint port) : base(slot)
    {
        (this.port, pads) = (port, Die.Find<Pads>());
        Keep(Direction, Function);
        Keep(Lock, Commit);
        Keep(FirstPowerUp, LastPowerUp);
    }

    // Bits 9 to 2 of the data register's address choose the pins.
    public override uint Read(uint offset) => offset switch
    {
        < Direction => (this[Data] & this[Direction] | pads.PulledUp(port) & ~this[Direction]) & offset / 4,
        (>= Flags and <= Clear) or (>= PowerUpAck and <= LastPowerUp) => 0,
        _ => base.Read(offset),
    };

    public override void Write(uint offset, uint value)
    {
        if (offset < Direction)
        {
            this[Data] = this[Data] & ~(offset / 4) | value & offset / 4;
        }
        else
        {
            base.Write(offset, value);
        }
    }
}

/// <summary>The IOC. Of its settings, only the pull-ups have an effect here.</summary>
public sealed class Pads : Peripheral
{
    private const uint FirstOverride = 0x80, Last = 0x150, Pins = 32, PullUp = 4;

    public Pads(Slot slot) : base(slot)
    {
        Keep(0, Last);
        for (var pin = 0u; pin < Pins; pin++)
        {
            this[FirstOverride + 4 * pin] = PullUp;
        }
    }

    public uint PulledUp(uint port)
    {
        var pins = 0u;
        for (var pin = 0u; pin < 8; pin++)
        {
            pins |= Bit(IsSet(FirstOverride + 4 * (8 * port + pin), PullUp), 1u << (int)pin);
        }
        return pins;
    }
}
