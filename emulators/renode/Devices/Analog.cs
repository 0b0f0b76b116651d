using Testbed.Hardware;

namespace Testbed.Devices;

/// <summary>A source of a voltage on a pin, with no noise and no resistance.</summary>
[Named("analog")]
public sealed class Analog : Device
{
    private readonly IPin pin;

    public Analog(DeviceSetup setup) : base(setup)
    {
        (pin, Inputs["volts"]) = (setup.Pin("pin"), 0);
        Current.Rest(setup.Take("current_ua", 0.0));
        OnInput();
    }

    protected override void OnInput() => pin.SetVolts(Inputs["volts"]);
}
