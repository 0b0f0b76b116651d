using Testbed.Hardware;

namespace Testbed.Devices;

/// <summary>A switch from a pin to ground, or to the supply. It does not bounce.</summary>
[Named("button")]
public sealed class Button : Device
{
    private readonly IPin pin;
    private readonly Drive closed, pull;
    private readonly double chipPullOhms, ownPullOhms;

    public Button(DeviceSetup setup) : base(setup)
    {
        (pin, Inputs["pressed"]) = (setup.Pin("pin"), 0);
        (closed, pull) =
            setup.Take("active_high", false) ? (Drive.High, Drive.PullDown) : (Drive.Low, Drive.PullUp);
        chipPullOhms = setup.Take("chip_pull_ohms", double.PositiveInfinity);
        ownPullOhms = setup.Take("own_pull_ohms", double.PositiveInfinity);
        pin.ChipChanged += DrawCurrent;
        OnInput();
    }

    private bool IsPressed => Inputs["pressed"] != 0;

    protected override void OnInput()
    {
        pin.Set(IsPressed ? closed : double.IsFinite(ownPullOhms) ? pull : Drive.None);
        DrawCurrent();
    }

    private void DrawCurrent() => Current.Rest(
        IsPressed ? 1e6 * Pin.SupplyVolts * (pin.ShareOf(pull) / chipPullOhms + 1 / ownPullOhms) : 0);
}
