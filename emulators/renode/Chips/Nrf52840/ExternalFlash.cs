using System;
using Testbed.Core;
using Testbed.Hardware;

namespace Testbed.Chips.Nrf52840;

/// <summary>The flash behind the QSPI, as on the nRF52840-DK, and where the core reads it.</summary>
public sealed class ExternalFlash(Slot slot) : Region
{
    private readonly Node node = slot.Die.Node;

    public NorFlash Chip { get; } = new(slot.Die.Node);

    /// <summary>Null while the QSPI is not activated.</summary>
    public Func<uint, uint>? ReadWord { get; set; }

    public override uint Read(uint offset)
    {
        if (ReadWord == null)
        {
            node.BusError(slot.Address + offset);
        }
        return ReadWord?.Invoke(offset) ?? 0;
    }

    public override void Write(uint offset, uint value, uint lanes) => node.BusError(slot.Address + offset);
}
