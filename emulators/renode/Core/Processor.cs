using System;
using System.Runtime.CompilerServices;
using Testbed.Wire;

namespace Testbed.Core;

/// <summary>
/// The core's registers (ARMv7-M Architecture Reference Manual, B1.4), as they lie in tlib's CPUState. The
/// offsets are those of Renode 1.16.1 on x86-64.
/// </summary>
public sealed unsafe class Processor(uint* state)
{
    public const uint Unprivileged = 1, ProcessStack = 2, FloatContext = 4; // in CONTROL

    // What has ended an instruction, in tlib's numbers.
    private const byte Nothing = 0, SupervisorCall = 2, Breakpoint = 7, NoCoprocessor = 17, InvalidState = 18;

    private bool sleepsAfterReturn;

    public Span<uint> R => new(state, 16);
    public Span<uint> S => new(state + 0x40A8 / sizeof(uint), 16);
    public ref uint Sp => ref state[13];
    public ref uint Lr => ref state[14];
    public ref uint Pc => ref state[15];
    public ref uint Thumb => ref At(0xD0);
    public ref uint IfThen => ref At(0xD4);
    public ref uint Control => ref At(0x17E8);
    public ref uint Exception => ref At(0x1808);
    public ref uint FaultMask => ref At(0x1814);
    public ref uint VectorTable => ref At(0x17D8);
    public ref uint Cpacr => ref At(0x181C);
    public ref uint Fpccr => ref At(0x1824);
    public ref uint Fpcar => ref At(0x182C);
    public ref uint Fpdscr => ref At(0x1834);

    /// <summary>After a branch to an even address or an EXC_RETURN: the address of that branch.</summary>
    public ref uint LastBranch => ref At(0xDC);

    public ref bool AwaitsInterrupt => ref ((bool*)state)[0xDB];
    public ref bool AwaitsEvent => ref ((bool*)state)[0xD9];
    public ref bool HasEvent => ref ((bool*)state)[0xDA];
    public ref bool IsFpuOn => ref ((bool*)state)[0xE1];

    public bool HasPrimask => At(0x180C) != 0;
    public bool IsPrivileged => Exception != 0 || (Control & Unprivileged) == 0;

    public bool IsWaiting
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get => AwaitsInterrupt || AwaitsEvent;
    }

    public bool HasTrapped => Ending != Nothing;

    public uint Xpsr
    {
        get => Negative & 1u << 31 | (NonZero == 0 ? 1u << 30 : 0) | Carry << 29 | Overflow >> 31 << 28 |
               Saturated << 27 | (IfThen & 3) << 25 | Thumb << 24 | GreaterOrEqual << 16 |
               (IfThen & 0xFC) << 8 | Exception;
        set
        {
            (Negative, NonZero) = (value, ~value & 1 << 30);
            (Carry, Overflow) = (value >> 29 & 1, value >> 28 << 31);
            (Saturated, Thumb, GreaterOrEqual) = (value >> 27 & 1, value >> 24 & 1, value >> 16 & 0xF);
            IfThen = value >> 25 & 3 | value >> 8 & 0xFC;
            SetException(value & 0x1FF);
        }
    }

    private ref byte Ending => ref ((byte*)state)[0xE0];
    private ref uint Carry => ref At(0xB8);
    private ref uint Overflow => ref At(0xBC);
    private ref uint Negative => ref At(0xC0);
    private ref uint NonZero => ref At(0xC4);
    private ref uint Saturated => ref At(0xC8);
    private ref uint GreaterOrEqual => ref At(0xCC);

    public void SetException(uint number) => (Exception, At(0x184C)) = (number, number != 0 ? 1u : 0);

    public void SelectStack(bool ofProcess)
    {
        ref var isOfProcess = ref At(0x17D4);
        if (isOfProcess != 0 != ofProcess)
        {
            (Sp, At(0x17C8), isOfProcess) = (At(0x17C8), Sp, isOfProcess ^ 1);
        }
        Control = ofProcess ? Control | ProcessStack : Control & ~ProcessStack;
    }

    public void EndWaiting() => AwaitsInterrupt = AwaitsEvent = false;

    /// <summary>For the return from an exception that is under way.</summary>
    public void SleepAfterReturn(bool sleeps) => sleepsAfterReturn = sleeps;

    public void SleepIfReturnedToIt() => AwaitsInterrupt |= sleepsAfterReturn;

    public Trap TakeTrap()
    {
        (var ending, Ending) = (Ending, Nothing);
        return ending switch
        {
            SupervisorCall => Trap.SupervisorCall,
            Breakpoint => Trap.Breakpoint,
            NoCoprocessor => Trap.NoCoprocessor,
            InvalidState => Trap.InvalidState,
            _ => Trap.UndefinedInstruction,
        };
    }

    private ref uint At(int offset) => ref state[offset / sizeof(uint)];
}
