using Testbed.Hardware;

namespace Testbed.Devices;

/// <summary>It shines while the chip drives its pin to the active level. A pull is too weak for it.</summary>
[Named("led")]
public sealed class Led : Device
{
    private readonly IPin pin;
    private readonly Drive active;
    private readonly double fullUa;
    private double brightness;

    public Led(DeviceSetup setup) : base(setup)
    {
        (pin, fullUa) = (setup.Pin("pin"), setup.Take("current_ua", 0.0));
        active = setup.Take("active_high", true) ? Drive.High : Drive.Low;
        pin.ChipChanged += Follow;
    }

    private void Follow()
    {
        if (pin.ShareOf(active) != brightness)
        {
            brightness = pin.ShareOf(active);
            Current.Rest(brightness * fullUa);
            Show("brightness", brightness);
        }
    }
}
