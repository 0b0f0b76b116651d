using Testbed.Wire;

namespace Testbed.Core;

/// <summary>
/// The registers that say what faults, and what has faulted (ARMv7-M Architecture Reference Manual, B3.2).
/// </summary>
public sealed class FaultRegisters
{
    private const uint Ccr = 0xE000ED14, Cfsr = 0xE000ED28, Hfsr = 0xE000ED2C, Dfsr = 0xE000ED30;
    private const uint Mmfar = 0xE000ED34, Bfar = 0xE000ED38, Afsr = 0xE000ED3C;
    private const uint CcrBits = 0x31B, StackAlign = 1 << 9;
    private const ulong MmfarValid = 1 << 7, BfarValid = 1 << 15, Forced = 1UL << 62;
    private const uint BreakpointEvent = 2;

    private ulong status; // CFSR, then HFSR. A `Trap` is the number of its bit.
    private uint ccr, dfsr, mmfar, bfar;

    public bool AllowsThreadInHandler => (ccr & 1) != 0;
    public bool AllowsUnprivilegedTrigger => (ccr & 1 << 1) != 0;
    public bool TrapsUnaligned => (ccr & 1 << 3) != 0;
    public bool TrapsDivisionByZero => (ccr & 1 << 4) != 0;
    public bool IgnoresBusErrorsAtNegativePriority => (ccr & 1 << 8) != 0;
    public bool AlignsStack => (ccr & StackAlign) != 0;

    public static bool Holds(uint address) => address is Ccr or (>= Cfsr and <= Afsr);

    public void Reset() => (status, ccr, dfsr, mmfar, bfar) = (0, StackAlign, 0, 0, 0);

    public void Record(Mishap mishap, bool isEscalated)
    {
        switch (mishap.Trap)
        {
            case Trap.Breakpoint:
                dfsr |= BreakpointEvent;
                status |= isEscalated ? 1UL << (int)Trap.Breakpoint : 0;
                return;
            case Trap.DataViolation:
                (status, mmfar) = (status | MmfarValid, mishap.Address);
                break;
            case Trap.BusError:
                (status, bfar) = (status | BfarValid, mishap.Address);
                break;
        }
        status |= 1UL << (int)mishap.Trap | (isEscalated ? Forced : 0);
    }

    public uint Read(uint address) => address switch
    {
        Ccr => ccr,
        Cfsr => (uint)status,
        Hfsr => (uint)(status >> 32),
        Dfsr => dfsr,
        Mmfar => mmfar,
        Bfar => bfar,
        _ => 0,
    };

    public void Write(uint address, uint value, uint lanes)
    {
        var merged = Read(address) & ~lanes | value;
        switch (address)
        {
            case Ccr:
                ccr = merged & CcrBits;
                break;
            case Cfsr or Hfsr:
                status &= ~((ulong)value << (address == Hfsr ? 32 : 0));
                break;
            case Dfsr:
                dfsr &= ~value;
                break;
            case Mmfar:
                mmfar = merged;
                break;
            case Bfar:
                bfar = merged;
                break;
        }
    }
}
