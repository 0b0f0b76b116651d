using Testbed.Core;
using Testbed.Wire;

namespace Testbed.Chips.Nrf52840;

/// <summary>A pin under a PWM: one level between two ticks of each period, else the other.</summary>
public sealed record Waveform(
    Oscillator Clock, ulong StartTick, ulong PeriodTicks, ulong From, ulong Until, bool IsHighBetween)
{
    public double HighShare => IsHighBetween ? ShareBetween : 1 - ShareBetween;
    public bool IsHigh => (Phase >= From && Phase < Until) == IsHighBetween;

    public ulong NextEdgeNs
    {
        get
        {
            if (ShareBetween is 0 or 1)
            {
                return Protocol.NeverNs;
            }
            var phase = Phase;
            var edge = phase < From ? From : phase < Until ? Until : PeriodTicks + From;
            return Clock.TimeOf(Tick - phase + edge);
        }
    }

    private double ShareBetween => (double)(Until - From) / PeriodTicks;
    private ulong Tick => ulong.Max(Clock.Ticks, StartTick);
    private ulong Phase => (Tick - StartTick) % PeriodTicks;
}
