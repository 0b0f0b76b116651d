using System;
using System.Collections.Generic;
using Testbed.Core;
using Testbed.Wire;

namespace Testbed.Hardware;

/// <summary>Macronix's MX25R6435F, 8 MiB of serial NOR flash, over one to four lines.</summary>
public sealed class NorFlash(Node node) : ISpiDevice
{
    public const uint Bytes = 8 << 20;
    public const byte WriteEnable = 0x06, SectorErase = 0x20, BlockErase = 0xD8, ChipErase = 0xC7;
    public const byte PowerDown = 0xB9, ReadSignature = 0xAB;

    private const byte WriteStatus = 0x01, WriteDisable = 0x04, ReadStatus = 0x05;
    private const byte ReadConfig = 0x15, ReadId = 0x9F, ReadMaker = 0x90, ReadParameters = 0x5A;
    private const byte Read = 0x03, FastRead = 0x0B, ReadDualOut = 0x3B, ReadDual = 0xBB;
    private const byte ReadQuadOut = 0x6B, ReadQuad = 0xEB, EndEnhancedRead = 0xFF;
    private const byte Program = 0x02, ProgramQuad = 0x38, HalfBlockErase = 0x52, ChipEraseToo = 0x60;
    private const byte ResetEnable = 0x66, Reset = 0x99;
    private const byte InProgress = 1, WriteEnabled = 2, ProtectedBlocks = 0x3C, QuadEnabled = 0x40;
    private const byte Erased = 0xFF;
    private const uint PageBytes = 256, SectorBytes = 4096, HeaderBytes = 4;

    // The longest tPP and tSE, in both power modes: data sheet 1.5, page 69, as the driver
    // jcu-eresearch/c-MX25R6435F quotes it. The other longest times are from ST's mx25r6435f.h.
    private const ulong ProgramNs = 10_000_000, SectorNs = 240_000_000, HalfBlockNs = 3_000_000_000;
    private const ulong BlockNs = 3_500_000_000, ChipNs = 240_000_000_000, StatusNs = 40_000_000;
    private const ulong WakeNs = 35_000; // `t-exit-dpd` in Zephyr's description of the nRF52840-DK

    // The data sheet's typical currents in ultra-low-power mode, as recalled; no quote was found.
    private const double StandbyUa = 5, PoweredDownUa = 0.007, ProgramUa = 3500, EraseUa = 3100;

    private static readonly byte[] Id = [0xC2, 0x28, 0x17];

    // JESD216: a header that names one table, at 0x30. That table is `sfdp-bfp` in the same description.
    private static readonly byte[] Parameters = Convert.FromHexString(
        "53464450060100FF" + "00060110300000FF" + new string('F', 64) +
        "E520F1FFFFFFFF0344EB086B083B04BBEEFFFFFFFFFF00FFFFFF00FF0C200F52" +
        "10D800FF2372F50082ED04CC4483684430B030B0F7C4D55C00BE29FFF0D0FFFF");

    private readonly Dictionary<uint, byte[]> sectors = [];
    private readonly Dictionary<uint, byte> page = [];
    private readonly List<byte> settings = [];
    private readonly byte[] config = new byte[2];
    private byte? command, commandBefore;
    private byte keptStatus;
    private uint heardBytes, address;
    private ulong deafUntilNs;
    private bool mayWrite;

    /// <summary>With the current from now on, in µA.</summary>
    public event Action<double>? Rests;

    /// <summary>With the current instead of that, and for how long.</summary>
    public event Action<double, ulong>? Works;

    public ulong BusyUntilNs { get; private set; }
    public bool IsPoweredDown { get; private set; }

    public byte Status =>
        (byte)(keptStatus | (IsBusy ? InProgress | WriteEnabled : mayWrite ? WriteEnabled : 0));

    private bool IsBusy => node.NowNs < BusyUntilNs;

    /// <summary>Those between a read's address and its data.</summary>
    public static uint DummyBytes(byte? read) => read switch { Read => 0, ReadQuad => 3, _ => 1 };

    /// <summary>As it will be once the flash is no longer busy.</summary>
    public byte Cell(uint at) =>
        sectors.TryGetValue(at % Bytes / SectorBytes, out var sector) ? sector[at % SectorBytes] : Erased;

    public void PowerOn()
    {
        (BusyUntilNs, deafUntilNs, mayWrite, IsPoweredDown) = (0, 0, false, false);
        Array.Clear(config);
        Rests?.Invoke(StandbyUa);
        Abandon();
    }

    /// <summary>Forgets a command that is under way.</summary>
    public void Abandon()
    {
        (command, heardBytes, address) = (null, 0, 0);
        page.Clear();
        settings.Clear();
    }

