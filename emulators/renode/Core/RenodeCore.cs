using System;
using System.Collections.Generic;
using System.Diagnostics.CodeAnalysis;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Threading;
using Antmicro.Renode.Core;
using Antmicro.Renode.Peripherals.Bus;
using Antmicro.Renode.Peripherals.CPU;
using Antmicro.Renode.Peripherals.IRQControllers;
using Antmicro.Renode.Peripherals.Memory;
using Antmicro.Renode.Utilities;

namespace Testbed.Core;

public enum CoreStop
{
    Yielded,
    Asleep,
    Looping,
    Aborted
}

/// <summary>
/// Renode's Cortex-M core and memory, run from the host's own thread. It and its parts depend on the
/// internals of Renode 1.16.1.
///
/// Each core has its own copy of the translation library, tlib. Its callbacks for the bus and the NVIC are
/// attached anew, straight to the node: Renode's bus takes locks and asks a time source on every access.
/// </summary>
[SuppressMessage("Design", "CA1001", Justification = "A core lasts as long as the process.")]
public sealed unsafe partial class RenodeCore
{
    private const BindingFlags Private = BindingFlags.NonPublic | BindingFlags.Instance;
    private const int HardInterrupt = 2;      // tlib's CPU_INTERRUPT_HARD
    private const uint FirstRam = 0x20000000; // ARMv7-M keeps what lies below for code
    private const int BranchToItself = 0xE7FE, Wfe = 0xBF20, Wfi = 0xBF30;

    // In tlib's numbering: r0 to r15 and xPSR; CONTROL, the other SP, FPCCR, FPCAR and CPACR; s0 to s31.
    private static readonly int[] registerNumbers =
        [.. Enumerable.Range(0, 16), 25, 18, 22, 23, 24, 27, .. Enumerable.Range(75, 32)];

    private static RenodeCore running = null!;

    private readonly ICoreWiring wiring;
    private readonly string model;
    private readonly Machine machine = new();
    private readonly CortexM cpu;
    private readonly List<(uint Start, uint Size, nint Bytes)> memories = [];
    private readonly nint library;
    private readonly uint* registers;
    private readonly delegate* unmanaged[SuppressGCTransition]<void> requestReturn;
    private readonly delegate* unmanaged[SuppressGCTransition]<int, int, void> setInterrupt;
    private readonly delegate* unmanaged[SuppressGCTransition]<int, void> setEventFlag;
    private readonly TlibTraps traps;
    private RenodeCore? original; // of a twin
    private uint stoppedAt;
    private uint? accessedWord;
    private bool hasFpuOn, hasStaleTranslations;

    static RenodeCore()
    {
        // A table for exclusive accesses between cores, 8 MiB for each machine by default.
        ConfigurationManager.Instance.SetNonPersistent("general", "store-table-bits", 61);
        // Or its logger has threads of its own, and the process cannot be forked.
        ConfigurationManager.Instance.SetNonPersistent("general", "use-synchronous-logging", true);
    }

    public RenodeCore(ICoreWiring wiring, string model)
    {
        (this.wiring, this.model) = (wiring, model);
        EmulationManager.Instance.CurrentEmulation.AddMachine(machine);
        cpu = new CortexM(model, machine, new NVIC(machine)); // that NVIC is never used
        machine.SystemBus.Register(cpu, new CPURegistrationPoint());

        var path = (string)typeof(TranslationCPU).GetField("libraryFile", Private)!.GetValue(cpu)!;
        library = NativeLibrary.Load(path);
        var detours = new TlibDetours(library, path);
        File.Delete(path); // so that a killed run leaves no copies behind
        registers = ((delegate* unmanaged<uint*>)Export("tlib_export_state"))();
        State = new TlibState((byte*)registers, ((delegate* unmanaged<int>)Export("tlib_get_state_size"))());
        requestReturn = (delegate* unmanaged[SuppressGCTransition]<void>)Export("tlib_set_return_request");
        setInterrupt = (delegate* unmanaged[SuppressGCTransition]<int, int, void>)Export("tlib_set_irq");
        setEventFlag = (delegate* unmanaged[SuppressGCTransition]<int, void>)Export("tlib_set_event_flag");
        Processor = new Processor(registers);
        Tlb = new Tlb((byte*)registers, Export("tlb_set_page"));
        traps = new TlibTraps(detours, registers, Processor, Tlb, HalfWordAt);
        AttachCallbacks();
    }

