using Testbed.Hardware;
using Testbed.Wire;
using static Testbed.Chips.Cc2538.RadioRegister;

namespace Testbed.Chips.Cc2538;

/// <summary>How the RF core tells of things: by its flags and two interrupts, and by notices.</summary>
public sealed class RadioFlags(Slot slot, Registers registers)
{
    private readonly SystemControl system = slot.Die.Find<SystemControl>();

    public void Raise(uint flags, uint bits)
    {
        registers[flags] |= bits;
        UpdateInterrupts();
    }

    public void UpdateInterrupts()
    {
        system.SetLine(slot.Interrupts[0], IsEnabled(RfIrqF0, RfIrqM0) || IsEnabled(RfIrqF1, RfIrqM1));
        system.SetLine(slot.Interrupts[1], IsEnabled(RfErrF, RfErrM));
    }

    public void Notice(NoticeCause cause, uint register) =>
        slot.Die.Node.Notice(cause, slot.Address + register);

    public void ExpectSetting(uint register, bool isModelled)
    {
        if (!isModelled)
        {
            Notice(NoticeCause.UnmodelledRadioMode, register);
        }
    }

    private bool IsEnabled(uint flags, uint mask) => registers.IsSet(flags, registers[mask]);
}
