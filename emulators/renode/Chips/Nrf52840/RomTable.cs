using Testbed.Hardware;

namespace Testbed.Chips.Nrf52840;

/// <summary>
/// The debug ROM table. Start-up code looks in its peripheral ID for a revision with errata, and finds none.
/// </summary>
public sealed class RomTable : Peripheral
{
    private const uint FirstId = 0xFE0, LastId = 0xFEC;

    public RomTable(Slot slot) : base(slot) => Show(FirstId, LastId);
}
