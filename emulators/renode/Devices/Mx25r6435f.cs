using Testbed.Hardware;

namespace Testbed.Devices;

/// <summary>Macronix's 8 MiB of NOR flash, as on the nRF52840-DK, over plain SPI.</summary>
[Named("mx25r6435f")]
public sealed class Mx25r6435f : Device
{
    private readonly NorFlash flash;

    public Mx25r6435f(DeviceSetup setup) : base(setup)
    {
        flash = new NorFlash(setup.Node);
        flash.Rests += Current.Rest;
        flash.Works += Current.Work;
        setup.Spi("bus").Attach(flash, setup.Pin("select"));
    }

    public override void PowerOn() => flash.PowerOn();
}
