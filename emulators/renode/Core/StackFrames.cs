using System;
using System.Runtime.InteropServices;
using Testbed.Wire;

namespace Testbed.Core;

/// <summary>
/// What a core saves when it takes an exception, and restores when it returns (ARMv7-M Architecture Reference
/// Manual, B1.5.6 to B1.5.8). `allows` asks the MPU about an address, a size, a right and a privilege.
/// </summary>
public sealed class StackFrames(RenodeCore core, Func<uint, uint, Rights, bool, bool> allows)
{
    public const uint ToProcessStack = 4, ToThread = 8, WithoutFloats = 0x10; // in EXC_RETURN
    public const uint SavesLazily = 1 << 30, SavesFloats = 1u << 31; // in FPCCR

    private const uint BasicBytes = 0x20, ExtendedBytes = 0x68, WasPadded = 1 << 9;
    private const uint SaveIsDue = 1, WasUnprivileged = 2, WasThread = 8;
    private const uint FloatModes = 0x07C00000; // those of FPSCR that FPDSCR has
    private const uint FirstRam = 0x20000000;

    private readonly Processor processor = core.Processor;

    /// <summary>Gives EXC_RETURN. The stack pointer moves even if the frame cannot be written.</summary>
    public uint Push(bool aligns, out Mishap? mishap)
    {
        var hasFloats = (processor.Control & Processor.FloatContext) != 0;
        var sizeBytes = hasFloats ? ExtendedBytes : BasicBytes;
        var padding = aligns || hasFloats ? processor.Sp & 4 : 0;
        var address = processor.Sp -= sizeBytes + padding;
        var isLazy = hasFloats && (processor.Fpccr & SavesLazily) != 0;
        var frame = Reach(address, isLazy ? BasicBytes : sizeBytes, Rights.Write, out mishap);
        if (mishap == null)
        {
            processor.R[..4].CopyTo(frame);
            (frame[4], frame[5], frame[6]) = (processor.R[12], processor.Lr, processor.Pc);
            frame[7] = processor.Xpsr | (padding != 0 ? WasPadded : 0);
        }
        if (isLazy)
        {
            processor.Fpcar = address + BasicBytes;
            processor.Fpccr = processor.Fpccr & (SavesFloats | SavesLazily) | SaveIsDue |
                (processor.IsPrivileged ? 0 : WasUnprivileged) | (processor.Exception == 0 ? WasThread : 0);
        }
        else if (hasFloats && mishap == null)
        {
            processor.S.CopyTo(frame[8..]);
            frame[24] = core.Fpscr;
            core.Fpscr = frame[24] & ~FloatModes | processor.Fpdscr;
        }
        var stack = (processor.Control & Processor.ProcessStack) != 0 ? ToProcessStack : 0;
        var mode = processor.Exception == 0 ? ToThread | stack : 0;
        return 0xFFFFFFE1 | (hasFloats ? 0 : WithoutFloats) | mode;
    }

    /// <summary>After a mishap the frame is still on its stack, for the handler of that fault.</summary>
    public Mishap? Pop(uint returnCode, bool aligns)
    {
        var (hasFloats, isToThread) = ((returnCode & WithoutFloats) == 0, (returnCode & ToThread) != 0);
        var sizeBytes = hasFloats ? ExtendedBytes : BasicBytes;
        var loadsFloats = hasFloats && (processor.Fpccr & SaveIsDue) == 0;
        processor.SelectStack((returnCode & ToProcessStack) != 0);
        processor.SetException(isToThread ? 0 : processor.Exception); // for the privilege of the reads
        var frame = Reach(processor.Sp, loadsFloats ? sizeBytes : BasicBytes, Rights.Read, out var mishap);
        if (mishap != null || isToThread != ((frame[7] & 0x1FF) == 0))
        {
            return mishap ?? new Mishap(Trap.InvalidReturn, returnCode);
        }
        frame[..4].CopyTo(processor.R);
        (processor.R[12], processor.Lr, processor.Pc) = (frame[4], frame[5], frame[6] & ~1u);
        (processor.Xpsr, processor.LastBranch) = (frame[7], processor.Pc);
        var padding = (aligns || hasFloats) && (frame[7] & WasPadded) != 0 ? 4u : 0;
        processor.Sp = processor.Sp + sizeBytes | padding;
        if (loadsFloats)
        {
            frame[8..24].CopyTo(processor.S);
            core.Fpscr = frame[24];
        }
        processor.Fpccr &= hasFloats ? ~SaveIsDue : ~0u;
        processor.Control &= ~Processor.FloatContext;
        processor.Control |= hasFloats ? Processor.FloatContext : 0;
        return null;
    }

    private Span<uint> Reach(uint address, uint sizeBytes, Rights wanted, out Mishap? mishap)
    {
        var isPush = wanted == Rights.Write;
        var frame = isPush && address < FirstRam ? default : core.Memory(address, sizeBytes);
        mishap = !allows(address, sizeBytes, wanted, processor.IsPrivileged)
            ? new Mishap(isPush ? Trap.StackingViolation : Trap.UnstackingViolation, address)
            : frame.IsEmpty ? new Mishap(isPush ? Trap.StackingError : Trap.UnstackingError, address) : null;
        return MemoryMarshal.Cast<byte, uint>(frame);
    }
}
