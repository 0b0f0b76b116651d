using System;
using System.Numerics;
using System.Runtime.InteropServices;
using Testbed.Wire;

namespace Testbed.Cc2538;

/// <summary>The numbers of the regular interrupt map.</summary>
public enum Interrupt
{
    Uart0 = 5,
    Uart1 = 6,
    Timer0 = 19,
    Timer1 = 21,
    Timer2 = 23,
    Timer3 = 35,
    Dma = 46,
    Radio = 141,
    RadioError = 142,
    Aes = 143,
    SleepTimer = 145,
    MacTimer = 146
}

/// <summary>The CC2538's memory map.</summary>
public sealed class Chip : IChip
{
    private const byte Unwritten = 0xA5;
    private const uint Ram = 0x20000000, RamBytes = 32 * 1024, RetainedRam = Ram + RamBytes / 2;
    private const uint Peripherals = 0x40000000, PeripheralsEnd = 0x40100000;
    private const uint Accelerators = 0x44000000, AcceleratorsEnd = 0x44011000;
    private const uint Debug = 0xE0000000, DebugEnd = 0xE0100000;
    private const uint RamBits = 0x22000000, PeripheralBits = 0x42000000;

    // With SYS_CTRL_I_MAP set, the interrupts from the radio's on have these numbers.
    private static readonly int[] alternateNumbers = [26, 27, 30, 31, 32, 33];

    private readonly Peripheral?[] peripherals = new Peripheral[(PeripheralsEnd - Peripherals) >> 12];
    private readonly Rom rom;
    private Uart console = null!;
    private bool hasLostRam;

    public Chip(Node node, AddNode settings, byte[] image)
    {
        Node = node;
        Flash = new Flash(node, image, settings.FlashBytes, settings.Eui64);
        rom = new Rom(this);
        Random = new Random((int)(settings.Seed >> 33));
        node.Core.AddMemory(Ram, RamBytes);
    }

    // 1.644 cycles of 32 MHz: see docs/cc2538.md.
    public ulong InstructionSixteenthsNs => 822;
    public int PriorityBits => 3;
    public uint CpuId => 0x412FC230; // Cortex-M3 r2p0
    public uint? VectorTable => Flash.VectorTable;
    public CycleClock CoreClock => System.Clock;

    public Node Node { get; }
    public Flash Flash { get; }
    public Random Random { get; }
    public IRadio Radio { get; private set; } = null!;
    public SystemControl System { get; private set; } = null!;

    public void Reset(ResetCause cause)
    {
        if (cause == ResetCause.PowerOn)
        {
            Node.Core.Memory(Ram, RamBytes).Fill(Unwritten);
            hasLostRam = false;
        }
        System = Add(new SystemControl(this, cause));
        Add(new SleepTimer(this));
        Radio = Add(new Radio(this));
        console = Add(new Uart(this, 0x4000C000, Interrupt.Uart0));
        Add(new Uart(this, 0x4000D000, Interrupt.Uart1));
        Add(new Timer(this, 0x40030000, Interrupt.Timer0));
        Add(new Timer(this, 0x40031000, Interrupt.Timer1));
        Add(new Timer(this, 0x40032000, Interrupt.Timer2));
        Add(new Timer(this, 0x40033000, Interrupt.Timer3));
        Add(new Dma(this));
        Add(new Aes(this));
        Add(new Adc(this));
        Add(new Usb(this));
        Add(new FlashControl(this));
        Add(new Settings(this, 0x400D6000, 0x004));            // ANA_REGS
        var pads = Add(new Settings(this, 0x400D4000, 0x150)); // IOC
        for (var port = 0u; port < 4; port++)
        {
            Add(new Gpio(this, port, pads));
        }
    }

    public void OnSleep() => System.Sleep();
    public void OnWake() => System.Wake();
    public void TypeOnConsole(byte[] bytes) => console.Type(bytes);

    public uint WrittenRamBytes()
    {
        var start = hasLostRam ? RetainedRam : Ram;
        var words = MemoryMarshal.Cast<byte, uint>(Node.Core.Memory(start, Ram + RamBytes - start));
        return 4 * (uint)(words.Length - words.Count(Unwritten * 0x01010101u));
    }

