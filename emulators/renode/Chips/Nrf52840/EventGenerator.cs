using Testbed.Hardware;

namespace Testbed.Chips.Nrf52840;

/// <summary>An EGU: each task raises the event of its number.</summary>
public sealed class EventGenerator : NordicPeripheral
{
    private const int Channels = 16;

    public EventGenerator(Slot slot) : base(slot)
    {
        for (var channel = 0; channel < Channels; channel++)
        {
            Declare([4 * (uint)channel], [channel]);
        }
    }

    protected override void RunTask(uint offset) => Raise((int)offset / 4);
}
