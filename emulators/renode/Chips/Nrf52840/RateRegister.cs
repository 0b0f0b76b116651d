using System;
using Testbed.Core;

namespace Testbed.Chips.Nrf52840;

/// <summary>BAUDRATE, and the serial masters' FREQUENCY: a share of 16 MHz, in 32 bits.</summary>
public static class RateRegister
{
    private static readonly Frequency Whole = Frequency.Hertz(16_000_000);

    public static Frequency BitRate(uint value) => Whole.Scaled(Math.Max(value, 0x1000), 1UL << 32);
}