    public TlibState State { get; }
    public Processor Processor { get; }
    public Tlb Tlb { get; }
    public uint Lr => registers[14];
    public uint Pc => registers[15];

    public ulong BusAccesses { get; private set; }

    /// <summary>Whether the core's present access has met an error.</summary>
    public bool IsAccessRefused { get; set; }

    /// <summary>Whether a twin has come to an instruction that faults.</summary>
    public bool HasUntakenFault => traps.HasUntakenFault;

    public IExceptionUnit Exceptions
    {
        get => traps.Unit;
        set => traps.Unit = value;
    }

    public uint Fpscr
    {
        get => ((delegate* unmanaged<void*, uint>)Export("vfp_get_fpscr"))(registers);
        set => ((delegate* unmanaged<void*, uint, void>)Export("vfp_set_fpscr"))(registers, value);
    }

    public void AddMemory(uint start, uint size)
    {
        var memory = new MappedMemory(machine, size, (int)size);
        machine.SystemBus.Register(memory, new BusRangeRegistration(start, size));
        memory.TouchAllSegments();
        memories.Add((start, size, memory.GetSegment(0)));
        if (start >= FirstRam)
        {
            State.AddRam(start, size, memory.GetSegment(0));
        }
    }

    /// <summary>Empty unless all of the range lies in one memory.</summary>
    public Span<byte> Memory(uint address, uint count)
    {
        foreach (var (start, size, bytes) in memories)
        {
            if (address >= start && (ulong)address - start + count <= size)
            {
                return new Span<byte>((byte*)bytes + (address - start), (int)count);
            }
        }
        return default;
    }

    /// <summary>False if the vector table leads nowhere.</summary>
    public bool Reset(uint? vectorTable, bool reportsBlocks)
    {
        BecomeRunning();
        cpu.Reset();
        traps.Clear();
        Tlb.Forget(0, uint.MaxValue);
        ForgetTranslations();
        AdoptThread();
        SetInterruptLine(false);
        ReportBlocks(reportsBlocks);
        (cpu.VectorTableOffset, stoppedAt) = (vectorTable ?? 0, 0);
        var vectors = MemoryMarshal.Cast<byte, uint>(Memory(vectorTable ?? 0, 8));
        if (vectorTable == null || vectors.IsEmpty)
        {
            return false;
        }
        cpu.SP = vectors[0];
        cpu.PC = vectors[1];
        return (vectors[1] & 1) == 1 && !Memory(vectors[1] & ~1u, 2).IsEmpty;
    }

    public CoreStop Execute(ulong instructions)
    {
        BecomeRunning();
        if (hasStaleTranslations)
        {
            ForgetTranslations();
        }
        var result = cpu.ExecuteInstructions(instructions, out var executed);
        traps.TakeFault(); // an abandoned access makes tlib return
        original?.BecomeRunning();
        return result switch
        {
            ExecutionResult.WaitingForInterrupt when executed == 0 =>
                BranchesToItself() ? CoreStop.Looping : CoreStop.Asleep,
            ExecutionResult.Aborted => CoreStop.Aborted,
            _ => CoreStop.Yielded,
        };
    }

    /// <summary>From within another core's access to the bus.</summary>
    public CoreStop ExecuteAside(ulong instructions)
    {
        var waiting = running;
        var stop = Execute(instructions);
        waiting.BecomeRunning();
        return stop;
    }

    public void RequestReturn() => requestReturn();

