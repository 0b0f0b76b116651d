using System.Runtime.InteropServices;
using Testbed.Wire;

namespace Testbed.Core;

/// <summary>
/// Leads one core's traps, accesses and exceptions to an `IExceptionUnit`. tlib's own code has no bus faults,
/// escalation, NMI or FAULTMASK, and forgets all its pages whenever the MPU is written.
/// </summary>
public sealed unsafe class TlibTraps
{
    // What ends a block, in tlib's numbers.
    private const int Nothing = -1, Undefined = 1, SupervisorCall = 2, Abort = 4, Breakpoint = 7;
    private const int NoCoprocessor = 17, InvalidState = 18;

    public delegate int CodeReader(uint address);

    private readonly Processor processor;
    private readonly Tlb tlb;
    private readonly CodeReader halfWordAt;
    private readonly delegate* unmanaged<nint, nint, nint, void> linkBlock;
    private readonly delegate* unmanaged<int, void> abandonInstruction;
    private readonly delegate* unmanaged<nint, nint> findBlock;
    private readonly delegate* unmanaged<void*, nint, nint, int, uint*, int, void> findInstruction;
    private readonly nint* abandonedCode;
    private readonly void* state;
    private Mishap? mishap;

    public TlibTraps(TlibDetours detours, void* state, Processor processor, Tlb tlb, CodeReader halfWordAt)
    {
        (this.processor, this.tlb, this.halfWordAt) = (processor, tlb, halfWordAt);
        linkBlock = (delegate* unmanaged<nint, nint, nint, void>)detours.Export("tb_link_page");
        abandonInstruction =
            (delegate* unmanaged<int, void>)detours.Export("tlib_request_translation_block_interrupt");
        findBlock = (delegate* unmanaged<nint, nint>)detours.Export("tb_find_pc");
        findInstruction = (delegate* unmanaged<void*, nint, nint, int, uint*, int, void>)
            detours.Export("cpu_get_data_for_pc");
        this.state = state;
        abandonedCode = (nint*)detours.Export("global_retaddr");
        Redirect(detours);
        GuardInstructions(detours, state);
        detours.Seal();
    }

    /// <summary>Of the core that tlib runs now.</summary>
    public static TlibTraps Running { get; set; } = null!;

    public IExceptionUnit Unit { get; set; } = null!;

    /// <summary>A debugger's twin only finds out that an instruction faults.</summary>
    public bool TakesExceptions { get; set; } = true;

    public bool HasUntakenFault => mishap != null;

    public void Clear() => mishap = null;

    /// <summary>Must be the last thing that a callback for the bus does.</summary>
    public void AbandonAccess(uint address)
    {
        mishap = new Mishap(Trap.BusError, address);
        *abandonedCode = processor.AccessingCode;
        abandonInstruction(1);
    }

    public void TakeFault()
    {
        if (mishap is { } found && TakesExceptions)
        {
            mishap = null;
            Unit.Take(found);
        }
    }

    private static void Redirect(TlibDetours detours)
    {
        detours.Redirect(
            "arch_tlb_fill", (delegate* unmanaged<nint, uint, int, int, nint, int, uint, int>)&FillTlb);
        detours.Redirect("tb_link_page", (delegate* unmanaged<nint, nint, nint, void>)&OnTranslated);
        detours.Redirect("do_interrupt", (delegate* unmanaged<void>)&OnTrap);
        detours.Redirect("process_interrupt", (delegate* unmanaged<int>)&OnInterruptLine);
        detours.Redirect("do_v7m_exception_exit", (delegate* unmanaged<void>)&OnReturn);
        detours.Redirect("do_v7m_secure_return", (delegate* unmanaged<void>)&OnReturn);
    }

    private static void GuardInstructions(TlibDetours detours, void* state)
    {
        byte[] divisor = [0x85, 0xF6]; // test esi, esi
        foreach (var name in (string[])["helper_sdiv", "helper_udiv"])
        {
            detours.Redirect(name, detours.Guard(name, divisor, asksIfZero: true, &OnZeroDivisor, state));
        }

        // Translated code leaves each unaligned access to these. They follow six other pointers in `tcg`.
        string[] accesses = ["ldb", "ldw", "ldl", "ldq", "stb", "stw", "stl", "stq"];
        var slots = *(void***)detours.Export("tcg") + 6;
        for (var place = 0; place < accesses.Length; place++)
        {
            byte[] address = [0x40, 0xF6, 0xC7, (byte)((1 << place % 4) - 1 & 3)]; // test dil, low bits
            slots[place] = detours.Guard($"__{accesses[place]}_mmu", address, false, &OnUnaligned, state);
        }

        // tlib faults in the middle of a branch to an even address. A core faults when it has arrived.
        detours.Redirect("helper_v8m_bx_update_pc", detours.Place(
        [
            0x8B, 0x47, 15 * 4,                              // mov eax, [rdi + PC]
            0x89, 0x87, Processor.LastBranchOffset, 0, 0, 0, // mov [rdi + last branch], eax
            0x89, 0xF0, 0x83, 0xE0, 1,                       // mov eax, esi; and eax, 1
            0x89, 0x87, Processor.ThumbOffset, 0, 0, 0,      // mov [rdi + Thumb], eax
            0x31, 0xC6, 0x89, 0x77, 15 * 4,                  // xor esi, eax; mov [rdi + PC], esi
            0xC3,                                            // ret
        ]));
    }

