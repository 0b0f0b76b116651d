using Testbed.Hardware;

namespace Testbed.Devices;

/// <summary>A switch from a pin to ground, as on the nRF52840-DK. It does not bounce.</summary>
[Named("button")]
public sealed class Button : Device
{
    private readonly IPin pin;

    public Button(DeviceSetup setup) : base(setup) => (pin, Inputs["pressed"]) = (setup.Pin("pin"), 0);

    protected override void OnInput() => pin.Set(Inputs["pressed"] != 0 ? Drive.Low : Drive.None);
}