    /// <summary>A high line makes tlib return at once, so a mask must keep it from rising.</summary>
    public void SetInterruptLine(bool high, bool isMaskable = true)
    {
        if (high && isMaskable && !Processor.HasPrimask && Processor.FaultMask != 0)
        {
            Processor.RaiseLineQuietly(); // tlib does not tell when FAULTMASK is cleared
        }
        else
        {
            setInterrupt(HardInterrupt, high && !(isMaskable && Processor.HasPrimask) ? 1 : 0);
        }
    }

    /// <summary>
    /// Makes a bus fault of the core's present access. False if that is not the one to this address, but a
    /// peripheral's.
    /// </summary>
    public bool RefuseAccess(uint address)
    {
        var isOwn = running.accessedWord == (address & ~3u);
        IsAccessRefused |= isOwn;
        return isOwn;
    }

    public void SendEvent() => setEventFlag(1);
    public void EnableFpu(bool enabled) => cpu.FpuEnabled = hasFpuOn = enabled;

    /// <summary>r0 to r15, then xPSR.</summary>
    public uint this[int place]
    {
        get => (uint)Register(registerNumbers[place]);
        set => SetRegister(registerNumbers[place], value);
    }

    /// <summary>A second core on the same bus, with its own memory. Make it before the first boot.</summary>
    public RenodeCore NewTwin()
    {
        var twin = new RenodeCore(wiring, model);
        memories.ForEach(memory => twin.AddMemory(memory.Start, memory.Size));
        (twin.Exceptions, twin.traps.TakesExceptions, twin.original) = (Exceptions, false, this);
        twin.BecomeRunning();
        twin.cpu.Reset();
        twin.AdoptThread();
        twin.ReportBlocks(false);
        BecomeRunning();
        return twin;
    }

    public void TakeRegisters(RenodeCore other)
    {
        EnableFpu(other.hasFpuOn);
        foreach (var number in registerNumbers)
        {
            SetRegister(number, other.Register(number));
        }
        Processor.SetException(other.Processor.Exception);
        traps.Clear();
        Tlb.Forget(0, uint.MaxValue);
    }

    public byte[] SaveMemory()
    {
        var saved = new byte[memories.Sum(memory => memory.Size)];
        var rest = saved.AsSpan();
        foreach (var (start, size, _) in memories)
        {
            Memory(start, size).CopyTo(rest);
            rest = rest[(int)size..];
        }
        return saved;
    }

    public void RestoreMemory(ReadOnlySpan<byte> saved)
    {
        foreach (var (start, size, _) in memories)
        {
            saved[..(int)size].CopyTo(Memory(start, size));
            saved = saved[(int)size..];
        }
    }

    public void ForgetTranslations()
    {
        ((delegate* unmanaged<void>)Export("tlib_invalidate_translation_cache"))();
        Tlb.ClearCode();
        hasStaleTranslations = false;
    }

    public void ForgetTranslationsAfterBlock()
    {
        hasStaleTranslations = true;
        RequestReturn();
    }

    public int HalfWordAt(uint address) => Memory(address, 2) is [var low, var high] ? high << 8 | low : 0;

    private void BecomeRunning() => (running, TlibTraps.Running) = (this, traps);

    // tlib runs `b .` as if it were WFI, which would hide the commonest way to hang. Behind a real WFI, the
    // first stop is the sleep and the later ones are the loop.
    private bool BranchesToItself()
    {
        var isFirstStop = Pc != stoppedAt;
        stoppedAt = Pc;
        return HalfWordAt(Pc) == BranchToItself && !wiring.SleepsOnExit &&
               !(isFirstStop && HalfWordAt(Pc - 2) is Wfi or Wfe);
    }

    private void AdoptThread() =>
        typeof(BaseCPU).GetField("cpuThread", Private)!.SetValue(cpu, Thread.CurrentThread);

    private void ReportBlocks(bool reports) =>
        ((delegate* unmanaged<int, void>)Export("tlib_set_block_begin_hook_present"))(reports ? 1 : 0);

