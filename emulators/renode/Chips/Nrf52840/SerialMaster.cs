using Testbed.Hardware;

namespace Testbed.Chips.Nrf52840;

/// <summary>
/// A SPIM and a TWIM, which share their registers; ENABLE chooses one. Each reaches the bus of its own
/// number, whichever pins PSEL names.
/// </summary>
public sealed class SerialMaster : NordicPeripheral
{
    private const uint Enable = 0x500, FirstPin = 0x508, LastPin = 0x510, TwimEnabled = 6, SpimEnabled = 7;

    private readonly Spim spim;
    private readonly Twim? twim;

    public SerialMaster(Slot slot, string spiBus, string? i2cBus) : base(slot)
    {
        spim = new Spim(this, Die.Terminals.Spi(spiBus));
        Declare(Spim.Tasks, Spim.Events, Spim.Shortcuts);
        Keep(Enable);
        Keep(FirstPin, LastPin);
        Keep(Spim.Rate);
        Keep(DmaBuffer.Receiving, DmaBuffer.Last);
        Keep(Spim.Config);
        Keep(Spim.Filler);
        this[FirstPin] = this[FirstPin + 4] = this[LastPin] = uint.MaxValue;
        this[Spim.Rate] = 0x04000000;
        if (i2cBus != null)
        {
            twim = new Twim(this, Die.Terminals.I2c(i2cBus));
            Declare(Twim.Tasks, Twim.Events, Twim.Shortcuts);
            Keep(Twim.ErrorSource);
            Keep(Twim.Address);
        }
    }

    protected override void WriteRegister(uint offset, uint value)
    {
        if (offset == Enable && value != this[Enable])
        {
            NoticeUnless(value is 0 or SpimEnabled || (value == TwimEnabled && twim != null), Enable);
            spim.Disable();
            twim?.Disable();
        }
        base.WriteRegister(offset, offset == Twim.ErrorSource ? this[offset] & ~value : value);
    }

    protected override void RunTask(uint offset)
    {
        if (this[Enable] == SpimEnabled)
        {
            spim.RunTask(offset);
        }
        else if (this[Enable] == TwimEnabled)
        {
            twim?.RunTask(offset);
        }
    }
}
