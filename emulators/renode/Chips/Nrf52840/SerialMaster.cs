using Testbed.Hardware;

namespace Testbed.Chips.Nrf52840;

/// <summary>
/// The SPI and I²C masters that share their registers; ENABLE chooses one. Each reaches the bus of its own
/// number, whichever pins PSEL names.
/// </summary>
public sealed class SerialMaster : NordicPeripheral
{
    private const uint Stalls = 0x400, Enable = 0x500, FirstPin = 0x508, LastPin = 0x510;
    private const uint RxData = 0x518, TxData = 0x51C, RxDelay = 0x560;
    private const uint HiddenStop = 0x04; // nrfx triggers it in SPIM3, for anomaly 195
    private const uint SpiEnabled = 1, TwiEnabled = 5, TwimEnabled = 6, SpimEnabled = 7;

    private readonly Spim spim;
    private readonly SpiMaster? spi;
    private readonly Twim? twim;
    private readonly TwiMaster? twi;

    /// <summary>The one that `isFast`, SPIM3, has a select line of its own, and no legacy master.</summary>
    public SerialMaster(Slot slot, string spiBus, string? i2cBus, bool isFast = false) : base(slot)
    {
        var wire = new SpiWire(Registers, Die.Terminals.Spi(spiBus));
        spim = new Spim(this, wire, isFast ? Die.Find<Gpio>() : null);
        Declare(Spim.Tasks, Spim.Events, Spim.Shortcuts);
        Disregard(Stalls);
        Keep(Enable);
        Disregard(FirstPin, Spim.SelectPin);
        Keep(SpiWire.Rate);
        Keep(DmaBuffer.Receiving, DmaBuffer.Last);
        Keep(SpiWire.Config);
        Disregard(RxDelay, Spim.CommandBytes);
        Keep(Spim.Filler);
        DeclarePowerSwitch();
        if (isFast)
        {
            Declare([HiddenStop], []);
            Keep(Spim.SelectPin);
            Keep(Spim.SelectTime, Spim.CommandBytes);
        }
        else
        {
            spi = new SpiMaster(this, wire);
            Declare([], [SpiMaster.Ready]);
            Show(RxData);
            Keep(TxData);
        }
        if (i2cBus != null)
        {
            (twim, twi) = (new(this, Die.Terminals.I2c(i2cBus)), new(this, Die.Terminals.I2c(i2cBus)));
            Declare(Twim.Tasks, Twim.Events, Twim.Shortcuts);
            Declare([], TwiMaster.Events, TwiMaster.Shortcuts);
            Keep(Twim.ErrorSource);
            Keep(Twim.Address);
        }
        SetResetValues();
    }

    protected override uint ReadRegister(uint offset) => (offset, this[Enable]) switch
    {
        (RxData, SpiEnabled) when spi != null => spi.Read(),
        (RxData, TwiEnabled) when twi != null => twi.Read(),
        _ => base.ReadRegister(offset),
    };

    protected override void WriteRegister(uint offset, uint value)
    {
        if (offset == Enable && value != this[Enable])
        {
            NoticeUnless(Has(value), Enable);
            DisableAll();
        }
        base.WriteRegister(offset, offset == Twim.ErrorSource ? this[offset] & ~value : value);
        switch (offset, this[Enable])
        {
            case (TxData, SpiEnabled):
                spi?.Write((byte)value);
                break;
            case (TxData, TwiEnabled):
                twi?.Write((byte)value);
                break;
            case (Enable or Spim.SelectPin or Spim.SelectsHigh or Spim.CommandPin, SpimEnabled):
                spim.DrivePins();
                break;
            case (SpiWire.Config, _) when value > SpiWire.LeastBitFirst: // devices take any mode
                NoticeHarmless(offset);
                break;
        }
    }

    protected override void RunTask(uint offset)
    {
        switch (this[Enable])
        {
            case var _ when offset == HiddenStop:
                NoticeHarmless(offset);
                break;
            case SpimEnabled:
                spim.RunTask(offset);
                break;
            case TwimEnabled:
                twim?.RunTask(offset);
                break;
            case TwiEnabled:
                twi?.RunTask(offset);
                break;
        }
    }

    protected override void SwitchOff()
    {
        DisableAll();
        ClearRegisters();
        SetResetValues();
    }

    private bool Has(uint enable) => enable switch
    {
        SpiEnabled => spi != null,
        TwiEnabled or TwimEnabled => twim != null,
        _ => enable is 0 or SpimEnabled,
    };

    private void DisableAll()
    {
        spim.Disable();
        spi?.Disable();
        twim?.Disable();
        twi?.Disable();
    }

    private void SetResetValues()
    {
        this[FirstPin] = this[FirstPin + 4] = this[LastPin] = Gpio.NoPin;
        this[Spim.SelectPin] = this[Spim.CommandPin] = Gpio.NoPin;
        (this[SpiWire.Rate], this[RxDelay], this[Spim.SelectTime]) = (0x04000000, 2, 2);
    }
}
