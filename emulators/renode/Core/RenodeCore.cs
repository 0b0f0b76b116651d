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
/// Renode's Cortex-M core and memory, run from the host's own thread. All that depends on the internals of
/// Renode 1.16.1 is here.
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

    private static ICoreWiring running = null!;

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
    private readonly delegate* unmanaged[SuppressGCTransition]<byte, uint> primask;
    private uint stoppedAt;
    private bool hasFpuOn;

    static RenodeCore()
    {
        // A table for exclusive accesses between cores, 8 MiB for each machine by default.
        ConfigurationManager.Instance.SetNonPersistent("general", "store-table-bits", 61);
    }

    public RenodeCore(ICoreWiring wiring, string model)
    {
        (this.wiring, this.model) = (wiring, model);
        EmulationManager.Instance.CurrentEmulation.AddMachine(machine);
        cpu = new CortexM(model, machine, new NVIC(machine)); // that NVIC is never used
        machine.SystemBus.Register(cpu, new CPURegistrationPoint());

        var path = (string)typeof(TranslationCPU).GetField("libraryFile", Private)!.GetValue(cpu)!;
        library = NativeLibrary.Load(path);
        File.Delete(path); // so that a killed run leaves no copies behind
        registers = ((delegate* unmanaged<uint*>)Export("tlib_export_state"))();
        State = new TlibState((byte*)registers, ((delegate* unmanaged<int>)Export("tlib_get_state_size"))());
        requestReturn = (delegate* unmanaged[SuppressGCTransition]<void>)Export("tlib_set_return_request");
        setInterrupt = (delegate* unmanaged[SuppressGCTransition]<int, int, void>)Export("tlib_set_irq");
        setEventFlag = (delegate* unmanaged[SuppressGCTransition]<int, void>)Export("tlib_set_event_flag");
        primask = (delegate* unmanaged[SuppressGCTransition]<byte, uint>)Export("tlib_get_primask");
        AttachCallbacks();
    }

    public TlibState State { get; }
    public bool IsMasked => primask(0) != 0;
    public uint Lr => registers[14];
    public uint Pc => registers[15];

    public uint VectorTable
    {
        get => cpu.VectorTableOffset;
        set => cpu.VectorTableOffset = value;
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
        running = wiring;
        cpu.Reset();
        AdoptThread();
        SetInterruptLine(false);
        ReportBlocks(reportsBlocks);
        (VectorTable, stoppedAt) = (vectorTable ?? 0, 0);
        var vectors = MemoryMarshal.Cast<byte, uint>(Memory(VectorTable, 8));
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
        running = wiring;
        return cpu.ExecuteInstructions(instructions, out var executed) switch
        {
            ExecutionResult.WaitingForInterrupt when executed == 0 =>
                BranchesToItself() ? CoreStop.Looping : CoreStop.Asleep,
            ExecutionResult.Aborted => CoreStop.Aborted,
            _ => CoreStop.Yielded,
        };
    }

    public void RequestReturn() => requestReturn();

    /// <summary>While its line is high, tlib drops traps and SVCs. So PRIMASK keeps the line low.</summary>
    public void SetInterruptLine(bool high) => setInterrupt(HardInterrupt, high && !IsMasked ? 1 : 0);

    public void SendEvent() => setEventFlag(1);
    public void SetSleepOnExit(bool sleeps) => cpu.SetSleepOnExceptionExit(sleeps);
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
        running = wiring;
        twin.cpu.Reset();
        twin.AdoptThread();
        twin.ReportBlocks(false);
        return twin;
    }

    public void TakeRegisters(RenodeCore other)
    {
        EnableFpu(other.hasFpuOn);
        foreach (var number in registerNumbers)
        {
            SetRegister(number, other.Register(number));
        }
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

    public void ForgetTranslations() =>
        ((delegate* unmanaged<void>)Export("tlib_invalidate_translation_cache"))();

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

    private int HalfWordAt(uint address) => Memory(address, 2) is [var low, var high] ? high << 8 | low : 0;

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
        Attach("ActionInt32__SetPendingIRQ", (delegate* unmanaged<int, void>)&Raise);
        Attach("ActionInt32__CompleteIRQ", (delegate* unmanaged<int, void>)&Complete);
        Attach("FuncInt32__AcknowledgeIRQ", (delegate* unmanaged<int>)&Acknowledge);
        Attach("FuncInt32__FindPendingIRQ", (delegate* unmanaged<int>)&OnPrimaskWritten);
        Attach("FuncInt32__PendingMaskedIRQ", (delegate* unmanaged<int>)&Preempting);
        Attach("ActionInt32UInt32__OnBASEPRIWrite", (delegate* unmanaged<int, uint, void>)&SetBasePriority);
        Attach("FuncUInt32UInt64UInt32__OnBlockBegin", (delegate* unmanaged<ulong, uint, uint>)&EnterBlock);
    }

    private static int LaneShift(ulong address) => (int)(address & 3) * 8;

    private static void WriteBus(ulong address, ulong value, uint mask)
    {
        var shift = LaneShift(address);
        running.Write((uint)address & ~3u, ((uint)value & mask) << shift, mask << shift);
    }

    [UnmanagedCallersOnly]
    private static ulong ReadBus(ulong address, ulong _) =>
        running.Read((uint)address & ~3u) >> LaneShift(address);

    [UnmanagedCallersOnly]
    private static void WriteByte(ulong address, ulong value, ulong _) => WriteBus(address, value, 0xFF);

    [UnmanagedCallersOnly]
    private static void WriteHalfWord(ulong address, ulong value, ulong _) =>
        WriteBus(address, value, 0xFFFF);

    [UnmanagedCallersOnly]
    private static void WriteWord(ulong address, ulong value, ulong _) => WriteBus(address, value, ~0u);

    [UnmanagedCallersOnly]
    private static uint EnterBlock(ulong address, uint instructions) =>
        running.EnterBlock((uint)address, instructions) ? 1u : 0;

    [UnmanagedCallersOnly]
    private static void Raise(int exception) => running.Raise(exception);

    [UnmanagedCallersOnly]
    private static void Complete(int exception) => running.Complete(exception);

    [UnmanagedCallersOnly]
    private static int Acknowledge() => running.Acknowledge();

    [UnmanagedCallersOnly]
    private static int OnPrimaskWritten() => running.OnPrimaskWritten();

    [UnmanagedCallersOnly]
    private static int Preempting() => running.Preempting;

    [UnmanagedCallersOnly]
    private static void SetBasePriority(int value, uint _) => running.SetBasePriority(value);
}
