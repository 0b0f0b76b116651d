using Testbed.Hardware;

namespace Testbed.Chips.Cc2538;

/// <summary>The USB controller with no cable: its PLL locks, and nothing else ever happens.</summary>
public sealed class Usb : Peripheral
{
    private const uint FirstFlags = 0x08, LastFlags = 0x18, Control = 0x3C;
    private const uint FirstStatus = 0x44, LastStatus = 0x5C;
    private const uint PllEnabled = 1 << 1, PllLocked = 1 << 7;

    public Usb(Slot slot) : base(slot) => Keep(0, LastStatus);

    public override uint Read(uint offset) => offset switch
    {
        Control => this[Control] & ~PllLocked | Bit(IsSet(Control, PllEnabled), PllLocked),
        (>= FirstFlags and <= LastFlags) or (>= FirstStatus and <= LastStatus) => 0,
        _ => base.Read(offset),
    };
}
