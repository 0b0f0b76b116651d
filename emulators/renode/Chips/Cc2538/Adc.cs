using Testbed.Hardware;

namespace Testbed.Chips.Cc2538;

/// <summary>The random number generator, an LFSR. The ADC beside it is done, with no result.</summary>
public sealed class Adc : Peripheral
{
    private const uint Control1 = 0x00, Control3 = 0x08, RandomLow = 0x14, RandomHigh = 0x18;
    private const uint ConversionEnded = 1 << 7, Converting = 1 << 6, GeneratorMode = 3 << 2;
    private const uint StepOnce = 1 << 2;
    private const ushort Polynomial = 0x8005;
    private const int ShiftsInStep = 13;

    private ushort lfsr = 0xFFFF;

    public Adc(Slot slot) : base(slot)
    {
        Keep(Control1, Control3);
        this[Control1] = 0x33;
    }

    public override uint Read(uint offset) => offset switch
    {
        Control1 => this[Control1] & ~Converting | ConversionEnded,
        RandomLow => lfsr & 0xFFu,
        RandomHigh => (uint)lfsr >> 8,
        _ => base.Read(offset),
    };

    public override void Write(uint offset, uint value)
    {
        switch (offset)
        {
            case Control1 when (value & GeneratorMode) == StepOnce:
                this[Control1] = value & ~GeneratorMode;
                Shift(ShiftsInStep);
                break;
            case RandomLow:
                lfsr = (ushort)(lfsr << 8 | (byte)value);
                break;
            case RandomHigh: // one byte of a CRC-16
                lfsr ^= (ushort)(value << 8);
                Shift(8);
                break;
            default:
                base.Write(offset, value);
                break;
        }
    }

    private void Shift(int count)
    {
        for (; count > 0; count--)
        {
            lfsr = (ushort)(lfsr << 1 ^ (lfsr >> 15) * Polynomial);
        }
    }
}