    public byte Exchange(byte sent)
    {
        var place = heardBytes++;
        switch (command)
        {
            case null when place == 0:
                Begin(sent);
                break;
            case ReadStatus:
                return Status;
            case ReadConfig:
                return config[(place - 1) % 2];
            case ReadId:
                return place <= Id.Length ? Id[place - 1] : Spi.Undriven;
            case WriteStatus:
                settings.Add(sent);
                break;
            case not null when place < HeaderBytes:
                address = address << 8 | sent;
                break;
            case ReadSignature:
                return Id[^1];
            case ReadMaker:
                return address++ % 2 == 0 ? Id[0] : Id[^1];
            case ReadParameters when place > HeaderBytes:
                return address < Parameters.Length ? Parameters[address++] : Erased;
            case Read or FastRead or ReadDualOut or ReadDual or ReadQuadOut or ReadQuad
                when place >= HeaderBytes + DummyBytes(command):
                return Cell(address++);
            case Program or ProgramQuad: // it wraps around in the page, and the last byte for a place counts
                var inPage = (address + place - HeaderBytes) % PageBytes;
                page[address % Bytes / PageBytes * PageBytes + inPage] = sent;
                break;
        }
        return Spi.Undriven;
    }

    public void Deselect()
    {
        switch (command)
        {
            case null when IsPoweredDown: // any pulse of its select line wakes it
                (IsPoweredDown, deafUntilNs) = (false, node.NowNs + WakeNs);
                Rests?.Invoke(StandbyUa);
                break;
            case PowerDown:
                IsPoweredDown = true;
                Rests?.Invoke(PoweredDownUa);
                break;
            case Reset when commandBefore == ResetEnable:
                PowerOn();
                break;
            case WriteEnable or WriteDisable:
                mayWrite = command == WriteEnable;
                break;
            case not null when mayWrite && Change() is > 0 and var durationNs:
                (BusyUntilNs, mayWrite) = (node.NowNs + durationNs, false);
                Works?.Invoke(command is Program or ProgramQuad ? ProgramUa : EraseUa, durationNs);
                break;
        }
        commandBefore = command;
        Abandon();
    }

    private void NoticeUnmodelled(byte sent) => node.Notice(NoticeCause.UnmodelledDeviceCommand, sent);

    private void Begin(byte sent)
    {
        if (sent is not (<= WriteEnable or ReadConfig or ReadId or ReadMaker or ReadParameters
            or FastRead or ReadDualOut or ReadDual or ReadQuadOut or ReadQuad or EndEnhancedRead
            or ProgramQuad or SectorErase or HalfBlockErase or BlockErase or ChipErase or ChipEraseToo
            or PowerDown or ReadSignature or ResetEnable or Reset))
        {
            NoticeUnmodelled(sent);
        }
        else if (!IsPoweredDown && node.NowNs >= deafUntilNs &&
                 (!IsBusy || sent is ReadStatus or ReadConfig or ResetEnable or Reset))
        {
            command = sent;
            if (sent is ReadQuadOut or ReadQuad or ProgramQuad && (keptStatus & QuadEnabled) == 0)
            {
                NoticeUnmodelled(sent); // a real one needs QE, which earlier firmware may have left set
            }
        }
    }

    /// <summary>How long it takes; 0 if the command writes nothing.</summary>
    private ulong Change() => (command, heardBytes) switch
    {
        (Program or ProgramQuad, > HeaderBytes) => ProgramPage(),
        (WriteStatus, > 1) => WriteSettings(),
        (SectorErase, HeaderBytes) => Erase(SectorBytes, SectorNs),
        (HalfBlockErase, HeaderBytes) => Erase(32 << 10, HalfBlockNs),
        (BlockErase, HeaderBytes) => Erase(64 << 10, BlockNs),
        (ChipErase or ChipEraseToo, 1) => Erase(Bytes, ChipNs),
        _ => 0,
    };

    private ulong ProgramPage()
    {
        var number = address % Bytes / SectorBytes;
        if (!sectors.TryGetValue(number, out var sector))
        {
            Array.Fill(sectors[number] = sector = new byte[SectorBytes], Erased);
        }
        foreach (var (at, value) in page)
        {
            sector[at % SectorBytes] &= value;
        }
        return ProgramNs;
    }

    private ulong WriteSettings()
    {
        keptStatus = (byte)(settings[0] & ~(InProgress | WriteEnabled));
        settings.CopyTo(1, config, 0, Math.Min(settings.Count - 1, config.Length));
        if ((keptStatus & ProtectedBlocks) != 0)
        {
            NoticeUnmodelled(WriteStatus);
        }
        return StatusNs;
    }

    private ulong Erase(uint sizeBytes, ulong durationNs)
    {
        for (var offset = 0u; offset < sizeBytes; offset += SectorBytes)
        {
            sectors.Remove((address % Bytes / sizeBytes * sizeBytes + offset) / SectorBytes);
        }
        return durationNs;
    }
}
