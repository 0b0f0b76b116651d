using Testbed.Core;
using Testbed.Hardware;
using Testbed.Wire;

namespace Testbed.Chips.Nrf52840;

/// <summary>
/// The peripherals without a model, which read as 0. Start-up code and boot loaders switch off much that they
/// never use, and that much is harmless.
/// </summary>
public sealed class MissingPeripherals(Slot slot) : Region
{
    private const uint PageBytes = 0x1000;
    private const uint FirstEvent = 0x100, IntEn = 0x300, IntEnClr = 0x308, Enable = 0x500;
    private const uint NfcWorkaround = 0x568C; // SystemInit writes it, for anomaly 98

    private uint lastCleared;

    public override uint Read(uint offset)
    {
        // nrfx reads each event that it clears, to flush the write.
        Notice(offset, isHarmless: offset == lastCleared && offset != 0);
        if (lastCleared != 0)
        {
            lastCleared = 0;
            slot.Die.Node.Spins.Disturb();
        }
        return 0;
    }

    public override void Write(uint offset, uint value, uint lanes)
    {
        var register = offset % PageBytes;
        var switchesOff =
            register == IntEnClr || (value == 0 && register is (>= FirstEvent and <= IntEn) or Enable);
        lastCleared = switchesOff ? offset : 0;
        Notice(offset, switchesOff || offset == NfcWorkaround);
    }

    private void Notice(uint offset, bool isHarmless) => slot.Die.Node.Notice(
        isHarmless ? NoticeCause.HarmlessRegister : NoticeCause.UnmodelledRegister, slot.Address + offset);
}
