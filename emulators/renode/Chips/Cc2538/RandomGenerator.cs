namespace Testbed.Chips.Cc2538;

/// <summary>The LFSR that gives random numbers to the core and the strobe processor, or a CRC-16.</summary>
public sealed class RandomGenerator
{
    private const ushort Polynomial = 0x8005;
    private const int ShiftsInStep = 13;

    public ushort State { get; private set; } = 0xFFFF;
    public bool IsStopped { get; set; }

    public void Seed(byte low) => State = (ushort)(State << 8 | low);

    public void AddToCrc(byte next)
    {
        State ^= (ushort)(next << 8);
        Shift(8);
    }

    public void Step() => Shift(IsStopped ? 0 : ShiftsInStep);

    public uint Draw()
    {
        var drawn = State;
        Step();
        return drawn;
    }

    private void Shift(int count)
    {
        for (; count > 0; count--)
        {
            State = (ushort)(State << 1 ^ (State >> 15) * Polynomial);
        }
    }
}