    private int Fault(Trap trap, uint address = 0)
    {
        (mishap, processor.BlockEnding) = (new Mishap(trap, address), Abort);
        return 1;
    }

    private void TakeTrap()
    {
        mishap ??= processor.BlockEnding switch
        {
            SupervisorCall => new Mishap(Trap.SupervisorCall),
            Breakpoint => new Mishap(Trap.Breakpoint),
            NoCoprocessor => new Mishap(Trap.NoCoprocessor),
            InvalidState => new Mishap(Trap.InvalidState),
            Undefined when processor.Thumb == 0 => new Mishap(Trap.InvalidState, processor.Pc),
            Undefined when LacksCoprocessor() => new Mishap(Trap.NoCoprocessor),
            _ => new Mishap(Trap.UndefinedInstruction),
        };
        processor.BlockEnding = Nothing;
        TakeFault();
    }

    // ARMv7-M Architecture Reference Manual, A5.3.18. The FPU is coprocessors 10 and 11.
    private bool LacksCoprocessor() =>
        (halfWordAt(processor.Pc) & 0xEC00) == 0xEC00 &&
        ((halfWordAt(processor.Pc + 2) >> 9 & 7) != 5 || processor.Cpacr == 0);

    // A3.2.1: those for several registers, exclusive ones, and the FPU's.
    private bool NeedsAlignment(uint pc) =>
        halfWordAt(pc) is var code && (code >> 12 == 0xC || (code & 0xFA00) == 0xE800);

    // For some instructions of 32 bits, tlib has the PC at their second half. To ask it is slow.
    private bool NeedsAlignment(nint caller)
    {
        if (!NeedsAlignment(processor.Pc) && !NeedsAlignment(processor.Pc - 2))
        {
            return false;
        }
        var found = stackalloc uint[4];
        findInstruction(state, findBlock(caller - 1), caller - 1, 1, found, 0);
        return NeedsAlignment(found[0]);
    }

    [UnmanagedCallersOnly]
    private static int FillTlb(nint _, uint address, int access, int table, nint code, int probes, uint size)
    {
        var admission = Running.Unit.Admit(address, size, (Rights)(1 << access), table == 0);
        if (admission.Refusal is { } trap)
        {
            return probes != 0 ? 1 : Running.Fault(trap, address);
        }
        if (admission.BorrowedPage != 0)
        {
            Running.tlb.Borrow(address, table == 0, admission.BorrowedPage);
        }
        else
        {
            Running.tlb.Admit(address, table == 0, admission.Always, admission.OnAsking);
        }
        return 0;
    }

    [UnmanagedCallersOnly]
    private static void OnTranslated(nint block, nint firstPage, nint secondPage)
    {
        Running.tlb.AddCode(*(uint*)block, Running.processor.IsPrivileged);
        Running.linkBlock(block, firstPage, secondPage);
    }

    [UnmanagedCallersOnly]
    private static int OnZeroDivisor(uint _, nint caller) =>
        Running.Unit.TrapsDivisionByZero ? Running.Fault(Trap.DivisionByZero) : 0;

    [UnmanagedCallersOnly]
    private static int OnUnaligned(uint address, nint caller) =>
        Running.Unit.TrapsUnaligned || Running.NeedsAlignment(caller)
            ? Running.Fault(Trap.Unaligned, address)
            : 0;

    [UnmanagedCallersOnly]
    private static void OnTrap() => Running.TakeTrap();

    // tlib comes here before it looks at a trap of the last block, and would then forget that.
    [UnmanagedCallersOnly]
    private static int OnInterruptLine()
    {
        var hasTrapped = Running.processor.BlockEnding is >= Undefined and <= InvalidState;
        if (hasTrapped)
        {
            Running.TakeTrap();
        }
        if (Running.TakesExceptions && Running.Unit.TakePending())
        {
            Running.processor.BlockEnding = Nothing; // the block may have ended in WFI
            return 1;
        }
        return hasTrapped ? 1 : 0;
    }

    [UnmanagedCallersOnly]
    private static void OnReturn() => Running.Unit.Return();
}
