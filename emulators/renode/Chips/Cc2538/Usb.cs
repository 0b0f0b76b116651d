using Testbed.Hardware;

namespace Testbed.Chips.Cc2538;

/// <summary>The USB controller with no cable: its PLL locks, and nothing else ever happens.</summary>
public sealed class Usb : Peripheral
{
    private const uint FirstFlags = 0x08, LastFlags = 0x18, Control = 0x3C;
    private const uint FirstStatus = 0x44, LastStatus = 0x5C;
    private const uint Enabled = 1, PllEnabled = 1 << 1, PllLocked = 1 << 7;

    public Usb(Slot slot) : base(slot)
    {
        Disregard(0, LastStatus);
        Keep(Control);
    }

    public override uint Read(uint offset) => offset switch
    {
        Control => this[Control] & ~PllLocked | Bit(IsSet(Control, PllEnabled), PllLocked),
        (>= FirstFlags and <= LastFlags) or (>= FirstStatus and <= LastStatus) => 0,
        _ => base.Read(offset),
    };

    public override void Write(uint offset, uint value)
    {
        base.Write(offset, value);
        if (offset == Control && IsSet(Control, Enabled))
        {
            Die.Consoles.OnUsbAwaited();
        }
    }
}
