using Testbed.Core;
using Testbed.Hardware;

namespace Testbed.Chips.Nrf52840;

/// <summary>The USB controller is not modelled. To enable it tells that the console may be there.</summary>
public sealed class Usbd(Slot slot) : Region
{
    private const uint Enable = 0x500;

    private readonly UnmodelledRegion registers = new(slot);

    public override uint Read(uint offset) => registers.Read(offset);

    public override void Write(uint offset, uint value, uint lanes)
    {
        if (offset == Enable && value != 0)
        {
            slot.Die.Consoles.OnUsbAwaited();
        }
        registers.Write(offset, value, lanes);
    }
}
