using Testbed.Wire;

namespace Testbed.Core;

/// <summary>
/// The debug and trace units of a core to which no probe is attached (ARMv7-M Architecture Reference Manual,
/// C1). Only the DWT's cycle counter and the debug monitor's enable bit do anything.
/// </summary>
public sealed class DebugRegisters(SpinShortcut spins, Notices notices)
{
    /// <summary>Stimulus ports 30 and 31 of the ITM, as in nodes/platforms/nrf52840/trace.c.</summary>
    public const uint ObservePort = 0xE0000078, NotePort = 0xE000007C;

    /// <summary>What that file writes to them. Any other value is an application's own.</summary>
    public const uint TraceMark = 0xE0000000;

    private const uint Stimuli = 0xE0000000, StimuliEnd = 0xE0000400;
    private const uint DwtControl = 0xE0001000, CycleCount = 0xE0001004, LastProfileCount = 0xE000101C;
    private const uint FirstFunction = 0xE0001028, LastFunction = 0xE0001058, PatchControl = 0xE0002000;
    private const uint Dhcsr = 0xE000EDF0, Demcr = 0xE000EDFC;
    private const uint Counts = 1, FourComparators = 4u << 28, DwtControlBits = 0x007F1FFF;
    private const uint MonitorEnable = 1 << 16, MonitorPendOrStep = 3 << 17, TraceEnable = 1 << 24;
    private const uint DemcrBits = 0x010907F1, StimulusReady = 1, InstructionRetired = 1 << 24;

    private Oscillator clock = null!;
    private uint dwtControl, demcr, baseCount;
    private ulong baseCycles;

    public bool HasMonitor => (demcr & MonitorEnable) != 0;

    private bool IsCounting => (dwtControl & Counts) != 0 && (demcr & TraceEnable) != 0;

    private uint Count => IsCounting ? baseCount + (uint)(clock.Ticks - baseCycles) : baseCount;

    public static bool Holds(uint address) =>
        address >> 12 != 0xE000E || address is >= Dhcsr and <= Demcr;

    public void Reset(Oscillator coreClock) => (clock, dwtControl, demcr, baseCount) = (coreClock, 0, 0, 0);

    public uint Read(uint address)
    {
        switch (address)
        {
            case DwtControl:
                return FourComparators | dwtControl;
            case CycleCount when IsCounting:
                spins.Counts(new(clock, 1, uint.MaxValue));
                return Count;
            case CycleCount:
                return baseCount;
            case Demcr:
                return demcr;
            case Dhcsr:
                return InstructionRetired;
            default:
                Notice(address, matters: address is > CycleCount and <= LastProfileCount);
                return address is >= Stimuli and < StimuliEnd ? StimulusReady : 0;
        }
    }

    public void Write(uint address, uint value, uint lanes)
    {
        switch (address)
        {
            case DwtControl:
                (baseCount, dwtControl) = (Count, (dwtControl & ~lanes | value) & DwtControlBits);
                break;
            case CycleCount:
                baseCount = Count & ~lanes | value;
                break;
            case Demcr:
                (baseCount, demcr) = (Count, (demcr & ~lanes | value) & DemcrBits);
                if ((value & MonitorPendOrStep) != 0)
                {
                    Notice(address, matters: true);
                }
                break;
            default:
                Notice(address, matters: SetsTrap(address, value));
                return;
        }
        baseCycles = clock.Ticks;
    }

    // A watchpoint, or the flash patch unit. Other functions of a comparator only feed the trace.
    private static bool SetsTrap(uint address, uint value) =>
        address == PatchControl ? (value & 3) == 3
        : address is >= FirstFunction and <= LastFunction && address % 16 == 8 && (value & 0xC) == 4;

    private void Notice(uint address, bool matters) =>
        notices.Add(matters ? NoticeCause.UnmodelledRegister : NoticeCause.HarmlessRegister, address);
}
