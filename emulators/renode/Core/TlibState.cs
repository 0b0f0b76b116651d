using System;
using System.Runtime.CompilerServices;
using Testbed.Core.Loops;

namespace Testbed.Core;

/// <summary>
/// A core's count of instructions, and copies of its state. The offsets are those of
/// emulators/translator/tlib/state.h.
/// </summary>
public sealed unsafe class TlibState(nint core, byte* state)
{
    public const int RegisterBytes = GeneralBytes + SpecialBytes + FloatBytes;

    // r0 to r15 and the flags; the other SP, BASEPRI, CONTROL and the masks; d0 to d31 and FPSCR.
    private const int GeneralBytes = 0xD8, Special = 0x17C8, SpecialBytes = 0x54;
    private const int Float = 0x40A8, FloatBytes = 0x108;

    private const int Carry = 0xB8, Overflow = 0xBC, Negative = 0xC0, NotZero = 0xC4, ItState = 0xD4;
    private const int AwaitsEvent = 0xD9, HasEvent = 0xDA, AwaitsInterrupt = 0xDB;
    private const int BasePriority = 0x17E0, Control = 0x17E8, Exception = 0x1808, Primask = 0x180C;
    private const int FirstBusAddress = -72, Unaligned = -68;
    private const int Reserved = -16, Line = -12, Budget = -8, IsRefused = -4;

    private const uint FirstPeripheral = 0x40000000;
    private const ulong LargestBudget = 16384; // each instruction may be a call, which takes the host's stack
    private const ulong KeepingInstructions = 1024;

    // Counts of instructions: when the budget will be spent and how far that may move, when the run ends,
    // until when stores are watched, and below which the count must not seem to fall.
    private ulong budgetEnd, latestBudgetEnd, limit, keptUntil, floor;
    private bool isEnding, isKeeping;

