using System;
using Testbed.Core;
using Testbed.Hardware;

namespace Testbed.Chips.Cc2538;

/// <summary>The ADC's single conversions, and the registers of the random generator beside it.</summary>
public sealed class Adc : Peripheral
{
    private const uint Control = 0x00, Sequence = 0x04, Conversion = 0x08;
    private const uint ResultLow = 0x0C, ResultHigh = 0x10, RandomLow = 0x14, RandomHigh = 0x18;
    private const uint Ended = 1 << 7, StartsSequence = 1 << 6, StartsBySoftware = 3 << 4;
    private const uint GeneratorMode = 3 << 2, StepOnce = 1 << 2;
    private const uint FirstPair = 8, Ground = 12, Thermometer = 14, ThirdOfSupply = 15;

    // As Contiki-NG's drivers quote the data sheet: the reference, and 1422 of 2047 at 25 °C.
    private const double InternalVolts = 1.19, ThermometerVolts = InternalVolts * 1422.5 / 2048;

    // The CC2530's user's guide, for the same converter: the decimation rate and 16 more samples at 4 MHz.
    private const ulong SampleNs = 250, ExtraSamples = 16;

    private readonly Pads pads;
    private readonly Alarm end;
    private bool hasEnded;

    public Adc(Slot slot) : base(slot)
    {
        pads = Die.Find<Pads>();
        Keep(Conversion);
        Disregard(Sequence); // starting one is noticed
        Show(ResultLow, ResultHigh);
        (this[Control], this[Sequence]) = (0x33, 0x10);
        end = Node.NewAlarm(EndConversion);
    }

    public RandomGenerator Generator { get; } = new();

    private int Decimation => (int)(this[Conversion] >> 4 & 3);

    private double ReferenceVolts => (this[Conversion] >> 6 & 3) switch
    {
        0 => InternalVolts,
        1 => VoltsOn(7),
        2 => Pin.SupplyVolts,
        _ => VoltsOn(6) - VoltsOn(7),
    };

    public override uint Read(uint offset)
    {
        if (offset == ResultHigh && hasEnded)
        {
            hasEnded = false;
            Node.Spins.Disturb();
        }
        return offset switch
        {
            Control => this[Control] | Bit(hasEnded, Ended),
            RandomLow => Generator.State & 0xFFu,
            RandomHigh => (uint)Generator.State >> 8,
            _ => base.Read(offset),
        };
    }

    public override void Write(uint offset, uint value)
    {
        switch (offset)
        {
            case Control:
                NoticeUnless((value & (StartsSequence | StartsBySoftware)) is 0 or StartsBySoftware, offset);
                Generator.IsStopped = (value & GeneratorMode) == GeneratorMode;
                this[Control] = value & 0x3F & ~Bit(!Generator.IsStopped, GeneratorMode);
                if ((value & GeneratorMode) == StepOnce)
                {
                    Generator.Step();
                }
                break;
            case Conversion:
                this[Conversion] = value & 0xFF;
                end.Set(Node.NowNs + ((64UL << Decimation) + ExtraSamples) * SampleNs);
                break;
            case RandomLow:
                Generator.Seed((byte)value);
                break;
            case RandomHigh:
                Generator.AddToCrc((byte)value);
                break;
            default:
                base.Write(offset, value);
                break;
        }
    }

    // AIN0 to AIN7 are the pins of port A.
    private double VoltsOn(uint channel) => channel switch
    {
        < FirstPair => pads.Pins[channel].Volts ?? (pads.Pins[channel].IsHigh ? Pin.SupplyVolts : 0),
        < Ground => VoltsOn(2 * (channel - FirstPair)) - VoltsOn(2 * (channel - FirstPair) + 1),
        Thermometer => ThermometerVolts,
        ThirdOfSupply => Pin.SupplyVolts / 3,
        _ => 0,
    };

    // The result has a sign and 7, 9, 11 or 13 more bits, at the top of 16.
    private void EndConversion()
    {
        var share = VoltsOn(this[Conversion] & 0xF) / Math.Max(ReferenceVolts, double.Epsilon);
        var result = (int)Math.Clamp(Math.Floor(share * 0x8000), short.MinValue, short.MaxValue);
        result &= -1 << 8 - 2 * Decimation;
        (this[ResultLow], this[ResultHigh], hasEnded) = ((byte)result, (byte)(result >> 8), true);
        Node.Interrupts.SetLine(Interrupts[0], true);
        Node.Interrupts.SetLine(Interrupts[0], false);
    }
}
