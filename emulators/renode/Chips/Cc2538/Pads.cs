using System.Collections.Generic;
using System.Linq;
using Testbed.Hardware;

namespace Testbed.Chips.Cc2538;

/// <summary>The IOC: each pin's pulls, and whether its port or a peripheral drives it.</summary>
public sealed class Pads : Peripheral
{
    // The outputs of peripherals that reach a pin here, as IOC_Pxx_SEL numbers them.
    public const uint Ssi0Select = 0x05, Ssi1Select = 0x09, FirstTimerOutput = 0x0D;

    private const uint FirstSignal = 0x00, FirstOverride = 0x80, FirstInput = 0x100, LastInput = 0x150;
    private const uint Analogue = 1, PullDown = 2, PullUp = 4, PinCount = 32;

    private readonly double?[] highShares = new double?[32]; // by signal
    private uint outputs, highs, alternates; // a bit for each pin

    public Pads(Slot slot) : base(slot)
    {
        Pins = [.. Names.Select(Die.Terminals.Pin)];
        Keep(FirstSignal, FirstInput - 4);
        Disregard(FirstInput, LastInput); // a peripheral reaches its own bus, whichever pins these name
        for (var pin = 0u; pin < PinCount; pin++)
        {
            this[FirstOverride + 4 * pin] = PullUp;
            Settle(pin);
        }
    }

    public static IEnumerable<string> Names =>
        Enumerable.Range(0, (int)PinCount).Select(pin => $"P{(char)('A' + pin / 8)}{pin % 8}");

    public Pin[] Pins { get; }

    public override void Write(uint offset, uint value)
    {
        base.Write(offset, value & 0x1F);
        if (offset < FirstInput)
        {
            Settle(offset / 4 % PinCount);
            Pins[offset / 4 % PinCount].OnChangeInChip?.Invoke();
        }
    }

    /// <summary>A port's eight inputs. That of an analogue pad is low.</summary>
    public uint Levels(uint port)
    {
        var levels = 0u;
        for (var pin = 8 * port; pin < 8 * port + 8; pin++)
        {
            var isHigh = Pins[pin].IsHigh && !IsSet(FirstOverride + 4 * pin, Analogue);
            levels |= Bit(isHigh, 1u << (int)(pin % 8));
        }
        return levels;
    }

    public void SetPort(uint port, uint direction, uint data, uint function)
    {
        var (shift, others) = (8 * (int)port, ~(0xFFu << 8 * (int)port));
        outputs = outputs & others | direction << shift;
        highs = highs & others | data << shift;
        alternates = alternates & others | function << shift;
        for (var pin = 8 * port; pin < 8 * port + 8; pin++)
        {
            Settle(pin);
        }
    }

    /// <summary>The part of the time in which a peripheral's output is high, or null if it is off.</summary>
    public void SetSignal(uint signal, double? highShare)
    {
        if (highShares[signal] != highShare)
        {
            highShares[signal] = highShare;
            for (var pin = 0u; pin < PinCount; pin++)
            {
                Settle(pin);
            }
        }
    }

    private void Settle(uint pin)
    {
        var bit = 1u << (int)pin;
        var pull = (this[FirstOverride + 4 * pin] & (Analogue | PullDown | PullUp)) switch
        {
            PullUp => Drive.PullUp,
            PullDown => Drive.PullDown,
            _ => Drive.None,
        };
        var level = (highs & bit) != 0 ? Drive.High : Drive.Low;
        Pins[pin].SetFromChip((outputs & ~alternates & bit) != 0 ? level : pull);
        Pins[pin].SetDutyFromChip((alternates & bit) != 0 ? highShares[this[FirstSignal + 4 * pin]] : null);
    }
}
