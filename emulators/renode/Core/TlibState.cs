using System;
using System.Collections.Generic;
using Testbed.Core.Loops;

namespace Testbed.Core;

/// <summary>
/// The fields of tlib's CPUState that it has no calls for. The offsets are those of Renode 1.16.1 on x86-64.
/// </summary>
public sealed unsafe class TlibState
{
    public const int RegisterBytes = GeneralBytes + SpecialBytes + FloatBytes;

    // r0 to r15 and the flags; the other SP, BASEPRI, CONTROL and the masks; d0 to d31 and FPSCR.
    private const int GeneralBytes = 0xD8, Special = 0x17C8, SpecialBytes = 0x54;
    private const int Float = 0x40A8, FloatBytes = 0x108;

    private const int Carry = 0xB8, Overflow = 0xBC, Negative = 0xC0, NotZero = 0xC4, ItState = 0xD4;
    private const int AwaitsEvent = 0xD9, HasEvent = 0xDA, AwaitsInterrupt = 0x4334, InterruptLine = 0x4338;
    private const int BasePriority = 0x17E0, Control = 0x17E8, Exception = 0x1808, Primask = 0x180C;

    private const int PendingExit = 0x6420, Interrupted = 0x10000; // exception_index, EXCP_INTERRUPT

    private const int Limit = 0x4314, Done = 0x4318, InBlock = 0x431C, Total = 0x4320, CurrentBlock = 0x124B0;

    // The TLB has a table for privileged code and one for the rest. An entry's second word admits writes.
    private const int Tlb = 0x124B8, Entries = 256, EntryBytes = 32, PageBytes = 1024;
    private const uint Watched = 0xFFFFFFF8; // matches no address, so the next write replaces it
    private const int MostPagesKept = 8;

    private readonly byte* state;
    private readonly List<nint>?[] pagesByEntry = new List<nint>[Entries];
    private readonly List<int> entries = [], written = [];
    private byte[] kept = [];

    public TlibState(byte* state, int sizeBytes)
    {
        this.state = sizeBytes == CurrentBlock ? state : throw new NotSupportedException("another tlib");
    }

    /// <summary>During a run, up to the start of the present block of straight code.</summary>
    public ulong Instructions => *(ulong*)(state + Total);

    /// <summary>The first address and the length of the block that runs; no length between blocks.</summary>
    public (uint Start, uint Instructions) Block =>
        *(uint**)(state + CurrentBlock) is var block && block != null
            ? (*block, *(uint*)(state + InBlock))
            : default;

    /// <summary>Of this run, behind the present block.</summary>
    public uint InstructionsLeft => InstructionsFromBlock - *(uint*)(state + InBlock);

    public uint InstructionsFromBlock => *(uint*)(state + Limit) - *(uint*)(state + Done);

    /// <summary>The translated block that runs, and the instruction's address.</summary>
    public (nint, uint) Place => (*(nint*)(state + CurrentBlock), ((uint*)state)[15]);

    /// <summary>SP and LR, which tell one call of a function from another.</summary>
    public ulong Call => *(ulong*)(state + 13 * sizeof(uint));

    public void CountAsRun(uint instructions)
    {
        *(uint*)(state + Done) += instructions;
        *(ulong*)(state + Total) += instructions;
    }

    /// <summary>In a bus access: the instructions of its block take no time.</summary>
    public void LeaveBlockUncounted() => *(uint*)(state + InBlock) = 0;

    /// <summary>Between runs: whether the core goes on with the instruction at its PC.</summary>
    public bool IsAboutToRun =>
        Word(AwaitsInterrupt) == 0 && (state[AwaitsEvent] == 0 || state[HasEvent] != 0) &&
        (Word(InterruptLine) == 0 || (Word(Primask) & 1) != 0);

    /// <summary>In a bus access: the block ends behind its instruction. It is then translated anew.</summary>
    public void EndBlock() => *(int*)(state + PendingExit) = Interrupted;

    public void CountBetweenRuns(ulong instructions) => *(ulong*)(state + Total) += instructions;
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

    public void AddRam(uint start, uint size, nint bytes)
    {
        for (var offset = 0; offset < size; offset += PageBytes)
        {
            var entry = (int)((start + offset) / PageBytes % Entries);
            if (pagesByEntry[entry] == null)
            {
                entries.Add(entry);
            }
            (pagesByEntry[entry] ??= []).Add(bytes + offset);
        }
    }

    /// <summary>Copies only the pages that the TLB lets the core write to.</summary>
    public void KeepRam()
    {
        written.Clear();
        foreach (var entry in entries)
        {
            if (MayBeWritten(entry))
            {
                written.Add(entry);
            }
        }
        if (written.Count > MostPagesKept)
        {
            written.ForEach(entry => WriteTag(entry) = WriteTag(Entries + entry) = Watched);
            written.Clear();
        }
        var place = 0;
        foreach (var entry in written)
        {
            foreach (var page in pagesByEntry[entry]!)
            {
                if (place == kept.Length)
                {
                    Array.Resize(ref kept, 2 * place + PageBytes);
                }
                new Span<byte>((byte*)page, PageBytes).CopyTo(kept.AsSpan(place));
                place += PageBytes;
            }
        }
    }

    public bool HasKeptRam()
    {
        var place = 0;
        foreach (var entry in written)
        {
            foreach (var page in pagesByEntry[entry]!)
            {
                if (!new Span<byte>((byte*)page, PageBytes).SequenceEqual(kept.AsSpan(place, PageBytes)))
                {
                    return false;
                }
                place += PageBytes;
            }
        }
        var count = 0;
        foreach (var entry in entries)
        {
            count += MayBeWritten(entry) ? 1 : 0;
        }
        return count == written.Count;
    }

    private bool MayBeWritten(int entry) =>
        WriteTag(entry) != Watched || WriteTag(Entries + entry) != Watched;

    private ref uint WriteTag(int entry) => ref *(uint*)(state + Tlb + entry * EntryBytes + sizeof(uint));

    private uint Word(int offset) => *(uint*)(state + offset);
    private Span<byte> Bytes(int offset, int count) => new(state + offset, count);
}
