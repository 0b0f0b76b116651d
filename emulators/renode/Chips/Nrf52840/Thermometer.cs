using Testbed.Core;
using Testbed.Hardware;
using Testbed.Wire;

namespace Testbed.Chips.Nrf52840;

/// <summary>TEMP. The die is always at 25 °C, as for the product specification's typical figures.</summary>
public sealed class Thermometer : NordicPeripheral
{
    private const uint Start = 0x00, Stop = 0x04, Result = 0x508, QuarterDegrees = 4 * 25;
    private const uint FirstCalibration = 0x520, LastCalibration = 0x570;
    private const uint HiddenOffset = 0x504; // nrfx's `nrf_temp_init` clears it
    private const int DataReady = 0;
    private const ulong MeasurementNs = 36_000; // product specification, tTEMP

    private readonly Alarm measured;

    public Thermometer(Slot slot) : base(slot)
    {
        Declare([Start, Stop], [DataReady]);
        Show(Result);
        Disregard(HiddenOffset);
        Disregard(FirstCalibration, LastCalibration);
        measured = Node.NewAlarm(EndMeasurement);
    }

    protected override void RunTask(uint offset) =>
        measured.Set(offset == Start ? Node.NowNs + MeasurementNs : Protocol.NeverNs);

    private void EndMeasurement()
    {
        this[Result] = QuarterDegrees;
        Raise(DataReady);
    }
}
