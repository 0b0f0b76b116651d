namespace Testbed.Chips.Nrf52840;

/// <summary>One direction of a serial master's EasyDMA: PTR, MAXCNT, AMOUNT and LIST, from `first`.</summary>
public sealed class DmaBuffer(NordicPeripheral owner, uint first)
{
    public const uint Receiving = 0x534, Sending = 0x544, Last = 0x550;

    private const uint MaxCount = 4, Amount = 8, List = 12, ArrayList = 1;

    private uint address, size, moved;

    public uint BytesLeft => size - moved;

    /// <summary>From now on the firmware may set the registers for the next transfer.</summary>
    public void Begin()
    {
        (address, size, moved) = (owner.Registers[first], owner.Registers[first + MaxCount] & 0xFFFF, 0);
        owner.Dma(address, size);
        if (owner.Registers[first + List] == ArrayList)
        {
            owner.Registers[first] += size;
        }
    }

    public ref byte Next() => ref owner.Dma(address + moved++, 1)[0];
    public void ShowAmount() => owner.Registers[first + Amount] = moved;
}
