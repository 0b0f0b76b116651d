using System.Collections.Generic;
using Testbed.Hardware;

namespace Testbed.Devices;

/// <summary>Macronix's 8 MiB of NOR flash, as on the nRF52840-DK, over plain SPI.</summary>
[Named("mx25r6435f")]
public sealed class Mx25r6435f : Device, ISpiDevice
{
    private const byte PageProgram = 0x02, ReadData = 0x03, WriteDisable = 0x04, ReadStatus = 0x05;
    private const byte WriteEnable = 0x06, SectorErase = 0x20, ReadId = 0x9F;
    private const byte InProgress = 1, WriteEnabled = 2, Erased = 0xFF;
    private const uint Bytes = 8 << 20, PageBytes = 256, SectorBytes = 4096, HeaderBytes = 4;

    // The longest tPP and tSE, in both power modes: data sheet 1.5, page 69, as the driver
    // jcu-eresearch/c-MX25R6435F quotes it. ST's mx25r6435f.h has the same tSE.
    private const ulong ProgramNs = 10_000_000, EraseNs = 240_000_000;

    private static readonly byte[] Id = [0xC2, 0x28, 0x17];

    private readonly Dictionary<uint, byte> cells = [], page = [];
    private byte? command;
    private uint heardBytes, address;
    private ulong busyUntilNs;
    private bool mayWrite;

    public Mx25r6435f(DeviceSetup setup) : base(setup) => setup.Spi("bus").Attach(this, setup.Pin("select"));

    private bool IsBusy => NowNs < busyUntilNs;

    public override void PowerOn() => (busyUntilNs, mayWrite) = (0, false);

    public byte Exchange(byte sent)
    {
        var place = heardBytes++;
        switch (command)
        {
            case null when place == 0:
                Begin(sent);
                break;
            case ReadStatus:
                return (byte)(IsBusy ? InProgress | WriteEnabled : mayWrite ? WriteEnabled : 0);
            case ReadId when place <= Id.Length:
                return Id[place - 1];
            case ReadData or PageProgram or SectorErase when place < HeaderBytes:
                address = address << 8 | sent;
                break;
            case ReadData:
                return Cell(address++ % Bytes);
            case PageProgram: // it wraps around within the page, and the last byte for a place counts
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
            case WriteEnable or WriteDisable:
                mayWrite = command == WriteEnable;
                break;
            case PageProgram when mayWrite && page.Count > 0:
                foreach (var (at, value) in page)
                {
                    cells[at] = (byte)(Cell(at) & value);
                }
                (busyUntilNs, mayWrite) = (NowNs + ProgramNs, false);
                break;
            case SectorErase when mayWrite && heardBytes == HeaderBytes:
                for (var offset = 0u; offset < SectorBytes; offset++)
                {
                    cells.Remove(address % Bytes / SectorBytes * SectorBytes + offset);
                }
                (busyUntilNs, mayWrite) = (NowNs + EraseNs, false);
                break;
        }
        (command, heardBytes, address) = (null, 0, 0);
        page.Clear();
    }

    private byte Cell(uint at) => cells.GetValueOrDefault(at, Erased);

    private void Begin(byte sent)
    {
        if (sent is not ((>= PageProgram and <= WriteEnable) or SectorErase or ReadId))
        {
            NoticeUnmodelled(sent);
        }
        else if (!IsBusy || sent == ReadStatus)
        {
            command = sent;
        }
    }
}
