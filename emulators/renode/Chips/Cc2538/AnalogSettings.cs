using Testbed.Hardware;

namespace Testbed.Chips.Cc2538;

/// <summary>ANA_REGS, on which nothing here depends.</summary>
public sealed class AnalogSettings : Peripheral
{
    public AnalogSettings(Slot slot) : base(slot) => Keep(0x000, 0x004);
}
