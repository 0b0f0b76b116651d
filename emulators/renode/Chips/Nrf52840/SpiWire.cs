using Testbed.Core;
using Testbed.Hardware;

namespace Testbed.Chips.Nrf52840;

/// <summary>An SPI bus as both kinds of master drive it: at their rate, in their bit order.</summary>
public sealed class SpiWire(Registers registers, Spi bus)
{
    public const uint Rate = 0x524, Config = 0x554, LeastBitFirst = 1;

    // SPIM3's two fastest rates are no share of 16 MHz, as the others are.
    private const uint Rate16M = 0x0A000000, Rate32M = 0x14000000;

    public ulong NsOf(uint bits) => (registers[Rate] switch
    {
        Rate16M => Frequency.Hertz(16_000_000),
        Rate32M => Frequency.Hertz(32_000_000),
        var share => RateRegister.BitRate(share),
    }).NsToReach(bits);

    public byte Exchange(byte sent) => InWireOrder(bus.Exchange(InWireOrder(sent)));

    private byte InWireOrder(byte bits)
    {
        if (!registers.IsSet(Config, LeastBitFirst))
        {
            return bits;
        }
        var reversed = 0;
        for (var bit = 0; bit < 8; bit++)
        {
            reversed = reversed << 1 | bits >> bit & 1;
        }
        return (byte)reversed;
    }
}
