using Testbed.Wire;

namespace Testbed.Core;

/// <summary>
/// All on the core's private bus but the NVIC and SysTick (ARMv7-M Architecture Reference Manual, B3.2).
/// </summary>
public sealed class SystemRegisters(RenodeCore core, CoreModel model, SpinShortcut spins, Notices notices)
{
    private const uint Ictr = 0xE000E004, Actlr = 0xE000E008, CpuId = 0xE000ED00;
    private const uint FirstFeature = 0xE000ED40, LastFeature = 0xE000ED84, Cpacr = 0xE000ED88;
    private const uint Fpccr = 0xE000EF34, Fpcar = 0xE000EF38, Fpdscr = 0xE000EF3C;
    private const uint Mvfr0 = 0xE000EF40, Mvfr1 = 0xE000EF44, Mvfr2 = 0xE000EF48, FirstPartId = 0xE000EFD0;
    private const uint FpuAccess = 0xF << 20, FpccrBits = 0xC000017B, FloatModes = 0x07C00000;

    // ID_PFR0 to ID_ISAR4, and MVFR0 and 1, as recalled from the cores' technical reference manuals.
    private static readonly uint[] CommonFeatures = [0x30, 0x200, 0x100000, 0, 0x100030, 0, 0x1000000, 0];
    private static readonly uint[] M3Features =
        [.. CommonFeatures, 0x01100110, 0x02111000, 0x21112231, 0x01111110, 0x01310132];
    private static readonly uint[] M4Features =
        [.. CommonFeatures, 0x01141110, 0x02112000, 0x21232231, 0x01111131, 0x01310132];
    private static readonly uint[] FpuFeatures = [0x10110021, 0x11000011, 0];

    private readonly Processor processor = core.Processor;
    private uint actlr;

    public Mpu Mpu { get; } = new(core);
    public FaultRegisters Faults { get; } = new();
    public DebugRegisters Debug { get; } = new(spins, notices);

    /// <summary>Comes after the core's own reset.</summary>
    public void Reset(Oscillator coreClock)
    {
        Mpu.Reset();
        Faults.Reset();
        Debug.Reset(coreClock);
        (actlr, processor.Fpccr) = (0, StackFrames.SavesFloats | StackFrames.SavesLazily);
    }

    public uint Read(uint address) => address switch
    {
        _ when Mpu.Holds(address) => Mpu.Read(address),
        _ when FaultRegisters.Holds(address) => Faults.Read(address),
        _ when DebugRegisters.Holds(address) => Debug.Read(address),
        Ictr => (uint)(model.Interrupts - 1) / 32,
        Actlr => actlr,
        CpuId => model.CpuId,
        >= FirstFeature and <= LastFeature => Feature((address - FirstFeature) / 4),
        Cpacr => processor.Cpacr,
        >= Fpccr and <= Mvfr2 when !model.HasFpu => 0,
        Fpccr => processor.Fpccr,
        Fpcar => processor.Fpcar,
        Fpdscr => processor.Fpdscr,
        Mvfr0 or Mvfr1 or Mvfr2 => FpuFeatures[(address - Mvfr0) / 4],
        _ => Notice(address),
    };

    public void Write(uint address, uint value, uint lanes)
    {
        switch (address)
        {
            case var _ when Mpu.Holds(address):
                Mpu.Write(address, value, lanes);
                break;
            case var _ when FaultRegisters.Holds(address):
                Faults.Write(address, value, lanes);
                break;
            case var _ when DebugRegisters.Holds(address):
                Debug.Write(address, value, lanes);
                break;
            case Actlr: // it turns off ways to save cycles, and every instruction takes the mean here
                actlr = actlr & ~lanes | value;
                notices.Add(NoticeCause.HarmlessRegister, address);
                break;
            case Cpacr or (>= Fpccr and <= Fpdscr) when model.HasFpu:
                WriteFpu(address, Read(address) & ~lanes | value);
                break;
            case Ictr or CpuId or (>= FirstFeature and <= Cpacr) or (>= Fpccr and <= Mvfr2):
                break; // read-only
            default:
                Notice(address);
                break;
        }
    }

    private uint Feature(uint place) =>
        place < M3Features.Length ? (model.HasFpu ? M4Features : M3Features)[place] : 0;

    private void WriteFpu(uint address, uint value)
    {
        switch (address)
        {
            case Cpacr:
                processor.Cpacr = value & FpuAccess;
                core.EnableFpu((value >> 20 & 3) != 0);
                break;
            case Fpccr:
                processor.Fpccr = value & FpccrBits;
                break;
            case Fpcar:
                processor.Fpcar = value & ~7u;
                break;
            default:
                processor.Fpdscr = value & FloatModes;
                break;
        }
    }

    private uint Notice(uint address)
    {
        var isPartId = address >= FirstPartId;
        notices.Add(isPartId ? NoticeCause.HarmlessRegister : NoticeCause.UnmodelledRegister, address);
        return 0;
    }
}
