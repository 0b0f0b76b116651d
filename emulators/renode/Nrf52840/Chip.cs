using System;
using System.Runtime.InteropServices;
using Testbed.Wire;

namespace Testbed.Nrf52840;

/// <summary>The nRF52840's memory map (product specification, "Memory" and "Instantiation").</summary>
public sealed class Chip : IChip
{
    private const byte Unwritten = 0xA5;
    private const ulong CycleSixteenthsNs = 250; // 64 MHz
    private const uint Ram = 0x20000000, RamBytes = 256 * 1024;
    private const uint Peripherals = 0x40000000, PeripheralsEnd = 0x40030000;
    private const uint Information = 0x10000000, InformationEnd = 0x10001000;
    private const uint UserSettings = 0x10001000, UserSettingsEnd = 0x10002000; // the UICR, which is flash
    private const uint Ports = 0x50000000, CryptoCell = 0x5002A000, CryptoCellEnd = 0x5002C000;
    private const uint Debug = 0xE0000000, DebugEnd = 0xE0100000, RomTable = 0xF0000000;

    private readonly Peripheral?[] peripherals = new Peripheral[(PeripheralsEnd - Peripherals) >> 12];
    private readonly FactoryInformation information;
    private readonly Flash flash;
    private readonly Random random;
    private ConsoleLine console = null!;
    private Gpio gpio = null!;
    private Watchdog watchdog = null!;

    public Chip(Node node, AddNode settings, byte[] image)
    {
        Node = node;
        information = new FactoryInformation(settings.Eui64);
        flash = new Flash(node, image);
        random = new Random((int)(settings.Seed >> 33)); // a seeded Random is the same in every .NET
        node.Core.AddMemory(Ram, RamBytes);
    }

    // 1.644 cycles of 64 MHz: the instructions of a TCP transfer, weighed with the timings of the Cortex-M4
    // Technical Reference Manual (ARM DDI 0439D, 3.3). `python -m benchmarks.cycles` derives it.
    public ulong InstructionSixteenthsNs => 411;
    public int PriorityBits => 3;
    public uint CpuId => 0x410FC241; // Cortex-M4 r0p1
    public uint? VectorTable => 0;
    public CycleClock CoreClock { get; private set; } = null!;

    public Node Node { get; }
    public IRadio Radio { get; private set; } = null!;
    public Ppi Ppi { get; private set; } = null!;
    public Clock Clock { get; private set; } = null!;

    public void Reset(ResetCause cause)
    {
        if (cause == ResetCause.PowerOn)
        {
            Node.Core.Memory(Ram, RamBytes)
                .Fill(Unwritten); // undefined, so not something that passes for zeroed
        }
        CoreClock = new CycleClock(Node);
        Ppi = Add(new Ppi(this));
        Clock = Add(new Clock(this, cause, cause == ResetCause.PowerOn ? null : Clock));
        Radio = Add(new Radio(this));
        gpio = new Gpio(Add(new Gpiote(this)));
        console = new ConsoleLine(Node, Add(new Uarte(this, 0x40002000)), gpio);
        Add(new Rng(this, random));
        Add(new Nvmc(this, flash));
        Add(new Thermometer(this));
        watchdog = Add(new Watchdog(this));
        for (var address = 0x40014000u; address < 0x4001A000; address += 0x1000)
        {
            Add(new EventGenerator(this, address));
        }
        foreach (var address in (uint[])[0x4000B000, 0x40011000, 0x40024000])
        {
            Add(new Rtc(this, address));
        }
        foreach (var address in (uint[])[0x40008000, 0x40009000, 0x4000A000, 0x4001A000, 0x4001B000])
        {
            Add(new Timer(this, address));
        }
    }

    public void OnSleep()
    {
        CoreClock.SetPeriod(0);
        watchdog.OnSleep();
    }

    public void OnWake()
    {
        CoreClock.SetPeriod(CycleSixteenthsNs);
        watchdog.OnWake();
    }

    public uint WrittenRamBytes() => RamBytes -
                                     4 * (uint)MemoryMarshal.Cast<byte, uint>(Node.Core.Memory(Ram, RamBytes))
                                             .Count(Unwritten * 0x01010101u);

    public void TypeOnConsole(byte[] bytes) => console.Type(bytes);

    public uint Read(uint address)
    {
        switch (address)
        {
        case >= Peripherals and <
            PeripheralsEnd when peripherals[(address - Peripherals) >> 12] is {} peripheral:
            return peripheral.Read(address & 0xFFF);
        case < Flash.Bytes or(>= UserSettings and < UserSettingsEnd):
            return flash.Read(address);
        case >= Information and < InformationEnd:
            return information.Read(address - Information);
        case >= Ports and < Ports + 0x1000:
            return gpio.Read(address - Ports);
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
        case < Flash.Bytes or(>= UserSettings and < UserSettingsEnd):
            flash.Write(address, value, lanes);
            break;
        case >= Ports and < Ports + 0x1000:
            gpio.Write(address - Ports, value);
            break;
        default:
            Refuse(address);
            break;
        }
    }

    /// <summary>EasyDMA reaches RAM only.</summary>
    public Span<byte> Dma(uint address, uint count)
    {
        var bytes = address >= Ram ? Node.Core.Memory(address, count) : default;
        if (bytes.Length < count)
        {
            Node.Fail(FaultCause.BadAddress, address);
            return new byte[count];
        }
        return bytes;
    }

    private void Refuse(uint address)
    {
        if (address is(>= Peripherals and < PeripheralsEnd) or(>= Information and < InformationEnd)
                or(>= CryptoCell and < CryptoCellEnd) or(>= Debug and < DebugEnd)
                    or(>= RomTable and < RomTable + 0x1000))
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