    /// <summary>In a bus access, those before its instruction.</summary>
    public ulong Instructions
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get => Math.Max(Counted, floor);
    }

    /// <summary>In a bus access: those of this run behind its instruction.</summary>
    public uint InstructionsLeft => isEnding || Counted >= limit ? 0 : (uint)(limit - Instructions - 1);

    /// <summary>The count at which the run ends. A bus access may move it.</summary>
    public ulong Limit
    {
        get => limit;
        set
        {
            limit = value;
            var (now, end) = (Counted, Math.Min(limit, latestBudgetEnd));
            (budgetEnd, Word(Budget)) = end > now ? (end, (uint)(end - now)) : (now, 0);
        }
    }

    /// <summary>In a bus access: the address of its instruction.</summary>
    public uint Place => ((uint*)state)[15];

    /// <summary>SP and LR, which tell one call of a function from another.</summary>
    public ulong Call => *(ulong*)(state + 13 * sizeof(uint));

    /// <summary>Between runs: whether the core goes on with the instruction at its PC.</summary>
    public bool IsAboutToRun =>
        state[AwaitsInterrupt] == 0 && (state[AwaitsEvent] == 0 || state[HasEvent] != 0) &&
        (!IsLineHigh || Word(Primask) != 0);

    internal bool IsLineHigh
    {
        get => Word(Line) != 0;
        set => Word(Line) = value ? 1u : 0;
    }

    internal bool IsRunOver
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get => isEnding || Counted >= limit;
    }

    internal uint UnalignedAddress => Word(Unaligned);

    private ulong Counted
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get => budgetEnd - (ulong)*(int*)(state + Budget);
    }

    /// <summary>In a bus access.</summary>
    public void CountAsRun(uint instructions)
    {
        (budgetEnd, keptUntil) = (budgetEnd + instructions, keptUntil + instructions);
        PauseIfPastLimit();
    }

    /// <summary>In a bus access: that many instructions, from this one on, take no time.</summary>
    public void LeaveUncounted(uint instructions) =>
        (floor, budgetEnd) = (Instructions, budgetEnd - instructions);

    public void CountBetweenRuns(ulong instructions) => budgetEnd += instructions;
    public void AddToRegister(int register, uint amount) => ((uint*)state)[register] += amount;

    public void CopyTo(CoreState copy)
    {
        var registers = copy.Registers;
        new Span<uint>(state, CoreState.Pc + 1).CopyTo(registers);
        registers[CoreState.N] = Word(Negative) >> 31;
        registers[CoreState.Z] = Word(NotZero) == 0 ? 1u : 0;
        (registers[CoreState.C], registers[CoreState.V]) = (Word(Carry), Word(Overflow) >> 31);
        registers[CoreState.Primask] = Word(Primask) & 1;
        registers[CoreState.BasePriority] = Word(BasePriority);
        registers[CoreState.Event] = state[HasEvent] > state[AwaitsEvent] ? 1u : 0;
        registers[CoreState.ItState] = Word(ItState) % 16 == 0 ? 0 : Word(ItState);
        (copy.Exception, copy.Control) = (Word(Exception), Word(Control));
    }

    public void SaveRegisters(Span<byte> saved)
    {
        Bytes(0, GeneralBytes).CopyTo(saved);
        Bytes(Special, SpecialBytes).CopyTo(saved[GeneralBytes..]);
        Bytes(Float, FloatBytes).CopyTo(saved[^FloatBytes..]);
    }

    public bool HasRegisters(ReadOnlySpan<byte> saved) =>
        Bytes(0, GeneralBytes).SequenceEqual(saved[..GeneralBytes]) &&
        Bytes(Special, SpecialBytes).SequenceEqual(saved.Slice(GeneralBytes, SpecialBytes)) &&
        Bytes(Float, FloatBytes).SequenceEqual(saved[^FloatBytes..]);

    /// <summary>In a bus access. For a short while the core runs slowly, and watches its stores.</summary>
    public void KeepRam()
    {
        Translator.KeepMemory(core);
        keptUntil = Counted + KeepingInstructions;
        if (!isKeeping)
        {
            isKeeping = true;
            Pause();
        }
    }

    /// <summary>False too if that while is over.</summary>
    public bool HasKeptRam() => isKeeping && Translator.IsMemoryAsKept(core) != 0;

    internal void Reset() => IsLineHigh = isKeeping = false;

    internal void KeepFromBus(ulong end) =>
        Word(FirstBusAddress) = (uint)Math.Clamp(end, Math.Max(Word(FirstBusAddress), FirstPeripheral), ~0u);

    /// <summary>The next STREX fails, unless an LDREX comes first.</summary>
    internal void ClearMonitor() => Word(Reserved) = uint.MaxValue;

    internal void AbandonAccess() => Word(IsRefused) = 1;

    internal void BeginRun(ulong instructions) =>
        (limit, isEnding, isKeeping) = (Instructions + instructions, false, false);

    internal void EndRun()
    {
        isEnding = true;
        Pause();
    }

    /// <summary>Translated code returns behind its present instruction. The run goes on.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    internal void Pause() => (budgetEnd, latestBudgetEnd, Word(Budget)) = (Counted, 0, 0);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    internal Translator.Stop Run(Translator.Settings settings, bool isSingle)
    {
        var now = Counted;
        isKeeping &= now < keptUntil;
        latestBudgetEnd = isSingle ? now + 1 : isKeeping ? keptUntil : now + LargestBudget;
        var budget = Math.Min(limit, latestBudgetEnd) - now;
        (budgetEnd, Word(Budget)) = (now + budget, (uint)budget);
        return Translator.RunCore(core, isKeeping ? settings | Translator.Settings.KeepsMemory : settings);
    }

    private void PauseIfPastLimit()
    {
        if (budgetEnd > limit)
        {
            Pause();
        }
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private ref uint Word(int offset) => ref *(uint*)(state + offset);
    private Span<byte> Bytes(int offset, int count) => new(state + offset, count);
}
