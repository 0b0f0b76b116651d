using Testbed.Hardware;
using Testbed.Wire;

namespace Testbed.Chips.Nrf52840;

/// <summary>Events from pins' edges and from the ports' DETECT signal. Tasks are not modelled.</summary>
public sealed class Gpiote : NordicPeripheral
{
    public const uint Rising = 1 << 16, Falling = 2 << 16;

    private const int Port = 31;
    private const uint FirstConfig = 0x510, Channels = 8, Mode = 3, ModeAndPin = 0x3F03, EventMode = 1;

    public Gpiote(Slot slot) : base(slot)
    {
        Declare([], [0, 1, 2, 3, 4, 5, 6, 7, Port]);
        Keep(FirstConfig, FirstConfig + 4 * (Channels - 1));
    }

    public void Detect() => Raise(Port);

    public void OnEdges(uint pin, uint edges)
    {
        for (var channel = 0u; channel < Channels; channel++)
        {
            var config = this[FirstConfig + 4 * channel];
            if ((config & ModeAndPin) == (pin << 8 | EventMode) && (config & edges) != 0)
            {
                Raise((int)channel);
            }
        }
    }

    protected override void WriteRegister(uint offset, uint value)
    {
        base.WriteRegister(offset, value);
        if (offset is >= FirstConfig and < FirstConfig + 4 * Channels)
        {
            NoticeUnless((value & Mode) <= EventMode, offset);
            Node.Loads.Set(Load.PinEvent, (value & Mode) == EventMode, (int)(offset - FirstConfig) / 4);
        }
    }
}
