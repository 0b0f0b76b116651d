using System;
using Testbed.Core;
using Testbed.Hardware;

namespace Testbed.Chips.Nrf52840;

/// <summary>
/// The QSPI's lines to its flash. Bytes move at once, and `TakeNs` tells how long they would have taken.
/// </summary>
public sealed class QspiPort(NorFlash flash, Registers registers)
{
    public const uint Config0 = 0x544, Config1 = 0x600;

    // READOC and WRITEOC: the command, and the lines that carry its address and its data.
    private static readonly (byte Command, uint AddressLines, uint DataLines)[]
        Reads = [(0x0B, 1, 1), (0x3B, 1, 2), (0xBB, 2, 2), (0x6B, 1, 4), (0xEB, 4, 4)],
        Writes = [(0x02, 1, 1), (0xA2, 1, 2), (0x32, 1, 4), (0x38, 4, 4)];

    private ulong cycles;

    public uint PageBytes => registers.IsSet(Config0, 1 << 12) ? 512u : 256;

    private Frequency Clock => Frequency.Hertz(32_000_000).Scaled(1, (registers[Config1] >> 28) + 1);
    private (byte, uint, uint) ChosenRead => Reads[(registers[Config0] & 7) % Reads.Length];

    /// <summary>False for a reserved command, and for addresses of 32 bits, which this flash lacks.</summary>
    public static bool Follows(uint config0) =>
        (config0 & 7) < Reads.Length && (config0 >> 3 & 7) < Writes.Length && (config0 & 1 << 6) == 0;

    public ulong TakeNs()
    {
        (var taken, cycles) = (cycles, 0);
        return Clock.NsToReach(taken);
    }

    public byte Exchange(byte sent, uint lines = 1)
    {
        cycles += 8 / lines;
        return flash.Exchange(sent);
    }

    public void Send(byte command, uint? address = null)
    {
        Exchange(command);
        if (address != null)
        {
            SendAddress(address.Value, 1);
        }
        flash.Deselect();
    }

    /// <summary>A read that `continues` the one before it needs no command and no address.</summary>
    public ulong WordNs(bool continues)
    {
        var (command, addressLines, dataLines) = ChosenRead;
        var header = 8 + (3 + NorFlash.DummyBytes(command)) * 8 / addressLines;
        return Clock.NsToReach((continues ? 0 : header) + 32 / dataLines);
    }

    public void Read(uint address, Span<byte> bytes)
    {
        var (command, addressLines, dataLines) = ChosenRead;
        Exchange(command);
        SendAddress(address, addressLines);
        for (var dummy = 0; dummy < NorFlash.DummyBytes(command); dummy++)
        {
            Exchange(Spi.Undriven, addressLines);
        }
        foreach (ref var next in bytes)
        {
            next = Exchange(Spi.Undriven, dataLines);
        }
        flash.Deselect();
    }

    public void Write(uint address, ReadOnlySpan<byte> bytes)
    {
        var (command, addressLines, dataLines) = Writes[(registers[Config0] >> 3 & 7) % Writes.Length];
        Send(NorFlash.WriteEnable);
        Exchange(command);
        SendAddress(address, addressLines);
        foreach (var next in bytes)
        {
            Exchange(next, dataLines);
        }
        flash.Deselect();
    }

    private void SendAddress(uint address, uint lines)
    {
        for (var shift = 16; shift >= 0; shift -= 8)
        {
            Exchange((byte)(address >> shift), lines);
        }
    }
}