    /// <summary>The lower half comes back as noise, which Contiki-NG seeds a generator from.</summary>
    public void LoseUnretainedRam()
    {
        hasLostRam = true;
        var noise = (ulong)Random.NextInt64() | 1;
        foreach (ref var word in MemoryMarshal.Cast<byte, ulong>(Node.Core.Memory(Ram, RetainedRam - Ram)))
        {
            word = noise = BitOperations.RotateLeft(noise * 0x9E3779B97F4A7C15, 32);
        }
    }

    public void SetLine(Interrupt interrupt, bool high) =>
        Node.Interrupts.SetLine(System.UsesAlternateMap && interrupt >= Interrupt.Radio
                                    ? alternateNumbers[interrupt - Interrupt.Radio]
                                    : (int)interrupt,
                                high);

    public uint Read(uint address)
    {
        switch (address)
        {
        case >= Peripherals and <
            PeripheralsEnd when peripherals[(address - Peripherals) >> 12] is {} peripheral:
            return peripheral.Read(address & 0xFFF);
        case >= Flash.Information and < Flash.InformationEnd:
            return Flash.ReadInformation(address);
        case (>= RamBits and < RamBits + 32 * RamBytes) or(>= PeripheralBits and < Accelerators):
            return Load(WordOfBit(address), 4) >> (int)(address / 4 % 32) & 1;
        default:
            Refuse(address);
            return 0;
        }
    }

    public void Write(uint address, uint value, uint lanes)
    {
        switch (address)
        {
        case >= Peripherals and <
            PeripheralsEnd when peripherals[(address - Peripherals) >> 12] is {} peripheral:
            peripheral.Write(address & 0xFFF, value);
            break;
        case >= Rom.Calls and < Rom.CallsEnd:
            rom.Call(address, value);
            break;
        case (>= RamBits and < RamBits + 32 * RamBytes) or(>= PeripheralBits and < Accelerators):
            var (word, bit) = (WordOfBit(address), (int)(address / 4 % 32));
            Store(word, 4, Load(word, 4) & ~(1u << bit) | (value & 1) << bit);
            break;
        default:
            Refuse(address);
            break;
        }
    }

    /// <summary>As a bus master other than the core.</summary>
    public uint Load(uint address, uint sizeBytes)
    {
        if (address >= Peripherals)
        {
            return Read(address & ~3u) >> 8 * (int)(address & 3);
        }
        var value = 0u;
        Memory(address, sizeBytes).CopyTo(MemoryMarshal.AsBytes(new Span<uint>(ref value)));
        return value;
    }

    public void Store(uint address, uint sizeBytes, uint value)
    {
        if (address >= Peripherals)
        {
            Write(address & ~3u, value, uint.MaxValue);
        }
        else
        {
            MemoryMarshal.AsBytes(new Span<uint>(ref value)) [..(int)sizeBytes].CopyTo(
                Memory(address, sizeBytes));
        }
    }

    /// <summary>Where there is none, the node fails and gets an empty span.</summary>
    public Span<byte> Memory(uint address, uint count)
    {
        var bytes = Node.Core.Memory(address, count);
        if (bytes.Length < count)
        {
            Node.Fail(FaultCause.BadAddress, address);
        }
        return bytes;
    }

    private static uint WordOfBit(uint alias) => alias & 0xF0000000 | (alias & 0x01FFFFFF) / 128 * 4;

    private void Refuse(uint address)
    {
        if (address is(>= Peripherals and < AcceleratorsEnd) or(>= Debug and < DebugEnd))
        {
            Node.Notice(NoticeCause.UnmodelledRegister, address);
        }
        else
        {
            var isFetch = address == (Node.Core.Pc & ~3u);
            Node.Fail(isFetch ? FaultCause.Aborted : FaultCause.BadAddress, address);
        }
    }

    private T Add<T>(T peripheral)
        where T : Peripheral
    {
        peripherals[(peripheral.BaseAddress - Peripherals) >> 12] = peripheral;
        return peripheral;
    }
}
