using Testbed.Hardware;

namespace Testbed.Chips.Cc2538;

/// <summary>ANA_REGS: bias currents, on which nothing here depends.</summary>
public sealed class AnalogSettings : Peripheral
{
    public AnalogSettings(Slot slot) : base(slot) => Disregard(0x000, 0x004);
}

/// <summary>CCTEST: the pads' strength, the thermometer's switch, and the radio's signals on pins.</summary>
public sealed class TestSettings : Peripheral
{
    private const uint Strength = 0x00, FirstObserved = 0x14, LastObserved = 0x30, Thermometer = 0x34;
    private const uint UsbStandby = 0x50, TakesPin = 0x80;

    public TestSettings(Slot slot) : base(slot)
    {
        Disregard(Strength);
        Disregard(FirstObserved, Thermometer);
        Disregard(UsbStandby);
    }

    public override void Write(uint offset, uint value)
    {
        NoticeUnless(offset is < FirstObserved or > LastObserved || (value & TakesPin) == 0, offset);
        base.Write(offset, value);
    }
}