    private ulong Register(int number) =>
        ((delegate* unmanaged<int, ulong>)Export("tlib_get_register_value"))(number);

    private void SetRegister(int number, ulong value) =>
        ((delegate* unmanaged<int, ulong, void>)Export("tlib_set_register_value"))(number, value);

    private nint Export(string name) => NativeLibrary.GetExport(library, name);

    private void Attach(string name, void* callback) =>
        ((delegate* unmanaged<void*, void>)Export("renode_external_attach__" + name))(callback);

    private void AttachCallbacks()
    {
        const string read = "FuncUInt64UInt64UInt64__Read", write = "ActionUInt64UInt64UInt64__Write";
        Attach(read + "ByteFromBus", (delegate* unmanaged<ulong, ulong, ulong>)&ReadBus);
        Attach(read + "WordFromBus", (delegate* unmanaged<ulong, ulong, ulong>)&ReadBus);
        Attach(read + "DoubleWordFromBus", (delegate* unmanaged<ulong, ulong, ulong>)&ReadBus);
        Attach(write + "ByteToBus", (delegate* unmanaged<ulong, ulong, ulong, void>)&WriteByte);
        Attach(write + "WordToBus", (delegate* unmanaged<ulong, ulong, ulong, void>)&WriteHalfWord);
        Attach(write + "DoubleWordToBus", (delegate* unmanaged<ulong, ulong, ulong, void>)&WriteWord);
        Attach("FuncInt32__FindPendingIRQ", (delegate* unmanaged<int>)&OnPrimaskWritten);
        Attach("FuncInt32__PendingMaskedIRQ", (delegate* unmanaged<int>)&Preempting);
        Attach("ActionInt32UInt32__OnBASEPRIWrite", (delegate* unmanaged<int, uint, void>)&SetBasePriority);
        Attach("FuncUInt32UInt64UInt32__OnBlockBegin", (delegate* unmanaged<ulong, uint, uint>)&EnterBlock);
    }

    private static int LaneShift(ulong address) => (int)(address & 3) * 8;

    private static void WriteBus(ulong address, ulong value, uint mask)
    {
        var shift = LaneShift(address);
        running.wiring.Write(BeginAccess(address), ((uint)value & mask) << shift, mask << shift);
        EndAccess(address);
    }

    private static uint BeginAccess(ulong address)
    {
        running.BusAccesses++;
        return (running.accessedWord = (uint)address & ~3u).Value;
    }

    private static void EndAccess(ulong address)
    {
        running.accessedWord = null;
        var core = running.original ?? running;
        if (core.IsAccessRefused)
        {
            core.IsAccessRefused = false;
            if (!core.Exceptions.IgnoreBusError((uint)address))
            {
                running.traps.AbandonAccess((uint)address);
            }
        }
    }

    [UnmanagedCallersOnly]
    private static ulong ReadBus(ulong address, ulong _)
    {
        var word = running.wiring.Read(BeginAccess(address));
        EndAccess(address);
        return word >> LaneShift(address);
    }

    [UnmanagedCallersOnly]
    private static void WriteByte(ulong address, ulong value, ulong _) => WriteBus(address, value, 0xFF);

    [UnmanagedCallersOnly]
    private static void WriteHalfWord(ulong address, ulong value, ulong _) =>
        WriteBus(address, value, 0xFFFF);

    [UnmanagedCallersOnly]
    private static void WriteWord(ulong address, ulong value, ulong _) => WriteBus(address, value, ~0u);

    [UnmanagedCallersOnly]
    private static uint EnterBlock(ulong address, uint instructions) =>
        running.wiring.EnterBlock((uint)address, instructions) ? 1u : 0;

    [UnmanagedCallersOnly]
    private static int OnPrimaskWritten() => running.wiring.OnPrimaskWritten();

    [UnmanagedCallersOnly]
    private static int Preempting() => running.wiring.Preempting;

    [UnmanagedCallersOnly]
    private static void SetBasePriority(int value, uint _) => running.wiring.SetBasePriority(value);
}
