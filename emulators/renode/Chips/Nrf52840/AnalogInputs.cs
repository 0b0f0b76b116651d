using System;
using Testbed.Hardware;

namespace Testbed.Chips.Nrf52840;

/// <summary>What the SAADC makes of a channel's voltages. It has no offset and no noise.</summary>
public sealed class AnalogInputs(Terminals terminals)
{
    public const uint Unconnected = 0;

    private const uint Supply = 9, FifthOfHighSupply = 0x0D; // PSELP and PSELN
    private const uint ByQuarterSupply = 1 << 12, Differential = 1 << 20; // CONFIG
    private const double InternalReferenceVolts = 0.6;

    private static readonly int[] Pins = [2, 3, 4, 5, 28, 29, 30, 31]; // AIN0 to AIN7
    private static readonly double[] Gains = [1 / 6.0, 1 / 5.0, 1 / 4.0, 1 / 3.0, 1 / 2.0, 1, 2, 4];
    private static readonly double[] LadderShares = [0, 0, 1, 0.5]; // none, down, up, both

    public static bool Has(uint input) => input is <= Supply or FifthOfHighSupply;

    /// <summary>The product specification's (V(P) - V(N)) * GAIN / REFERENCE * 2^(RESOLUTION - m).</summary>
    public int Convert(uint positive, uint negative, uint config, int bits)
    {
        var isDifferential = (config & Differential) != 0;
        var volts = Volts(positive, config & 3) - (isDifferential ? Volts(negative, config >> 4 & 3) : 0);
        var referenceVolts = (config & ByQuarterSupply) != 0 ? Pin.SupplyVolts / 4 : InternalReferenceVolts;
        var steps = 1 << bits - (isDifferential ? 1 : 0);
        var result = Math.Round(volts * Gains[config >> 8 & 7] / referenceVolts * steps);
        return (int)Math.Clamp(result, -steps, steps - 1);
    }

    // The resistor ladder is weak, so it counts only where nothing else holds the pin.
    private double Volts(uint input, uint ladder) => input switch
    {
        Supply => Pin.SupplyVolts,
        FifthOfHighSupply => Pin.SupplyVolts / 5, // VDDH is tied to VDD
        > Unconnected and < Supply when terminals.Pin(Gpio.NameOf(Pins[input - 1])) is var pin &&
                                        (pin.IsHigh || pin.IsLow) =>
            pin.Volts ?? (pin.IsHigh ? Pin.SupplyVolts : 0),
        _ => LadderShares[ladder] * Pin.SupplyVolts,
    };
}
